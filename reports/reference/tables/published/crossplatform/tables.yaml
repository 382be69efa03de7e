sources:
  page:
    credit: The hardware-counters project
    where: 'its page "Cross-platform prediction: ARCHER2 vs Cirrus"'
    commit: none; no public repository was found
    licence: none stated; figures are quoted with credit
  services:
    credit: EPCC
    where: ARCHER2 and Cirrus service documentation, 2026
    commit: none
    licence: facts, quoted with credit
  vasp_archer2:
    credit: aturner-epcc
    where: github.com/aturner-epcc/2026-01_vasp-performance, csv_data/TiO2_combined_ARCHER2.csv
    commit: 390cd5f1881642ffeade96aa0b125931dbe15fe8
    licence: GPL-3.0
  vasp_cirrus:
    credit: aturner-epcc
    where: github.com/aturner-epcc/2026-01_vasp-performance, csv_data/TiO2_combined_Cirrus.csv
    commit: f449ff89464cec3d336bb3260faf4e12c4ae875c
    licence: GPL-3.0
tables:
  machines:
    about: A compute node of each machine.
    rows: 2
    key: [machine]
    columns:
      machine: [[ARCHER2, Cirrus], service]
      cpu: [text, processors]
      zen: [count, generation]
      cores: [count, a node]
      base_ghz: [positive, GHz]
      boost_ghz: [positive, GHz]
      flops_per_cycle: [count, 'double precision, a core']
  errors:
    about: Every median error factor that the page's text gives, on the paired configurations.
    rows: 8
    key: [setting, model]
    columns:
      setting: [text, 'trained on, then tested on']
      model: [text, best means that the text does not name the family]
      error_factor: [positive, 'median of max(predicted / actual, actual / predicted)']
      holm_p: [positive?, 'against the constant, after Holm']
  figures:
    about: Other figures from the page's text.
    rows: 8
    key: [name]
    columns:
      name:
        - [configurations, paired, applications_archer2, applications_cirrus, cirrus_peak_ghz, meaningful,
          intersection_cost, learning_step]
        - what the figure is
      value: [number, in the unit beside it]
      unit: [text, unit]
      meaning: [text, where it applies]
  vasp:
    about: 'VASP 6.5.1 on the TiO2 case, GCC and LibSci, one thread a rank. A subset of the source: the configurations on both machines, and full
      nodes.'
    rows: 130
    key: [machine, job, nodes, ranks, ncore]
    columns:
      machine: [[ARCHER2, Cirrus], service]
      job: [count, job id in the source]
      nodes: [count, nodes]
      ranks: [count, MPI ranks]
      ncore: [count, VASP's NCORE]
      bands: [count, 'padded by VASP, so the work differs a little between rows']
      loop_s: [positive, "s, VASP's LOOP+ time"]
      runtime_s: [positive, 's, the whole run']
  claims:
    about: Every quantitative claim of the published page.
    rows: 50
    key: [id]
    columns:
      id: [text, name used in the report]
      claim: [text, 'a sentence in our words; {} stands for the published figure']
      relation: [[equals, above, below, at least, at most], how the recomputed value must stand to the published one]
      published: [figure, 'the number, with its published rounding']
      tolerance: [number?, empty for the published rounding; the note gives the reason]
      note: [text?, how we read the claim]
      missing: [text?, what a recomputation would need]

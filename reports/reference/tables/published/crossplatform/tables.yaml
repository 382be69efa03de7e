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
  spec:
    credit: jiegec
    where: github.com/jiegec/blog-source, docs/benchmark/data-trixie
    commit: b9b1a2d5609bbcfcf8cc0f99d19eeaa94674e69a
    licence: none stated; figures are quoted with credit
  rajaperf:
    credit: Lawrence Livermore National Laboratory
    where: github.com/LLNL/thicket-tutorial
    commit: d7e27e9af2ee4bb8e17a0b958e33af55144fc8fb
    licence: MIT-style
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
  spec_cpu:
    about: >-
      Run times of SPEC CPU2017 and CPU2026 benchmarks: one copy on one core, under Debian Trixie, built with plain -O3.
      They are estimates, and no official SPEC result. Where the source repeats a run, this is the median.
      It is also the catalogue of `breakeven forecast --timed`.
    rows: 1212
    key: [machine, application, size]
    columns:
      machine: [text, 'a CPU, or one kind of core in it']
      application: [text, 'the program; six are in both suites']
      size: [text, SPEC's name for the benchmark]
      runtime_s: [positive, s]
      instructions: [positive?, count]
      cycles: [positive?, instructions over the published instructions per cycle]
      branches: [positive?, count]
      branch_misses: [positive?, from the published misses per thousand instructions]
  spec_machines:
    about: The machines of spec_cpu. The other columns are model-labelled, from their names.
    rows: 34
    key: [machine]
    columns:
      machine: [text, as in spec_cpu]
      instruction_set: [[x86, Arm, POWER, LoongArch], family]
      rented_from: [text?, the cloud whose own model of CPU it is]
      nearest_to: [text?, the service in `machines` whose cores are most like it]
  rajaperf:
    about: >-
      The RAJAPerf kernels that ran both on one core of Quartz and on a V100 of Lassen, at 8,388,608 elements.
      Quartz's figures are medians of ten runs, and its top-down metrics are as the source gives them. The V100 ran each once.
    rows: 120
    key: [machine, application, size]
    columns:
      machine: [[Quartz_core, Lassen_V100], where it ran]
      application: [text, the kernel]
      size: [text, elements times passes]
      runtime_s: [positive, s]
      flops: [number, the suite's analytic count]
      memory_bytes: [positive, the suite's analytic count]
      topdown_retiring: [number?, 'a share, on Quartz']
      topdown_frontend_bound: [number?, 'a share, on Quartz']
      topdown_backend_bound: [number?, 'a share, on Quartz']
      topdown_bad_speculation: [number?, 'a share, on Quartz']
      topdown_branch_mispredict: [number?, 'a share, on Quartz']
      topdown_machine_clears: [number?, 'a share, on Quartz']
      topdown_frontend_latency: [number?, 'a share, on Quartz']
      topdown_frontend_bandwidth: [number?, 'a share, on Quartz']
      topdown_memory_bound: [number?, 'a share, on Quartz']
      topdown_core_bound: [number?, 'a share, on Quartz']
      topdown_ext_mem_bound: [number?, 'a share, on Quartz']
      topdown_l1_bound: [number?, 'a share, on Quartz']
      topdown_l2_bound: [number?, 'a share, on Quartz']
      topdown_l3_bound: [number?, 'a share, on Quartz']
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

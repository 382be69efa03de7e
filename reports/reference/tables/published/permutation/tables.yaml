sources:
  summaries:
    credit: LucaJiang, FastStatisticalModels4Python (PyCon US 2026)
    where: github.com/LucaJiang/FastStatisticalModels4Python, the summary CSVs
    commit: 33312db414f7babffe63338faccb816fd852188f
    licence: none stated; figures are quoted with credit
  batches:
    credit: LucaJiang, FastStatisticalModels4Python (PyCon US 2026)
    where: github.com/LucaJiang/FastStatisticalModels4Python, the summary text and batch_R_sweep_summary.csv
    commit: ea9da9df757b444acd2960ad1beb1e669cfa85bb
    licence: none stated; figures are quoted with credit
  pair_plot:
    credit: LucaJiang, FastStatisticalModels4Python (PyCon US 2026)
    where: github.com/LucaJiang/FastStatisticalModels4Python, kernel_only_vs_end_to_end.svg
    commit: be71a408
    licence: none stated; figures are quoted with credit
  stage_plots:
    credit: LucaJiang, FastStatisticalModels4Python (PyCon US 2026)
    where: github.com/LucaJiang/FastStatisticalModels4Python, the two decomposition figures and the first results
    commit: edc26534a9cbe48a7ef4c9cb29e33af0d78a9575
    licence: none stated; figures are quoted with credit
  nvidia:
    credit: NVIDIA
    where: A100 80GB PCIe specification
    commit: none
    licence: facts, quoted with credit
tables:
  grid:
    about: End-to-end speedup of an A100 80GB over 2 x EPYC 9754, one run a cell.
    rows: 20
    key: [n, p, resamples]
    columns:
      n: [count, samples]
      p: [count, features]
      resamples: [count, permutations]
      batch: [count, permutations a batch]
      speedup: [positive?, CPU time / A100 time]
      status: [[ok, out_of_memory], of the A100 run]
      stated_check: [[pass_exact, pass_gpu_tolerance, manual_check, fail], correctness status as published]
  batches:
    about: The A100 at one shape, by batch size.
    rows: 7
    key: [batch]
    columns:
      n: [count, samples]
      p: [count, features]
      resamples: [count, permutations]
      batch: [count, permutations a batch]
      a100_s: [positive, 's, end to end']
      speedup: [positive, CPU time / A100 time]
  pairs:
    about: The cells for which both times can be had.
    rows: 5
    key: [n, p, resamples]
    columns:
      n: [count, samples]
      p: [count, features]
      resamples: [count, permutations]
      cpu_s: [positive, 's, end to end']
      a100_s: [positive, 's, end to end']
      kernel_s: [positive?, 's, the product of one resident batch alone']
      read_off_plot: [[yes, no], measured from a vector figure]
  stages:
    about: Where the A100's time went.
    rows: 4
    key: [n, p, resamples]
    columns:
      n: [count, samples]
      p: [count, features]
      resamples: [count, permutations]
      suite: [[main, follow-up], 'the follow-up used batches of 4,096']
      permute_s: [positive, 's, drawing permutations on the host']
      build_s: [positive, 's, building W on the host']
      transfer_s: [positive, 's, host to device']
      product_s: [positive, 's, W X']
      other_s: [positive, 's, the overhead that the figure draws']
      total_s: [positive, 's, end to end']
      read_off_plot: [[yes, no], measured from a vector figure]
  summary_rows:
    about: The rows of three small summary files.
    rows: 6
    key: [file, p, resamples]
    columns:
      file: [[cpu_baselines, decomposition, correctness], which summary]
      p: [count, features]
      resamples: [count, permutations]
      speedup: [positive, CPU time / A100 time]
      stated_check: [[pass_exact, pass_gpu_tolerance, manual_check, fail], as published]
      product_share: [positive?, W X as a fraction of the A100 time]
  figures:
    about: Single figures.
    rows: 3
    key: [name]
    columns:
      name:
        - [checks, checks_outside, float32_peak]
        - what the figure is
      value: [number, in the unit beside it]
      unit: [text, unit]
      meaning: [text, where it applies]
  claims:
    about: Every quantitative claim of the published page.
    rows: 22
    key: [id]
    columns:
      id: [text, name used in the report]
      claim: [text, 'a sentence in our words; {} stands for the published figure']
      relation: [[equals, above, below, at least, at most], how the recomputed value must stand to the published one]
      published: [figure, 'the number, with its published rounding']
      tolerance: [number?, empty for the published rounding; the note gives the reason]
      note: [text?, how we read the claim]
      missing: [text?, what a recomputation would need]

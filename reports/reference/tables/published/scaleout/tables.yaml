sources:
  runs:
    credit: NPUDure, by the NPUForge Contributors (2026)
    where: github.com/seongkyounyoo/npudure, results/*/raw
    commit: 7c8251739b9fa4292bdbc5ae81f06b66b802705c
    licence: Apache-2.0
  reports:
    credit: NPUDure, by the NPUForge Contributors (2026)
    where: github.com/seongkyounyoo/npudure, docs/experiments
    commit: fae917d (ledger), 8576529 (S2, S3.8, S3.9b), f759a34 (S0-C, S3.7)
    licence: Apache-2.0
tables:
  runs:
    about: One row for each valid, distinct benchmark run that we hold, on RK3576 boards.
    rows: 344
    key: [experiment, run]
    columns:
      experiment: [text, id in the ledger]
      run: [count, position within the experiment]
      round: [count, repetition]
      nodes: [count, boards]
      clients: [positive?, closed-loop clients in all]
      connections: [count, per node]
      window: [[default, big], HTTP/2 flow-control window]
      steering: [[off, on], receive packet steering]
      policy: [[round-robin, least-queue, ect], ect is estimated completion time]
      cap_mhz: [positive?, 'MHz, cap on the CPU clock of the board named king']
      throughput_per_s: [positive, inferences/s]
      p50_ms: [positive?, 'ms, client round trip']
      p95_ms: [positive?, ms]
      p99_ms: [positive?, ms]
      error_rate: [number?, fraction of requests]
      elapsed_s: [positive?, s from the start of a sustained series to the end of this run]
      upstream: [text, folder under results/]
  node_runs:
    about: Each board within a run, where the authors kept it.
    rows: 171
    key: [experiment, run, node]
    columns:
      experiment: [text, as in runs]
      run: [count, as in runs]
      node: [[king, queen, jack], board]
      share_pct: [positive, '% of requests']
      p50_ms: [positive, 'ms, client round trip through this board']
      temperature_c: [positive?, °C after the run]
  left_out:
    about: Rows and runs that are not in runs.csv, and why.
    rows: 7
    key: [what]
    columns:
      what: [text, upstream folder or experiment]
      count: [count, runs or conditions]
      reason: [[duplicate, invalid, not held, profile], a profile condition is not a benchmark run]
  ledger:
    about: The authors' 20 experiments, in our words.
    rows: 20
    key: [experiment]
    columns:
      experiment: [text, their id]
      question: [text, what was asked]
      stated: [count, runs or conditions that the ledger states]
      outcome: [[effect, 'null', aborted, not run], model-labelled from the published result]
      result: [text, what they report]
  cpu_counters:
    about: The node process's /proc counters around the served and the local profile of S3.9b.
    rows: 4
    key: [condition, moment]
    columns:
      condition: [[served, local], 'through the network, or with none']
      moment: [[before, after], of the profile]
      user_ticks: [count, 10 ms]
      kernel_ticks: [count, 10 ms]
      uptime_s: [positive, s]
      idle_s: [positive, 's, summed over cores']
  figures:
    about: Single figures from the reports, whose raw logs we do not hold.
    rows: 16
    key: [name]
    columns:
      name:
        - [served_per_s, local_per_s, syscalls, syscall_us, copy_ms, board_cores, top_mhz, king_lowest_mhz,
          retransmitted_one, retransmitted_three_a, retransmitted_three_b, retransmitted_three_c,
          host_busy_threads, host_threads, host_link_pct, second_clock_spread]
        - what the figure is
      value: [number, in the unit beside it]
      unit: [text, unit]
      meaning: [text, where it applies]
  claims:
    about: Every quantitative claim of the published page.
    rows: 54
    key: [id]
    columns:
      id: [text, name used in the report]
      claim: [text, 'a sentence in our words; {} stands for the published figure']
      relation: [[equals, above, below, at least, at most], how the recomputed value must stand to the published one]
      published: [figure, 'the number, with its published rounding']
      tolerance: [number?, empty for the published rounding; the note gives the reason]
      note: [text?, how we read the claim]
      missing: [text?, what a recomputation would need]

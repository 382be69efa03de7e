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
    rows: 380
    key: [experiment, run]
    columns:
      experiment: [text, id in the ledger; S3 is that experiment's ceilings and S3 sweep its other loads]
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
    rows: 6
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
  profiles:
    about: The conditions of S3.9b, one for each folder under node-residual-20260821/raw.
    rows: 4
    key: [condition]
    columns:
      condition: [text, 'as in cpu_counters; served is their op']
      board: [text, 'what it was doing, as we read the folder']
      holds: [text, what was recorded]
  board_cpu:
    about: One board's CPU at full load, from the averages of node-residual-20260821/raw/op/mpstat.txt.
    rows: 9
    key: [core]
    columns:
      core: [text, 'its number, or all']
      user_pct: [number, '% of the time']
      system_pct: [number, '% of the time']
      softirq_pct: [number, '% of the time']
      idle_pct: [number, '% of the time']
  host:
    about: The scheduler's host in S3.9a, from the /proc counters in scaleout-profile-20260821/raw/server.
    rows: 9
    key: [nodes, round]
    columns:
      nodes: [count, boards]
      round: [count, repetition]
      seconds: [positive, between the two readings]
      cpu_busy_pct: [positive, '% of all 24 threads']
      busiest_core_pct: [positive, '% of the busiest thread']
      received_bytes: [count, on the link to the boards]
      sent_bytes: [count, on the link to the boards]
  thermal:
    about: >-
      The extremes of each one-second log in raw/thermal of sustained-20260821-fanless and
      policy-ab-20260821-contaminated, over the whole log. A language model read them off.
    rows: 6
    key: [experiment, node]
    columns:
      experiment: [text, as in runs]
      node: [[king, queen, jack], board]
      hottest_c: [positive, '°C, of the SoC']
      cpu_least_mhz: [positive, MHz]
      cpu_most_mhz: [positive, MHz]
      npu_least_mhz: [positive, MHz]
      npu_most_mhz: [positive, MHz]
  figures:
    about: Single figures from the reports.
    rows: 13
    key: [name]
    columns:
      name:
        - [served_per_s, local_per_s, syscalls, syscall_us, copy_ms, board_cores, top_mhz,
          retransmitted_one, retransmitted_three_a, retransmitted_three_b, retransmitted_three_c,
          host_link_gbit_per_s, second_clock_spread]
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

sources:
  benchmarks:
    credit: EPCC and the UK's HPC centres
    where: github.com/hpc-uk/archer-benchmarks, the codes' own logs
    commit: f644ea4b0e61f1dabe5aa7b6b6fcc99b251ea178
    licence: GPL-3.0
tables:
  curves:
    about: >-
      Strong scaling of five MPI codes. A curve is one code, case, machine and build. Each time is the median of its repeats, under
      whichever ranks, threads and tuning were fastest at that count. Counts are 1.75 times apart or more, and a curve has at least four.
      `breakeven scale` learns its ranges from this table.
    rows: 519
    key: [code, case, machine, build, nodes]
    columns:
      code: [text, as in codes]
      case: [text, the benchmark's input]
      machine:
        - [ARCHER, ARCHER2, ARCHER2 pilot, CSD3 Skylake, old Cirrus]
        - the pilot had four cabinets; old Cirrus is the Broadwell machine, with 36 cores a node
      build: [text, 'version, libraries or series of runs, as the source names them']
      nodes: [count, nodes]
      seconds: [positive, 's, of what codes says was timed']
  codes:
    about: What each code's time is of.
    rows: 5
    key: [code]
    columns:
      code: [text, name]
      field: [text, of science]
      timed: [text, the work behind one time]

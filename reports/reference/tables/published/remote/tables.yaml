sources:
  v0.85:
    credit: ThrudTheBarbarian, xc
    where: github.com/ThrudTheBarbarian/xc, benchmark/par/v0.85/remote.json
    commit: 8f0ee6a7
    licence: GPL-3.0 for the tools; none is named for the benchmarks, so figures are quoted with credit
  v0.86:
    credit: ThrudTheBarbarian, xc
    where: github.com/ThrudTheBarbarian/xc, benchmark/par/v0.86/remote.json
    commit: c019fded049179a4e1a7873ab8e5aa4bc149ec59
    licence: GPL-3.0 for the tools; none is named for the benchmarks, so figures are quoted with credit
  v0.87:
    credit: ThrudTheBarbarian, xc
    where: github.com/ThrudTheBarbarian/xc, benchmark/par/v0.87/remote.json
    commit: ef52a880
    licence: GPL-3.0 for the tools; none is named for the benchmarks, so figures are quoted with credit
  v0.9.4:
    credit: ThrudTheBarbarian, xc
    where: github.com/ThrudTheBarbarian/xc, benchmark/par/v0.9.4/remote.json
    commit: bd5fc849
    licence: GPL-3.0 for the tools; none is named for the benchmarks, so figures are quoted with credit
  v0.9.5:
    credit: ThrudTheBarbarian, xc
    where: github.com/ThrudTheBarbarian/xc, benchmark/par/v0.9.5/remote.json
    commit: f724e731
    licence: GPL-3.0 for the tools; none is named for the benchmarks, so figures are quoted with credit
  v0.9.6:
    credit: ThrudTheBarbarian, xc
    where: github.com/ThrudTheBarbarian/xc, benchmark/par/v0.9.6/remote.json
    commit: 3fc0ba39
    licence: GPL-3.0 for the tools; none is named for the benchmarks, so figures are quoted with credit
  v0.9.7:
    credit: ThrudTheBarbarian, xc
    where: github.com/ThrudTheBarbarian/xc, benchmark/par/v0.9.7/remote.json
    commit: eb1af593
    licence: GPL-3.0 for the tools; none is named for the benchmarks, so figures are quoted with credit
  v1.0:
    credit: ThrudTheBarbarian, xc
    where: github.com/ThrudTheBarbarian/xc, benchmark/par/v1.0/remote.json
    commit: 8ffedcf4
    licence: GPL-3.0 for the tools; none is named for the benchmarks, so figures are quoted with credit
  v1.0.3:
    credit: ThrudTheBarbarian, xc
    where: github.com/ThrudTheBarbarian/xc, benchmark/par/v1.0.3/remote.json
    commit: 485177a0
    licence: GPL-3.0 for the tools; none is named for the benchmarks, so figures are quoted with credit
  pages:
    credit: ThrudTheBarbarian, xc
    where: github.com/ThrudTheBarbarian/xc, the networked performance pages and the benchmark programs
    commit: c019fded049179a4e1a7873ab8e5aa4bc149ec59 (release 0.86); the 0.85 and 0.87 pages are cited by release
    licence: GPL-3.0 for the tools; none is named for the benchmarks, so figures are quoted with credit
tables:
  timings:
    about: Best times with an RTX 5080 across a local network, for every release.
    rows: 444
    key: [release, origin, client, kernel, mode]
    columns:
      release: [text, of xc]
      origin: [[file, page], "the result file, or the page's rounded figure"]
      client: [[M4 Max, Ryzen 9, Raspberry Pi 5, M3 Max], calling machine]
      kernel: [[mandel_deep, mandelbrot, md5, saxpy], benchmark]
      mode: [[local, remote, all, auto, learned], placement; all is every GPU]
      best_us: [positive, 'µs, least of 24 passes']
  kernels:
    about: What each benchmark computes and moves.
    rows: 4
    key: [kernel]
    columns:
      kernel: [[mandel_deep, mandelbrot, md5, saxpy], benchmark]
      items: [count, work items a pass]
      bytes_in: [count, array bytes to the device]
      bytes_out: [count, array bytes back]
      checksum: [count, after eight passes]
  figures:
    about: Single figures.
    rows: 3
    key: [name]
    columns:
      name:
        - [passes, processes, first_mandelbrot_ms]
        - what the figure is
      value: [number, in the unit beside it]
      unit: [text, unit]
      meaning: [text, where it applies]
  claims:
    about: Every quantitative claim of the published page.
    rows: 43
    key: [id]
    columns:
      id: [text, name used in the report]
      claim: [text, 'a sentence in our words; {} stands for the published figure']
      relation: [[equals, above, below, at least, at most], how the recomputed value must stand to the published one]
      published: [figure, 'the number, with its published rounding']
      tolerance: [number?, empty for the published rounding; the note gives the reason]
      note: [text?, how we read the claim]
      missing: [text?, what a recomputation would need]

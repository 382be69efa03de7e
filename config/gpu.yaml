# What `breakeven gpu` measures, in this order. Each block changes only the settings that it names.
# docs/machines.md models the minutes.
protocol: full
cell_limit_s: 480 # so that a cell that hangs is recorded within one call, and the run goes on
protocols:
  full:
    remote:
      modes: {sizes: {permutation: 20000}, slowdown: 2, races: 1}
      links:
        sizes: {mandel_deep: 4194304, permutation: 20000}
        mbit_per_s: [500, 1000, 2000, 4000, 8000]
        slowdown: 2
        repeats: 3
      wires: {repeats: 6}
    permutation:
      benchmark: {repeats: 3}
      stages: {shapes: [{n: 5000, p: 10000, resamples: 5000}], repeats: 2}
      # The longest cells come first, so that little is lost when a call's time is up.
      map:
        n: [5000]
        p: [500000, 250000, 100000, 50000, 10000]
        resamples: [50000, 10000, 5000, 1000]
        repeats: 3
        numpy_up_to: 250000000000
      # On the host, the talk's method is too slow for the whole grid. These are the row and the
      # column of its best gain, the runner-up, and the one size at which the A100 lost.
      talk:
        shapes:
          - {n: 5000, p: 500000, resamples: 5000}
          - {n: 5000, p: 250000, resamples: 10000}
          - {n: 5000, p: 250000, resamples: 5000}
          - {n: 5000, p: 500000, resamples: 1000}
          - {n: 5000, p: 100000, resamples: 5000}
          - {n: 5000, p: 50000, resamples: 5000}
          - {n: 5000, p: 10000, resamples: 5000}
          - {n: 5000, p: 10000, resamples: 1000}
        device_only: [{n: 5000, p: 500000, resamples: 10000}, {n: 5000, p: 500000, resamples: 50000}]
        batch_shape: {n: 5000, p: 50000, resamples: 10000}
        batches: [128, 256, 512, 1024, 2048, 4096, 8192]
        repeats: 3

# What the build gives each experiment's notebook, under each protocol. That notebook's
# parameters cell says what each setting means.

smoke:
  modes: {sizes: {md5: 65536, saxpy: 65536}, slowdown: 4, passes: 2}
  links:
    sizes: {saxpy: 65536}
    mbit_per_s: [400, 800, 1600]
    round_trip_ms: 0.5
    slowdown: 4
    repeats: 2
  real_links:
    unseen: [{mbit_per_s: 100, round_trip_ms: 10}]
    sizes: {saxpy: 65536}
    repeats: 2
    raced: {md5: 65536}
    slowdown: 4
    passes: 2
    races: 1
  wires: {mib: 1, repeats: 2}
  peers: {mib: 1, repeats: 2, dask: true}

quick:
  # A size is a count of items. The weak client is this one, `slowdown` times slower.
  modes:
    sizes: {mandel_deep: 16384, mandelbrot: 393216, md5: 1572864, saxpy: 3145728}
    slowdown: 3
    passes: 5
    races: 2
  links:
    sizes: {mandel_deep: 16384, mandelbrot: 524288, md5: 1048576, saxpy: 131072}
    mbit_per_s: [50, 100, 200, 400, 800, 1600]
    round_trip_ms: 0.5
    slowdown: 4
    repeats: 3
  real_links:
    # The model was made with these in view, so they do not test it.
    design:
      - {mbit_per_s: 1000, round_trip_ms: 0}
      - {mbit_per_s: 200, round_trip_ms: 1}
      - {mbit_per_s: 50, round_trip_ms: 1}
      - {mbit_per_s: 100, round_trip_ms: 20}
      - {mbit_per_s: 50, round_trip_ms: 20, loss_pct: 0.2}
      - {mbit_per_s: 50, round_trip_ms: 80}
      - {mbit_per_s: 400, round_trip_ms: 80}
      - {mbit_per_s: 150, round_trip_ms: 20}
      - {mbit_per_s: 100, round_trip_ms: 80}
    # These were first run once the model and its protocol were fixed. If you change either on
    # seeing them, choose others.
    unseen:
      - {mbit_per_s: 500, round_trip_ms: 0}
      - {mbit_per_s: 250, round_trip_ms: 1}
      - {mbit_per_s: 25, round_trip_ms: 1}
      - {mbit_per_s: 70, round_trip_ms: 1, loss_pct: 0.1}
      - {mbit_per_s: 10, round_trip_ms: 5}
      - {mbit_per_s: 175, round_trip_ms: 20}
      - {mbit_per_s: 15, round_trip_ms: 20}
      - {mbit_per_s: 35, round_trip_ms: 20, loss_pct: 0.5}
      - {mbit_per_s: 200, round_trip_ms: 40}
      - {mbit_per_s: 75, round_trip_ms: 80}
      - {mbit_per_s: 25, round_trip_ms: 80}
      - {mbit_per_s: 35, round_trip_ms: 80, loss_pct: 0.1}
    sizes: {saxpy: 196608, stencil: 98304, permutation: 3072, mandel_deep: 50176, md5: 2621440}
    repeats: 7
    # `auto` was tuned on none of these links, and at none of these sizes.
    race_links:
      - {mbit_per_s: 500, round_trip_ms: 0}
      - {mbit_per_s: 175, round_trip_ms: 20}
      - {mbit_per_s: 75, round_trip_ms: 80}
    raced: {saxpy: 327680, permutation: 2560, md5: 3670016}
    slowdown: 3
    passes: 8
    races: 3
  wires: {mib: 64, repeats: 6}  # or the slow second call of `grpc` would set its score
  peers: {mib: 64, repeats: 10, dask: true}

full:
  modes:
    sizes:
      <<: &published {mandel_deep: 16777216, mandelbrot: 4194304, md5: 67108864, saxpy: 16777216}
      permutation: 200000
    slowdown: 4
    passes: 8
    races: 2
  links:
    sizes: {<<: *published, permutation: 50000}
    mbit_per_s: [250, 500, 1000, 2000, 4000]
    round_trip_ms: 0.5
    slowdown: 4
    repeats: 5
  wires: {mib: 64, repeats: 20}
  peers: {mib: 64, repeats: 20, dask: true}

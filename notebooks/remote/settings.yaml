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
  wires: {mib: 1, repeats: 2}
  peers: {mib: 1, repeats: 2, dask: true}

quick:
  # A size is a count of items. The weak client is this one, `slowdown` times slower.
  modes:
    sizes: {mandel_deep: 25600, mandelbrot: 786432, md5: 2097152, saxpy: 2097152}
    slowdown: 4
    passes: 8
  links:
    sizes: {mandel_deep: 16384, mandelbrot: 524288, md5: 1048576, saxpy: 131072}
    mbit_per_s: [25, 50, 100, 200, 400, 800, 1600]
    round_trip_ms: 0.5
    slowdown: 4
    repeats: 3
  wires: {mib: 64, repeats: 3}
  peers: {mib: 64, repeats: 10, dask: true}

full:
  modes:
    sizes: &published {mandel_deep: 16777216, mandelbrot: 4194304, md5: 67108864, saxpy: 16777216}
    slowdown: 4
    passes: 8
  links:
    sizes: *published
    mbit_per_s: [250, 500, 1000, 2000, 4000]
    round_trip_ms: 0.5
    slowdown: 4
    repeats: 5
  wires: {mib: 64, repeats: 20}
  peers: {mib: 64, repeats: 20, dask: true}

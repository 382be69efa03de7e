# What the build gives each experiment's notebook, under each protocol. That notebook's
# parameters cell says what each setting means.

smoke:
  suite: {sizes: {dense: 262144, stencil: 16384, fft: 16384}, factors: [1], cores: [1, 2], repeats: 2}
  many_machines: {draws: 5}

quick:
  # Each size is run times each factor, and that again times the cores. Counts of cores that
  # the machine lacks are left out.
  suite:
    sizes: &suite
      dense: 33554432
      stencil: 524288
      sparse: 32768
      fft: 262144
      sort: 8192
      nbody: 262144
      polynomial: 131072
      md5: 16384
      saxpy: 524288
    factors: [1]
    cores: [1, 2]
    repeats: 3
  many_machines: {draws: 100}

full:
  # Samples of a second, as in the study. The shorter ones above are too noisy for its last test.
  suite: {sizes: *suite, factors: [1, 4, 16], cores: [1, 2, 4, 8, 16], repeats: 5, sample_s: 1}

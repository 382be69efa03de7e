# What the build gives each experiment's notebook, under each protocol. That notebook's
# parameters cell says what each setting means.

smoke:
  map: {n: [64], p: [64, 256, 1024], resamples: [64, 256], repeats: 2}
  talk:
    shapes: [{n: 64, p: 256, resamples: 64}]
    device_only: [{n: 64, p: 1024, resamples: 256}]
    batch_shape: {n: 64, p: 256, resamples: 256}
    batches: [64, 256]
    repeats: 2
  batches: {shape: {n: 64, p: 256, resamples: 256}, batches: [64, 256], repeats: 2}
  stages: {shapes: [{n: 64, p: 256, resamples: 256}], repeats: 2, first_calls: [jax]}
  benchmark: {shapes: [{n: 64, p: 1024, resamples: 256}], repeats: 2}
  growth: {shape: {n: 64, p: 256, resamples: 256}, repeats: 1}
  peers: {shape: {n: 64, p: 256, resamples: 256}, repeats: 2}
  covariates:
    n: [20]
    correlations: [0.7]
    p: 10
    resamples: 99
    studies: 20
    wide: {n: 40, p: 20, resamples: 99}
    agreement: {n: 40, p: 5, resamples: 99}

quick:
  map: {n: [100, 1000], p: [400, 1600, 6400], resamples: [200, 800, 3200], repeats: 3}
  talk: {shapes: [{n: 1000, p: 1600, resamples: 800}], repeats: 3}
  batches:
    shape: {n: 500, p: 2000, resamples: 4096}
    batches: [64, 512, 4096]
    repeats: 3
  stages: {shapes: [{n: 5000, p: 500, resamples: 2000}], repeats: 3, first_calls: []}
  benchmark:
    shapes: [{n: 5000, p: 10000, resamples: 5000}]
    repeats: 3
  growth: {shape: {n: 1000, p: 10000, resamples: 5000}, repeats: 1}
  peers: {shape: {n: 5000, p: 10000, resamples: 5000}, repeats: 3}
  covariates:
    n: [20, 200]
    correlations: [0.7, 0.3]
    p: 200
    resamples: 999
    studies: 2000
    wide: {n: 40, p: 2000, resamples: 199}
    agreement: {n: 100, p: 40, resamples: 9999}

full:
  map:
    n: [5000]
    p: [10000, 50000, 100000, 250000, 500000]
    resamples: [1000, 5000, 10000, 50000]
    repeats: 3
  talk:
    shapes:
      - {n: 5000, p: 10000, resamples: 1000}
      - {n: 5000, p: 10000, resamples: 5000}
      - {n: 5000, p: 10000, resamples: 10000}
      - {n: 5000, p: 10000, resamples: 50000}
      - {n: 5000, p: 50000, resamples: 1000}
      - {n: 5000, p: 50000, resamples: 5000}
      - {n: 5000, p: 50000, resamples: 10000}
      - {n: 5000, p: 50000, resamples: 50000}
      - {n: 5000, p: 100000, resamples: 1000}
      - {n: 5000, p: 100000, resamples: 5000}
      - {n: 5000, p: 100000, resamples: 10000}
      - {n: 5000, p: 100000, resamples: 50000}
      - {n: 5000, p: 250000, resamples: 1000}
      - {n: 5000, p: 250000, resamples: 5000}
      - {n: 5000, p: 250000, resamples: 10000}
      - {n: 5000, p: 250000, resamples: 50000}
      - {n: 5000, p: 500000, resamples: 1000}
      - {n: 5000, p: 500000, resamples: 5000}
    device_only: [{n: 5000, p: 500000, resamples: 10000}, {n: 5000, p: 500000, resamples: 50000}]
    batch_shape: {n: 5000, p: 50000, resamples: 10000}
    batches: [128, 256, 512, 1024, 2048, 4096, 8192]
    repeats: 3
  batches:
    shape: {n: 5000, p: 50000, resamples: 10000}
    batches: [128, 256, 512, 1024, 2048, 4096, 8192]
    repeats: 3
  stages:
    shapes:
      - {n: 5000, p: 10000, resamples: 1000}
      - {n: 5000, p: 50000, resamples: 10000}
      - {n: 5000, p: 500000, resamples: 5000}
    repeats: 3
  benchmark:
    shapes: [{n: 5000, p: 10000, resamples: 5000}, {n: 100, p: 20000, resamples: 10000}]
    repeats: 10
  growth: {shape: {n: 5000, p: 10000, resamples: 5000}, repeats: 3}
  peers: {shape: {n: 5000, p: 10000, resamples: 5000}, repeats: 5}
  covariates:
    n: [20, 50, 200]
    correlations: [0.7, 0.3]
    p: 200
    resamples: 999
    studies: 10000
    wide: {n: 40, p: 2000, resamples: 199}
    agreement: {n: 100, p: 100, resamples: 9999}

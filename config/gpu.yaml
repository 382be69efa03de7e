# The archived GPU run: the published grid, and two smaller counts of features, in which the card
# breaks even. The rest is cut down so that the whole fits in 20 minutes on an H100.
format: 2
protocol: full
protocols:
  full:
    permutation:
      map: {p: [500, 2500, 10000, 50000, 100000, 250000, 500000], numpy_up_to: 5.0e+11}
      batches: {shape: {n: 5000, p: 2000, resamples: 4096}, batches: [256, 1024, 4096]}
      stages: {shapes: [{n: 5000, p: 10000, resamples: 5000}]}
      benchmark: {repeats: 5}
      growth: {repeats: 1}
    remote:
      modes: {slowdown: 2, races: 1}
      links: {repeats: 3, slowdown: 2, mbit_per_s: [500, 1000, 2000, 4000, 8000]}
    crossplatform:
      suite: {factors: [1, 4], cores: [1, 2], sample_s: 0.015}

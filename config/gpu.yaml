# The archived GPU run. Its permutation, remote and suite experiments took nine minutes on an H100.
protocol: full
protocols:
  full:
    permutation:
      map: {n: [5000], p: [500, 2500, 10000, 40000], resamples: [1000, 3000, 9000], repeats: 3}
      batches: {shape: {n: 5000, p: 2000, resamples: 4096}, batches: [256, 1024, 4096], repeats: 3}
      stages: {shapes: [{n: 5000, p: 10000, resamples: 5000}], repeats: 2}
      benchmark: {repeats: 3}
      growth: {shape: {n: 5000, p: 50000, resamples: 10000}, repeats: 1}
    remote:
      modes: {slowdown: 2}
      links: {repeats: 3, slowdown: 2, mbit_per_s: [500, 1000, 2000, 4000, 8000]}
    crossplatform:
      suite: {factors: [1, 4], cores: [1, 2], repeats: 5, sample_s: 0.015}

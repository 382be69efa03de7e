# The archived run `reference`: quick, with more repeats. Its simulator is protocol full's.
# ./run snakemake peers --configfile config/reference.yaml
protocols:
  quick:
    permutation:
      map: {repeats: 5}
      benchmark: {repeats: 5}
      growth: {shape: {n: 5000, p: 10000, resamples: 5000}, repeats: 2}
    remote:
      modes: {passes: 16}
      links: {repeats: 5}
      wires: {repeats: 6}
    scaleout:
      scaling: {repeats: 5}
      connections: {repeats: 3}
      policies: {repeats: 4, run_s: 3}
      heat: {repeats: 3}
    crossplatform:
      suite: {repeats: 6}

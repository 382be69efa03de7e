# ./run snakemake --cores 8 --configfile examples/config.yaml
workloads:
  options:
    about: An example that prices stock options. Its size is the number of options in a request.
    source: examples/options.py:Options
    sizes: [256, 1024, 4096, 16384]
    mbit_per_s: [5, 10, 20, 40, 80]
    repeats: 15
    prices: {baseline: 0.04, other: 0.08} # only examples: an hour of one core, and of the larger device
    link_mbit_per_s: 50
    remote: {speed: 10, round_trip_ms: 2, prices: {here: 0.08, there: 0.12}} # an example too
    rate_per_s: 200 # passes of the largest size
    p99_ms: 100

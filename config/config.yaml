# Every setting. Change one here, or for one build with --config KEY=VALUE.

# smoke: seconds, for tests. quick: minutes. full: the published sizes; it takes hours, and says
# how many before it starts. Each protocol has its own folder under data/derived/runs.
protocol: quick

# false builds the reports from published figures and archived runs alone.
measure: true

# Threads for every timed backend. Never more than --cores, the CPU affinity or the CPU quota.
threads: auto

seed: 100

# A cell of a sweep that passes a limit is recorded as such, and the sweep goes on. Changing a
# limit measures nothing by itself: `snakemake retry` redoes the failed cells under the new one.
cell_limit_s: auto # 10 minutes, or 4 hours under full
cell_limit_gib: auto # four fifths of the free memory

# Real workers for the remote study, as `breakeven worker` prints them. With none, a local process
# on half of the cores (and any GPU) stands in. See docs/machines.md.
workers: []

# Real nodes for the scale-out study (grpc://HOST:PORT), and the model that they serve. With none,
# emulated boards stand in.
cluster: {nodes: [], model: board}

# The question that the scale-out report answers. With a price, it also gives the cost of a million
# results, in the price's currency.
sizing: {rate_per_s: 600, p99_ms: 200, price_per_node_hour: null}

# Tables of your own profiled runs, as name: path. Each gets the cross-platform matrix and forecast.
# See docs/profiles.md.
profiles: {}

# Your own workloads. Each adds reports/workloads/<name>.html; examples/config.yaml shows one.
workloads: {}

# Each block under a study is the parameters of notebooks/<study>/<block>.ipynb.
# n is samples, p is features. An interval needs two repeats, and narrows quickly up to five.
protocols:
  smoke:
    permutation:
      map: {n: [64], p: [64, 256, 1024], resamples: [64, 256], repeats: 2}
      batches: {shape: {n: 64, p: 256, resamples: 256}, batches: [64, 256], repeats: 2}
      stages: {shapes: [{n: 64, p: 256, resamples: 256}], repeats: 2}
      benchmark: {shapes: [{n: 64, p: 1024, resamples: 256}], repeats: 2}
      growth: {shape: {n: 64, p: 256, resamples: 256}, repeats: 1}
      peers: {shape: {n: 64, p: 256, resamples: 256}, repeats: 2}
    remote:
      modes: {sizes: {md5: 65536, saxpy: 65536}, slowdown: 4, passes: 2}
      links:
        sizes: {saxpy: 65536}
        mbit_per_s: [400, 800, 1600]
        round_trip_ms: 0.5
        slowdown: 4
        repeats: 2
      wires: {mib: 1, repeats: 2}
      peers: {mib: 1, repeats: 2, dask: true}
    scaleout:
      scaling: &brief {sweeps: [{nodes: [1, 2]}, {nodes: [1], rate_per_node: [50]}], run_s: 0.3, warm_up_s: 0.1, repeats: 2}
      connections: {<<: *brief, sweeps: [{nodes: [1], clients_per_node: [4, 12]}]}
      policies: {<<: *brief, sweeps: [{nodes: [2], policy: [round-robin, ect], stale: [true]}]}
      heat: {<<: *brief, sweeps: [{nodes: [1], cap_mhz: [2208, 600]}]}
      profile: {payload_bytes: 65536, run_s: 0.2, repeats: 2}
      simulator: {requests: 200, starts: 1, steps: 0, nodes: [1, 4], repeats: 2}
    crossplatform:
      suite: {sizes: {dense: 262144, stencil: 16384, fft: 16384}, factors: [1], cores: [1, 2], repeats: 2}

  quick:
    permutation:
      map: {n: [100, 1000], p: [400, 1600, 6400], resamples: [200, 800, 3200], repeats: 3}
      batches:
        shape: {n: 500, p: 2000, resamples: 4096}
        batches: [64, 256, 1024, 4096]
        repeats: 3
      stages: {shapes: [{n: 5000, p: 500, resamples: 2000}], repeats: 3}
      benchmark:
        shapes: [{n: 5000, p: 10000, resamples: 5000}, {n: 100, p: 20000, resamples: 10000}]
        repeats: 3
      growth: {shape: {n: 1000, p: 10000, resamples: 5000}, repeats: 1}
      peers: {shape: {n: 5000, p: 10000, resamples: 5000}, repeats: 3}
    remote:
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
    scaleout:
      # A sweep is every combination of its lists. Left out, they are 3 nodes, 2 connections, 12
      # clients a node, round-robin on fresh state, no clock cap, and fans. See docs/settings.md.
      scaling:
        sweeps: [{nodes: [1, 2, 3]}, {nodes: [1, 3], rate_per_node: [100]}]
        run_s: 1.4
        time_scale: 1.5
        repeats: 3
      connections:
        sweeps: [{nodes: [1], connections: [1, 2, 4], clients_per_node: [6, 12, 24]}]
        run_s: 0.9
        repeats: 2
      policies:
        sweeps:
          - {policy: [round-robin, least-queue, ect], cap_mhz: [2208, 600]}
          - {policy: [least-queue, ect], stale: [true]}
        run_s: 2
        warm_up_s: 0.6
        time_scale: 1.5
        repeats: 2
      heat:
        sweeps: [{cap_mhz: [2208, 1008]}, {fan: [false]}]
        run_s: 1.5
        warm_up_s: 1
        time_scale: 1.5
        thermal_s: 0.2
        repeats: 2
      profile: {payload_bytes: 1228800, run_s: 0.7, repeats: 3}
      # A fit takes minutes. With no steps, the board keeps the timings that `full` fitted.
      simulator: {requests: 2000, starts: 1, steps: 0, nodes: [1, 2, 3, 4, 8, 16, 64], repeats: 2}
    crossplatform:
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
        factors: [1, 4]
        cores: [1, 2]
        repeats: 3

  full:
    permutation:
      map:
        n: [5000]
        p: [10000, 50000, 100000, 250000, 500000]
        resamples: [1000, 5000, 10000, 50000]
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
    remote:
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
    scaleout:
      # The published payload needs a larger host than two cores; the report says if it had room.
      scaling: &minute
        sweeps:
          - {nodes: [1, 2, 3], connections: [1, 2]}
          - {nodes: [1, 2, 3], rate_per_node: [100]}
        payload_bytes: 1228800
        time_scale: 4
        run_s: 60
        warm_up_s: 5
        repeats: 3
      connections:
        <<: *minute
        sweeps: [{nodes: [1], connections: [1, 2, 4], clients_per_node: [8, 12, 16, 20, 32]}]
      policies:
        <<: *minute
        sweeps:
          - {policy: [round-robin, least-queue, ect], cap_mhz: [2208, 816]}
          - {policy: [least-queue, ect], stale: [true]}
      heat:
        <<: *minute
        sweeps: [{cap_mhz: [2208, 1608, 1200, 1008, 816, 600]}, {fan: [false]}]
        warm_up_s: 60
        thermal_s: 5
      profile: {payload_bytes: 1228800, run_s: 20, repeats: 5}
      simulator:
        requests: 6000
        starts: 2
        steps: 4
        nodes: [1, 2, 3, 4, 6, 8, 12, 16, 32, 64]
        repeats: 3
    crossplatform:
      suite: {sizes: *suite, factors: [1, 4, 16], cores: [1, 2, 4, 8, 16], repeats: 10}

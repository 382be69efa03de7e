# The settings of a build. Change one here, or for one build with --config KEY=VALUE.

format: 2 # of this file

# smoke: seconds, for tests. quick: minutes. full: the published sizes; it takes hours, and says
# how many before it starts. Each protocol has its own folder under data/derived/runs.
protocol: quick

# Another name for that folder, so that this build leaves the protocol's own run alone.
run: null

# false builds the reports from published figures and archived runs alone.
measure: true

# Threads for every timed backend. Never more than --cores, the CPU affinity or the CPU quota.
threads: auto

seed: 100

# A cell of a sweep that passes a limit is recorded as such, and the sweep goes on. Changing a
# limit measures nothing by itself: `snakemake retry` redoes the failed cells under the new one.
cell_limit_s: auto # 10 minutes, or 4 hours under full
cell_limit_gib: auto # four fifths of the free memory; it counts every process that a cell starts

# Real workers for the remote study, as `breakeven worker` prints them. With none, a local process
# on half of the cores (and any GPU) stands in. See docs/machines.md.
workers: []

# Real nodes for the scale-out study (grpc://HOST:PORT), and the model that they serve. With none,
# emulated boards stand in. Add `shape: {input_ids: 1x128}` or `inputs: FILE.npz` to say what the
# model is sent.
cluster: {nodes: [], model: board}

# The question that the scale-out report answers: for your nodes if `cluster` names some, and else
# for the published boards. With a price, it also gives the cost, in the price's currency.
sizing: {rate_per_s: 600, p99_ms: 200, price_per_node_hour: null}

# Tables of your own profiled runs, as name: path. Each gets the cross-platform matrix and forecast.
# See docs/forecast.md.
profiles: {}

# Your own workloads. Each adds reports/workloads/<name>.html; examples/config.yaml shows one.
workloads: {}

# Each study keeps its experiments' sizes and repeats in notebooks/<study>/settings.yaml. To change
# one without editing that file, name it here. The others stay as they are there:
#
#   protocols: {quick: {<study>: {<experiment>: {repeats: 5}}}}
protocols: {}

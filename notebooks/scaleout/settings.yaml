# What the build gives each experiment's notebook, under each protocol. That notebook's
# parameters cell says what each setting means.

smoke:
  scaling: &brief {sweeps: [{nodes: [1, 2]}, {nodes: [1], rate_per_node: [50]}], run_s: 0.6, warm_up_s: 0.1, repeats: 2}
  connections: {<<: *brief, sweeps: [{nodes: [1], clients_per_node: [4, 12]}]}
  policies: {<<: *brief, sweeps: [{nodes: [2], policy: [round-robin, ect], stale: [true]}]}
  heat: {<<: *brief, sweeps: [{nodes: [1], cap_mhz: [2208, 600]}]}
  profile: {payload_bytes: 65536, run_s: 0.2, repeats: 2}
  simulator: {requests: 200, starts: 1, steps: 0, nodes: [1, 4], repeats: 2}
  sizing:
    kinds: {steady: {mean_ms: 10, sigma: 0.05}}
    nodes: [2]
    loads: [0.5]
    limits_ms: [100]
    probe_s: 1.5
    real_probe_s: 3
    run_s: 0.4
  real_model: {p99_ms: 50, probe_s: 2, shares: [0.3, 0.6, 0.8], run_s: 0.3}

quick:
  # A sweep is every combination of its lists. docs/settings.md gives those that are left out.
  # The time goes on rounds for the report's headlines; `full` has the side cells.
  scaling:
    sweeps: [{nodes: [1, 3]}]
    run_s: 1.4
    time_scale: 1.5
    repeats: 4
  connections:
    sweeps: [{nodes: [1], connections: [1, 2], clients_per_node: [6, 12]}]
    run_s: 0.7
    repeats: 3
  policies:
    sweeps:
      - {policy: [round-robin, least-queue], cap_mhz: [2208, 600]}
      - {policy: [least-queue, ect], stale: [true]}
    run_s: 1.2
    warm_up_s: 0.5
    time_scale: 1.5
    repeats: 3
  # Over a few seconds even equal boards drift apart, so only the deepest cap stands out.
  heat:
    sweeps: [{cap_mhz: [2208, 600]}]
    run_s: 2
    warm_up_s: 0.8
    time_scale: 1.5
    thermal_s: 0.2
    repeats: 3
  profile: {payload_bytes: 1228800, run_s: 0.7, repeats: 3}
  # A fit takes minutes. With no steps, the board keeps its fitted timings.
  simulator: {requests: 2000, starts: 1, steps: 0, nodes: [1, 2, 3, 4, 8, 16], repeats: 2}
  # Only a check that it runs, and too short to score the model. The archived run is as `full`.
  sizing:
    kinds: {steady: {mean_ms: 30, sigma: 0.05}}
    nodes: [2]
    loads: [0.7]
    limits_ms: [50, 200]
    probe_s: 4
    run_s: 1.2
  real_model: &minilm
    url: https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/onnx/model.onnx
    sha256: 759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e
    shape: {input_ids: 1x128}
    p99_ms: 300
    probe_s: 60
    shares: [0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8]
    run_s: 40

full:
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
  sizing:
    kinds:
      steady: {mean_ms: 30, sigma: 0.05}
      heavy-tailed: {mean_ms: 30, sigma: 0.7}
      four slots: {mean_ms: 120, sigma: 0.3, slots: 4}
    nodes: [1, 2, 4, 8]
    loads: [0.5, 0.7, 0.85]
    limits_ms: [50, 100, 150, 200, 300, 500, 800]
    probe_s: 180
    run_s: 12
  real_model: {<<: *minilm, run_s: 300}

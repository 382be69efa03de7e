# What the build gives each experiment's notebook, under each protocol. That notebook's
# parameters cell says what each setting means.

smoke:
  scaling: &brief {sweeps: [{nodes: [1, 2]}, {nodes: [1], rate_per_node: [50]}], run_s: 0.6, warm_up_s: 0.1, repeats: 2}
  connections: {<<: *brief, sweeps: [{nodes: [1], clients_per_node: [4, 12]}]}
  policies: {<<: *brief, sweeps: [{nodes: [2], policy: [round-robin, ect], stale: [true]}]}
  heat: {<<: *brief, sweeps: [{nodes: [1], cap_mhz: [2208, 600]}]}
  profile: {payload_bytes: 65536, run_s: 0.2, repeats: 2}
  simulator: {requests: 200, starts: 1, steps: 0, nodes: [1, 4], repeats: 2}
  sizing: &brisk
    services: [{name: brisk, node: {mean_ms: 8, sigma: 0.1, slots: 4}, questions: [[700, 150]]}]
    seconds: 6
    run_s: 1
    real_seconds: 6
  real_model:
    cases: [{name: built-in, server: worker, rate_per_s: 100, p99_ms: 200, seconds: 3}]
    repeats: 1
    run_s: 0.5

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
  # Only a check that it runs. The archived run is as `full`.
  sizing: {<<: *brisk, real_seconds: 300}
  real_model: &real
    url: https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/onnx/model.onnx
    sha256: 759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e
    cases:
      - {name: MiniLM on our worker, server: worker, rate_per_s: 1000, p99_ms: 200}
      - name: MiniLM on our worker, random balancer
        server: worker
        rate_per_s: 1000
        p99_ms: 200
        balancer: random
      - {name: MiniLM on MLServer, server: mlserver, rate_per_s: 600, p99_ms: 400}
      - name: SmolLM2 on llama.cpp
        server: llama
        rate_per_s: 40
        p99_ms: 2000
        ttft_ms: 1200
        seconds: 450
    repeats: 3
    run_s: 150
    loadgen_s: 40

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
    services:
      - name: steady
        node: {mean_ms: 25, sigma: 0.05}
        questions: [[100, 80], [200, 150], [300, 60]]
      - name: heavy-tailed
        node: {mean_ms: 20, sigma: 0.8}
        questions: [[100, 250], [200, 400], [300, 200]]
      - name: four slots
        node: {mean_ms: 100, sigma: 0.3, slots: 4}
        questions: [[100, 300], [200, 500], [300, 250]]
      - name: batches mixed lengths
        node: {mean_ms: 80, spread: 0.8, batch: 8}
        questions: [[100, 600], [200, 450], [300, 800]]
      - name: cache
        node: {mean_ms: 30, sigma: 0.2, cache: true}
        questions: [[100, 150], [200, 300], [300, 100]]
      - name: 0.5% take 1 s
        node: {mean_ms: 80, sigma: 0.2, slots: 4, rare_share: 0.005, rare_ms: 1000}
        questions: [[100, 500], [200, 400], [300, 1500]]
      - name: 1.5% take 1 s
        node: {mean_ms: 80, sigma: 0.2, slots: 4, rare_share: 0.015, rare_ms: 1000}
        questions: [[200, 500]]
      - name: slow spells
        node: {mean_ms: 25, sigma: 0.1, spell_every_s: 14, spell_s: 2, spell_slowdown: 2}
        questions: [[100, 300], [200, 500], [300, 200]]
    seconds: 300
    run_s: 45
    nodes_at_once: 11
    clusters_at_once: 1
  real_model: {<<: *real, repeats: 10, run_s: 300}

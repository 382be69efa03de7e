# The archived run `reference`: quick, with more cells and repeats. docs/reviewing.md says more.
cell_limit_s: 3600
protocols:
  quick:
    permutation:
      map: {repeats: 5}
      batches: {batches: [64, 256, 1024, 4096]}
      stages: {first_calls: [cpu, jax]}
      benchmark:
        shapes: [{n: 5000, p: 10000, resamples: 5000}, {n: 100, p: 20000, resamples: 10000}]
        repeats: 10
      growth: {shape: {n: 5000, p: 10000, resamples: 5000}, repeats: 2}
    remote:
      modes:
        sizes:
          {mandel_deep: 16384, mandelbrot: 393216, md5: 1572864, saxpy: 3145728, permutation: 2048}
        passes: 8
        races: 4
      links: {mbit_per_s: [25, 50, 100, 200, 400, 800, 1600], repeats: 5}
    scaleout:
      scaling:
        sweeps: [{nodes: [1, 2, 3]}, {nodes: [1, 3], rate_per_node: [100]}]
        repeats: 5
      connections:
        sweeps: [{nodes: [1], connections: [1, 2, 4], clients_per_node: [6, 12, 24]}]
        run_s: 0.9
      policies:
        sweeps:
          - {policy: [round-robin, least-queue, ect], cap_mhz: [2208, 600]}
          - {policy: [least-queue, ect], stale: [true]}
        run_s: 3
        warm_up_s: 0.6
        repeats: 4
      heat:
        sweeps: [{cap_mhz: [2208, 1008, 600]}, {fan: [false]}]
        run_s: 30
        warm_up_s: 2
        repeats: 4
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
        balancer: haproxy
        nodes_at_once: 11
        clusters_at_once: 4
        fitted_commit: &fitted "942b82e"
      real_model: {fitted_commit: *fitted}
    crossplatform:
      suite: {factors: [1, 4, 16, 64], repeats: 4, sample_s: 1}  # takes 20 minutes

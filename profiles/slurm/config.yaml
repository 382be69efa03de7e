# snakemake --workflow-profile profiles/slurm. docs/machines.md says what to set for your site.
executor: slurm
jobs: 8
cores: 128 # of one compute node; a timed job gets them all
local-cores: 2
latency-wait: 30
rerun-incomplete: true
nolock: true # the Snakefile takes a lock of its own
# All but source-cache. Snakemake keeps that in your home folder, which compute nodes may not see.
shared-fs-usage: [persistence, input-output, software-deployment, sources, storage-local-copies]

# Add slurm_account, slurm_partition and qos here.
default-resources:
  runtime: 20m # with its unit, since some releases of Snakemake read a bare number as seconds
  mem_mb: 4000 # 0 leaves out --mem, for a site that refuses it; without this line it is 1000

set-resources:
  measure: &timed
    runtime: 240m
    mem_mb: 0 # no --mem, so the job gets what the site gives a whole node
    slurm_extra: "'--exclusive'"
  retry_one: *timed
  measure_untimed: {runtime: 240m, mem_mb: 0}
  # Experiments that use a GPU if there is one. To give them one, replace the line below with this,
  # and the CPUs with those that go with one GPU at your site:
  #   measure_on_gpu: {<<: *timed, slurm_partition: gpu, gpu: 1, cpus_per_task: 16}
  measure_on_gpu: *timed

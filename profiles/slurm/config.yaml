# snakemake --workflow-profile profiles/slurm. docs/machines.md says what to set for your site.
executor: slurm
jobs: 8
cores: 128 # of one compute node; a timed job gets them all
local-cores: 2
latency-wait: 30
rerun-incomplete: true
nolock: true

# Add slurm_account, slurm_partition and qos here.
default-resources:
  runtime: 20 # minutes
  mem_mb: 4000

set-resources:
  measure: &timed
    runtime: 240
    slurm_extra: "'--exclusive'"
  retry_one: *timed
  # Experiments that use a GPU if there is one. To give them one, replace the line below with:
  #   measure_on_gpu: {<<: *timed, slurm_partition: gpu, gpu: 1}
  measure_on_gpu: *timed

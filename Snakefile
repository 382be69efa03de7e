# config -> experiments -> run folder -+
# published figures, archived runs ----+-> reports -> index

from snakemake.utils import min_version

min_version("9.0")


include: "rules/common.smk"  # checks the input; names the files
include: "rules/measure.smk"  # measure, and the targets peers and retry
include: "rules/report.smk"  # matrix, report, tables, index, and a page for each
include: "rules/external.smk"  # the target external
include: "rules/reference.smk"  # the target reference


rule all:
    default_target: True
    input:
        SITE,

# config -> experiments -> run folder -+
# published figures, archived runs ----+-> reports -> index
#
# Each folder under notebooks/ with a settings.py and a report.ipynb is a study.

from snakemake.utils import min_version

min_version("9.0")


include: "rules/common.smk"  # finds the studies, and checks the input
include: "rules/measure.smk"  # measure, and the target retry
include: "rules/report.smk"  # model, report, ledger, tables and index
include: "rules/pages.smk"  # a page for each notebook
include: "rules/reference.smk"  # the target reference


# A study may bring rules of its own.
for study_rules in STUDY_RULES:

    include: study_rules


rule all:
    default_target: True
    input:
        SITE,

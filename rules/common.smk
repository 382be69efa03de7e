import json
import os
import re
import shlex
import sys
from pathlib import Path

from snakemake.cli import parse_args

from breakeven.build import sources
from breakeven.build.pages import INDEX, Pages
from breakeven.build.plan import Plan
from breakeven.compendium import shipped
from breakeven.studies.jobs import MODELS
from helpers.errors import InputError
from helpers.system.processes import die_with_starter


def executor_and_targets():
    """Snakemake settles both only after reading this file, so its arguments are read again."""
    if "snakemake" not in Path(sys.argv[0]).parts[-2:]:  # another program calls its API
        return None, []
    arguments = parse_args(sys.argv[1:])[1]
    return arguments.executor, arguments.targets


die_with_starter()  # where `breakeven gpu` started this build
executor, targets = executor_and_targets()

try:
    if shipped.is_behind(Path()):
        print("Another release wrote this folder. Run `breakeven upgrade` in it.", file=sys.stderr)
    # `config` holds only what --config gave. Rules read the checked `plan.config` instead.
    on_cluster = workflow.remote_exec or executor not in (None, "local", "dryrun", "touch")
    plan = Plan(config, workflow.cores, sys.argv, on_cluster)
except InputError as error:
    sys.exit(str(error))

if on_cluster:  # jobs inherit this, and many sites' compute nodes have no home folder
    os.environ.setdefault("XDG_CACHE_HOME", str(Path(".snakemake/cache").absolute()))

# A named run, as `breakeven gpu` makes, is of chosen experiments, so the estimate would mislead.
if plan.config.protocol == "full" and plan.measured and not plan.config.run:
    print(plan.estimate(), file=sys.stderr)

pages = Pages(plan, targets)
SITE = pages.everything()
STUDY_RULES = [str(path) for study in plan.studies for path in study.folder.glob("rules.smk")]
# With exec, a job's parent is Snakemake itself, and the job ends when Snakemake is killed.
PYTHON = f"exec {shlex.quote(sys.executable)} -m"


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def as_param(value):
    """JSON, behind a function, so that Snakemake does not take its braces for wildcards."""
    return lambda wildcards: json.dumps(value)


def experiments(is_timed, uses_gpu=(False, True)):
    kinds = {name: plan.experiments[name].settings for name in plan.measured}
    return one_of(
        name for name, its in kinds.items() if its.is_timed == is_timed and its.uses_gpu in uses_gpu
    )


def models(needs_a_run):
    return one_of(
        name
        for name, job in plan.models.items()
        if any(file.startswith(plan.live) for file in job.inputs) == needs_a_run
    )


onstart:
    try:
        plan.lock()
    except InputError as error:
        sys.exit(str(error))

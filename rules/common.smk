import json
import os
import re
import shlex
import sys

from helpers.errors import InputError
from helpers.workflow import sources
from helpers.workflow.plan import EXTERNAL, MODELS, STUDIES, Plan

try:
    # `config` holds only what --config gave. Rules read the checked `plan.config` instead.
    peers = any(re.search(r"(^|-)peers\b", word) for word in sys.argv)
    plan = Plan(config, workflow.cores, peers, on_cluster=workflow.remote_exec or workflow.non_local_exec)
    CODE = {name: sources.code_digest(plan.notebook(name)) for name in plan.settings}
except InputError as error:
    sys.exit(str(error))

if plan.config.protocol == "full" and plan.timed:
    print(plan.estimate(), file=sys.stderr)

# With exec, a job's parent is Snakemake itself, and the job ends when Snakemake is killed.
PYTHON = f"exec {shlex.quote(sys.executable)} -m"
RENDERER = sources.modules("helpers.workflow.render") + sources.templates()
MATRIX = "notebooks/crossplatform/matrix.ipynb"
PAGES = [
    "index.html",
    "notebooks/crossplatform-matrix.html",
    *(f"{study}.html" for study in plan.reports),
    *(f"notebooks/{name}.html" for name in plan.settings),
]
SITE = [f"reports/{name}" for name in (*PAGES, "tables")]


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def report_notebook(study):
    return f"notebooks/{study.partition('/')[0]}/report.ipynb"


def site_tables():
    """What goes into reports/tables, as SOURCE=NAME."""
    return [
        "data/derived/claims.csv=claims.csv",
        "data/derived/findings.csv=findings.csv",
        "data/raw/published=published",
        *(f"data/derived/tables/{study}={study}" for study in plan.reports),
        *(f"{file}=runs/{plan.run_file_name(file)}" for file in plan.run_files()),
    ]


wildcard_constraints:
    study=one_of(plan.reports),


onstart:
    try:
        plan.lock()
    except InputError as error:
        sys.exit(str(error))

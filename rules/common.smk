import json
import re
import shlex
import sys
from glob import glob

from helpers.errors import InputError
from helpers.workflow import sources
from helpers.workflow.plan import STUDIES, Plan

try:
    # `config` holds only what --config gave. Rules read the checked `plan.config` instead.
    plan = Plan(config, workflow.cores, peers=any(re.search(r"(^|-)peers\b", word) for word in sys.argv))
    CODE = {name: sources.code_digest(plan.notebook(name)) for name in plan.settings}
except InputError as error:
    sys.exit(str(error))

if plan.config.protocol == "full" and plan.timed:
    print(plan.estimate(), file=sys.stderr)

# With exec, a job's parent is Snakemake itself, and the job ends when Snakemake is killed.
PYTHON = f"exec {shlex.quote(sys.executable)} -m"
RENDERER = sources.modules("helpers.workflow.render") + sources.templates()
PAGES = [
    "index.html",
    *(f"{study}.html" for study in STUDIES),
    *(f"notebooks/{name}.html" for name in plan.settings),
]
SITE = [f"reports/{name}" for name in (*PAGES, "tables")]


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def published_files(study):
    return sorted(glob(f"data/raw/published/{study}/*"))


def site_tables():
    """What goes into reports/tables, as SOURCE=NAME."""
    return [
        "data/derived/claims.csv=claims.csv",
        "data/derived/findings.csv=findings.csv",
        "data/raw/published=published",
        *(f"data/derived/tables/{study}={study}" for study in STUDIES),
        *(f"{file}=runs/{plan.run_file_name(file)}" for file in plan.run_files()),
    ]


wildcard_constraints:
    study=one_of(STUDIES),


onstart:
    try:
        plan.lock()
    except InputError as error:
        sys.exit(str(error))

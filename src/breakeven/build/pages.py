"""The map of reports/: its pages and tables, and where a notebook's link leads within it."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from breakeven.build.plan import Plan
from breakeven.data import run_folders
from breakeven.data.notebooks import title_of
from breakeven.studies.jobs import ModelJob

INDEX = "notebooks/index.ipynb"


class Pages:
    def __init__(self, plan: Plan, targets: Collection[str] = ()) -> None:
        """`targets` are those that the build was asked for."""
        self._plan = plan
        # A notebook that fits several models has one page, which shows the first.
        self.models: dict[str, ModelJob] = {}
        for job in plan.models.values():
            notebook = Path(job.notebook)
            self.models.setdefault(f"{notebook.parent.name}-{notebook.stem}", job)
        self._notebooks = {"index.html": INDEX}  # by page
        self._notebooks |= {f"{name}.html": job.notebook for name, job in plan.reports.items()}
        for jobs in (plan.experiments, self.models):
            self._notebooks |= {f"notebooks/{x}.html": job.notebook for x, job in jobs.items()}
        self._coming = self._made_for([os.path.relpath(target) for target in targets])

    def _made_for(self, targets: list[str]) -> set[str] | None:
        """The files that a build of single pages makes. None for one that makes them all."""
        if not targets or not all(target.startswith(("reports/", "data/")) for target in targets):
            return None
        asked = [name for name in self._plan.reports if f"reports/{name}.html" in targets]
        return {*targets, *(page for name in asked for page in self.linked_from(name))}

    def _will_exist(self, place: str) -> bool:
        """A page links only to what the build leaves under reports/, however little that is."""
        path = f"reports/{place}"
        return self._coming is None or path in self._coming or Path(path).exists()

    def everything(self) -> list[str]:
        return [f"reports/{name}" for name in (*self._notebooks, "tables")]

    def notebook(self, page: str) -> str:
        return self._notebooks[page]

    def reports(self) -> dict[str, str]:
        """By page, the question of each report. Where several share one, their names follow it."""
        titles = {}
        for name, job in self._plan.reports.items():
            title, part = title_of(Path(job.notebook)), name.partition("/")[2]
            titles[f"{name}.html"] = f"{title} (“{part}”)" if part else title
        return {page: title for page, title in titles.items() if self._will_exist(page)}

    def linked_from(self, report: str) -> list[str]:
        """The pages of the other notebooks in its folder."""
        folder = Path(self._plan.reports[report].notebook).parent
        models = [name for name, job in self.models.items() if Path(job.notebook).parent == folder]
        return [
            f"reports/notebooks/{x}.html"
            for x in (*self._plan.reports[report].experiments, *models)
        ]

    def experiments_by_report(self) -> dict[str, list[str]]:
        """Those whose pages one job makes. So one workload's report waits for no other workload."""
        found: dict[str, list[str]] = {}
        for name, job in self._plan.experiments.items():
            readers = (x.name for x in self._plan.reports.values() if name in x.experiments)
            found.setdefault(next(readers, Path(job.notebook).parent.name), []).append(name)
        return found

    def of_experiment(self, name: str) -> dict[str, Any]:
        """What its page is made from. The archived runs come first, as the reports rest on them."""
        job, folders = self._plan.experiments[name], self._plan.runs.folders(name)
        return {
            "experiment": name,
            "source": job.notebook,
            "executed": self._plan.outputs_of(name),
            "folders": sorted(folders, key=lambda x: not x.startswith(run_folders.ARCHIVE)),
            "target": job.settings.target,
            "identity": job.identity,
            "links": self.links(f"notebooks/{name}.html"),
        }

    def links(self, page: str) -> dict[str, str]:
        """From a file or folder that `page` may link to, its place under reports/."""
        places = {notebook: name for name, notebook in reversed(self._notebooks.items())}
        # Where pages share a notebook, a link leads to the page of the same report.
        for job in self._plan.reports.values():
            own = [f"{job.name}.html", *(f"notebooks/{name}.html" for name in job.experiments)]
            if page in own:
                places |= {self._notebooks[name]: name for name in own}
        places["data/raw/published"] = "tables/published"
        places |= {source: f"tables/{place}" for source, place in self._samples().items()}
        reachable = {source: place for source, place in places.items() if self._will_exist(place)}
        return reachable | {"data/derived/tables": "tables", "reports": "."}

    def tables(self) -> list[str]:
        """What goes into reports/tables, as SOURCE=NAME."""
        pairs = {f"data/derived/{name}.csv": f"{name}.csv" for name in ("claims", "findings")}
        pairs["data/raw/published"] = "published"
        pairs |= {f"data/derived/tables/{name}": name for name in self._plan.reports}
        return [f"{source}={name}" for source, name in (pairs | self._samples()).items()]

    def _samples(self) -> dict[str, str]:
        """What the experiments' and the models' pages plot, each with its place in the tables."""
        files = map(Path, self._plan.runs.files())
        places = {str(x): f"runs/{run_folders.label(x.parent)}/{x.name}" for x in files}
        return places | {
            f"{x.folder}/figure.csv": f"models/{x.name}.csv" for x in self.models.values()
        }

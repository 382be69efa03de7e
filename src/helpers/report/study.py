"""One study's report: its inputs, and everything that it shows and stores."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import pandas as pd

from helpers import published, runs
from helpers.files import project_root, write_csv, write_text
from helpers.report import markup, style
from helpers.report.claims import Ledger, for_reading
from helpers.stats import Estimate, too_noisy

FINDINGS = ["study", "name", "value", "low", "high", "unit", "evidence", "machine", "run"]


class Origin(NamedTuple):
    evidence: str
    machine: str
    run: str = ""

    def __str__(self) -> str:
        return f"{self.evidence}: {self.machine}" + f", run {self.run}" * bool(self.run)


Sources = (
    str | Origin | Sequence[str | Origin]
)  # "published", and names of experiments such as "map"


class Report:
    """`hardware` is what the published figures came from. Without `run_folders`, as by hand, the
    runs are the last quick build's and the archived ones. A `study` named "workloads/NAME" has
    nothing published, and one experiment, whose name is empty."""

    def __init__(
        self,
        study: str,
        hardware: str,
        run_folders: Sequence[str] | None,
        tables_to: str,
        figures_to: str,
    ) -> None:
        root, self._study, self._hardware = project_root(), study, hardware
        self._tables, self._figures = root / tables_to / study, root / figures_to / study
        self._figures.mkdir(parents=True, exist_ok=True)
        if run_folders is None:
            self._folders = [root / "data/derived/runs/quick", *runs.archived()]
        else:
            self._folders = [root / folder for folder in run_folders]
        self._read: dict[str, dict[str, runs.Measurement]] = {}
        self._findings: dict[tuple[str, str], list[Any]] = {}
        self._lead: dict[str, str] = {}
        self._own = "/" in study
        if not self._own:
            self.published = published.load(study)
            self.figures = self.published["figures"].set_index("name")["value"]
            self.claims = Ledger(study, self.published["claims"])
        style.use()

    def runs(self, experiment: str) -> dict[str, runs.Measurement]:
        """By name, each run that holds the experiment; this build's comes first."""
        if experiment not in self._read:
            name = f"{self._study}-{experiment}".replace("/", "-").rstrip("-")
            holding = [folder for folder in self._folders if name in runs.experiments_in(folder)]
            self._read[experiment] = {runs.label(each): runs.read(each, name) for each in holding}
        return self._read[experiment]

    def samples(self, experiment: str, *columns: str) -> pd.DataFrame:
        """The successful rows of every run, with a `run` column. `columns` are there even where
        no cell succeeded."""
        parts = [held.samples.assign(run=run) for run, held in self.runs(experiment).items()]
        rows = pd.concat([pd.DataFrame({"run": [], "status": []}, dtype=str), *parts])
        rows = rows.reindex(columns=list(dict.fromkeys([*rows.columns, *columns])))
        return rows[rows.status == "ok"].reset_index(drop=True)

    def origin(self, experiment: str, run: str) -> Origin:
        return next(each for each in self._origins(experiment, None) if each.run == run)

    def noise(self, rows: pd.DataFrame, by: Sequence[str]) -> None:
        """Warn if the `seconds` of one run's repeats scatter too much for close verdicts."""
        if text := too_noisy(rows, by):
            self.warn(f"Run {rows.run.iloc[0]} was noisy. {text}")

    def say(self, *paragraphs: str) -> None:
        markup.show(*map(markup.paragraph, paragraphs))

    def warn(self, text: str) -> None:
        markup.show(markup.paragraph(text, "warning"))

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        formats: Mapping[str, str] = {},
        *,
        of: Sources = "published",
        evidence: str | None = None,
        fold: bool = False,
    ) -> None:
        """Show a table and store it as CSV, where an estimate becomes three columns."""
        frame = frame.reset_index() if any(frame.index.names) else frame
        origins = self._origins(of, evidence)
        write_csv(self._tables / f"{name}.csv", _labelled(_flat(frame), origins))
        source = markup.link(f"{'../' * self._own}tables/{self._study}/{name}.csv", "CSV")
        html = markup.table(frame, f"{_caption(caption, origins)} {source}", formats)
        markup.show(
            markup.folded(f"Table: {name.replace('_', ' ')}, {len(frame)} rows", html)
            if fold
            else html
        )

    def figure(
        self,
        name: str,
        caption: str,
        *,
        alt: str,
        of: Sources = "published",
        evidence: str | None = None,
        lead: bool = False,
    ) -> None:
        """Show and store the current figure. The lead one stands for the study in the index."""
        path, origins = self._figures / f"{name}.png", self._origins(of, evidence)
        plt.savefig(path, dpi=140, metadata={"Software": None})
        plt.close()
        if lead:
            (self._figures / "lead.png").write_bytes(path.read_bytes())
            self._lead = {"alt": alt, "caption": caption, "origin": "; ".join(map(str, origins))}
        markup.show(markup.figure(path, alt, _caption(caption, origins)))

    def finding(
        self,
        name: str,
        value: float | Estimate,
        unit: str,
        *,
        of: str | Origin = "published",
        run: str = "",
        evidence: str | None = None,
    ) -> None:
        """Record a headline number for findings.csv and the index."""
        estimate = value if isinstance(value, Estimate) else Estimate(value)
        run = of.run if isinstance(of, Origin) else run
        origin = next(each for each in self._origins(of, evidence) if each.run == run)
        ends = [float(f"{end:.6g}") for end in estimate]
        self._findings[name, run] = [self._study, name, *ends, unit, *origin]

    def failures(self, *experiments: str) -> None:
        """Show every cell that failed or was skipped, and every retry."""
        failed, retried = [], []
        for experiment in experiments:
            for run, held in self.runs(experiment).items():
                rows = held.samples[held.samples.status != "ok"]
                where = {"run": run, "experiment": experiment}
                failed += [
                    where | row for row in rows[["cell", "status", "detail"]].to_dict("records")
                ]
                retried += [where | row for row in held.record.retries]
        if failed:
            caption = "Cells without a usable result. `./run snakemake retry` redoes these alone."
            self.table("failed", pd.DataFrame(failed).drop_duplicates(), caption, of=experiments)
        elif self._origins(experiments, None):
            self.say("No cell failed or was skipped in any run.")
        if retried:
            caption = "Cells that were retried, with their old and new status."
            self.table("retried", pd.DataFrame(retried), caption, of=experiments)

    def ledger(self) -> None:
        """Show every claim, the contradicted ones first."""
        claims = self.claims.frame()
        for verdict in ("contradicted", "reproduced", "unverifiable"):
            if len(rows := claims[claims.verdict == verdict]):
                title = f"{len(rows)} of {len(claims)} claims: {verdict}"
                html = markup.table(
                    for_reading(rows), _caption(f"{title}.", self._origins("published", None))
                )
                markup.show(html if verdict == "contradicted" else markup.folded(title, html))

    def answer(self, *paragraphs: str) -> None:
        """The last call: it stores the claims and findings, and the page puts it first."""
        machines: dict[tuple[str, str], list[str]] = {}
        for each in self._origins(list(self._read), None):
            machines.setdefault((each.run, each.machine), []).append(each.evidence)
        origin = "" if self._own else self._audit()
        for (run, machine), kinds in machines.items():
            origin += f" Run {run}: {markup.listed(kinds)} on {machine}."
        said = [" ".join(text.split()) for text in paragraphs if text]
        write_csv(
            self._tables / "findings.csv", pd.DataFrame(self._findings.values(), columns=FINDINGS)
        )
        summary = {"answer": said, "origin": origin, "figure": self._lead}
        write_text(self._tables / "summary.json", json.dumps(summary, indent=1) + "\n")
        markup.show(*map(markup.paragraph, said), markup.paragraph(origin, "origin"))

    def _audit(self) -> str:
        claims, sources = self.claims.frame(), published.catalogue(self._study).sources
        write_csv(self._tables / "claims.csv", claims)
        counts = claims.verdict.value_counts()
        tally = markup.listed(f"{count} {verdict}" for verdict, count in counts.items())
        credit = markup.listed(dict.fromkeys(source.credit for source in sources.values()))
        return (
            f"Of {len(claims)} published claims: {tally}. Quoted: {self._hardware}, from {credit}."
        )

    def _origins(self, of: Sources, evidence: str | None) -> list[Origin]:
        found = []
        for source in [of] if isinstance(of, str | Origin) else of:
            if isinstance(source, Origin):
                found.append(source)
                continue
            if source == "published":
                found.append(Origin(evidence or "quoted", self._hardware, ""))
                continue
            for run, held in self.runs(source).items():
                found.append(Origin(evidence or held.record.evidence, held.record.hardware(), run))
        return list(dict.fromkeys(found))


def _caption(text: str, origins: list[Origin]) -> str:
    return f"{markup.inline(text)} <i>({markup.inline('; '.join(map(str, origins)))})</i>"


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for name, column in frame.items():
        if any(isinstance(value, Estimate) for value in column):
            ends = [value if isinstance(value, Estimate) else Estimate(value) for value in column]
            names = (name, f"{name}, low", f"{name}, high")
            columns |= dict(zip(names, zip(*ends, strict=True), strict=True))
        else:
            columns[name] = tuple(column)
    return pd.DataFrame(columns).map(lambda v: float(f"{v:.6g}") if isinstance(v, float) else v)


def _labelled(frame: pd.DataFrame, origins: list[Origin]) -> pd.DataFrame:
    """A stored table leaves its caption behind, so each row says where it came from."""
    by_run = {origin.run: origin for origin in origins}
    rows = [
        [by_run[run]] if run in by_run else origins for run in frame.get("run", [None] * len(frame))
    ]
    labels = {
        field: [markup.listed(dict.fromkeys(getattr(each, field) for each in row)) for row in rows]
        for field in ("evidence", "machine")
    }
    return frame.assign(**{field: values for field, values in labels.items() if field not in frame})

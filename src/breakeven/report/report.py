"""One report: everything that it shows and stores."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from breakeven.data import published
from breakeven.data.root import project_root, typed
from breakeven.data.run_folders import BY_HAND
from breakeven.report import (
    _evidence,
    _stored,
    answers,
    calculator,
    claim_lists,
    claims,
    diagram,
    images,
    markup,
)
from breakeven.report._evidence import Origin
from breakeven.report._runs import Runs
from breakeven.report.answers import KeyResult
from breakeven.report.decision import Decision
from breakeven.report.findings import Finding, Findings
from breakeven.stats import Estimate, too_noisy
from breakeven.studies.discovery import study_named
from helpers.errors import InputError
from helpers.formats.files import write_csv, write_text

# Where a table, a figure or a finding comes from: "published", an experiment's name, or an Origin.
# None is the published case if the study has one, and otherwise the experiments read so far.
Sources = str | Origin | Sequence[str | Origin] | None


@dataclass
class _Progress:
    """What the cells have worked out so far."""

    claims: claims.Ledger
    found: Findings = field(default_factory=Findings)
    asked: dict[str, None] = field(default_factory=dict)
    shown: dict[tuple[str, str], str] = field(default_factory=dict)  # by experiment and run: where
    lead: dict[str, str] = field(default_factory=dict)


# By the state of a report's inputs, so that running its set-up cell again loses nothing.
_progress: dict[Any, _Progress] = {}


class Report(Runs):
    """`study` is the name of its folder, or <study>/<part> where a study has several reports.

    `hardware` is what its published figures came from, if it has any. Without `run_folders`, the
    runs are the one made by hand, the last build's and the archived ones, in that order.
    `with_archive` always reads the archived runs, and `found` then holds the findings of no other.
    """

    def __init__(
        self,
        study: str,
        hardware: str = "",
        run_folders: Sequence[str] | str | None = None,
        tables_to: str = f"{BY_HAND}/tables",
        figures_to: str = f"{BY_HAND}/figures",
        with_archive: bool = False,
    ) -> None:
        super().__init__(study_named(study.partition("/")[0]), run_folders, with_archive)
        self._name, self._hardware = study, hardware
        self._tables = project_root() / tables_to / study
        self._figures = project_root() / figures_to / study
        self._figures.mkdir(parents=True, exist_ok=True)
        self.published = published.load(self._study.name)
        named = self.published.get("figures", pd.DataFrame({"name": [], "value": []}))
        self.figures = named.set_index("name")["value"]

        listed = self.published.get("claims", pd.DataFrame({"id": []}))
        runs = (_evidence.edition(x, self._name_of("*")) for x in self._folders().values())
        quoted = _evidence.edition(published.folder(self._study.name), "*")
        state = self._tables, quoted, *filter(None, runs)
        fresh = _Progress(claims.Ledger(self._study.name, listed))
        self._so_far = _progress.setdefault(state, fresh)
        self.claims = self._so_far.claims
        # Without the archive, which findings there are depends on the notebook's parameters.
        self.found = self._so_far.found if with_archive else Findings()
        self._asked = self._so_far.asked

    def say(self, *paragraphs: str) -> None:
        markup.show(*map(markup.paragraph, paragraphs))

    def warn(self, text: str, remedy: str = "") -> None:
        """A `remedy` is for whoever runs the notebook, so a page hides it along with the code."""
        markup.show(markup.warning(text, remedy))

    def diagram(self, *parts: Mapping[str, str] | str, caption: str) -> None:
        """Rows of boxes, each a dict of names and notes, with a text for each arrow between."""
        drawn = diagram.stacked(*parts)
        markup.show(f"<figure>{drawn}<figcaption>{markup.inline(caption)}</figcaption></figure>")

    def calculator(
        self, decision: Decision, defaults: Mapping[str, float], caption: str, *, of: Sources
    ) -> None:
        """Show a decision as a form, filled in with `defaults`."""
        labelled = self._captioned(caption, self._origins(of, "modelled"))
        markup.show(calculator.form(decision, defaults, labelled))

    def noise(self, rows: pd.DataFrame, by: Sequence[str]) -> None:
        """Warn of each run whose repeats' `seconds` scatter too much for close verdicts."""
        for run, its in rows.groupby("run", sort=False):
            if text := too_noisy(its, by):
                self.warn(
                    f"Run `{run}` was noisy. {text}", "Raise the repeats, or idle the machine."
                )

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        formats: Mapping[str, str] = {},
        *,
        of: Sources = None,
        evidence: str | None = None,
        fold: bool | str = False,
    ) -> None:
        """Show a table and store it as CSV, where an estimate becomes three columns.

        With `fold` it starts folded, under that text or else under its name.
        """
        if frame.empty:
            self.say(f"The table `{name}` is empty: the cells that it compares did not all run.")
            return
        frame, path = _stored.without_index(frame), self._tables / f"{name}.csv"
        origins = self._store(path, frame, self._origins(of, evidence))
        html = markup.table(frame, self._captioned(caption, origins, path), formats)
        title = fold if isinstance(fold, str) else name.replace("_", " ")
        markup.show(
            markup.target(path.stem, markup.folded(f"Table: {title}", html) if fold else html)
        )

    def figure(
        self,
        name: str,
        caption: str,
        *,
        alt: str,
        data: pd.DataFrame | None = None,
        of: Sources = None,
        evidence: str | None = None,
        lead: bool = False,
    ) -> None:
        """Show and store the current figure, and as CSV the `data` that it plots. The lead one
        stands for the report in the index."""
        drawn, origins = images.of_current_figure(), self._origins(of, evidence)
        (self._figures / f"{name}.png").write_bytes(drawn.wide)
        path = None
        if data is not None:
            path = self._tables / f"figure_{name}.csv"
            origins = self._store(path, _stored.without_index(data), origins)
        if lead:
            (self._figures / "lead.png").write_bytes(drawn.wide)
            (self._figures / "lead-narrow.png").write_bytes(drawn.narrow)
            label = "; ".join(dict.fromkeys(map(str, origins)))
            self._so_far.lead = {"alt": alt, "caption": caption, "origin": label}
            self._so_far.lead["csv"] = path.name if path else ""
        html = markup.figure(drawn, alt, self._captioned(caption, origins, path))
        markup.show(markup.target(f"figure_{name}", html))

    def finding(
        self,
        name: str,
        value: float | Estimate,
        unit: str,
        *,
        of: str | Origin | None = None,
        run: str = "",
        evidence: str | None = None,
    ) -> None:
        """Record a headline number, for findings.csv and `found`. `run` defaults to the first."""
        estimate = value if isinstance(value, Estimate) else Estimate(value)
        origins = [each for each in self._origins(of, evidence) if run in ("", each.run)]
        if not origins:
            raise InputError(f"The finding {name!r} is from no run. Check its `of` and `run`.")
        self.found.add(Finding(name, estimate, unit, origins[0], self._standing_of(origins[0])))

    def overview(self, change: str, speedups: pd.Series, *, of: Sources = None) -> None:
        """Give the index's figure a row: what a change of hardware gained, case by case."""
        frame = speedups.rename("speedup").reset_index().assign(change=" ".join(change.split()))
        self._store(self._tables / "overview.csv", frame, self._origins(of, None))

    def failures(self, *experiments: str) -> None:
        """Show every cell that failed or was skipped, and every retry."""
        failed, retried, origins, set_aside = [], [], [], False
        for experiment in experiments:
            for run, held in self.attempts(experiment).items():
                where = {"run": run, "experiment": experiment}
                failed += [where | row for row in _evidence.failed_cells(held).to_dict("records")]
                retried += [where | row for row in held.record.retries]
                origins.append(_evidence.origin_of(run, held))
                folder = self._folders()[run]
                if warning := _evidence.later_failure(folder, self._name_of(experiment)):
                    self.warn(warning)
                    set_aside = True
        if failed:
            self.table("failed", pd.DataFrame(failed), "Cells without a usable result.", of=origins)
            markup.show(markup.with_code(f"`{typed('snakemake retry')}` redoes the build's own."))
        elif origins and not set_aside:
            self.say("No measurement failed or was skipped in any run.")
        if retried:
            caption = "Cells that were retried, with their old and new status."
            self.table("retried", pd.DataFrame(retried), caption, of=origins)

    def verdicts(self, *names: str) -> None:
        """Show these claims here, above the table that says why. The ledger links to them."""
        markup.show(claim_lists.in_place(self.claims.anchored(*names)))

    def ledger(self) -> None:
        """Show every published claim, the contradicted ones first."""

        def why(claim: Any) -> str:
            return markup.within_page(claim.anchor, "See why") if claim.anchor else ""

        every = self.claims.frame()
        tally = self._captioned(self._tally(), self._origins("published", None))
        markup.show(f"<p>{tally}</p>", claim_lists.by_verdict(every, why))

    def answer(
        self, *paragraphs: str, key: Sequence[KeyResult] = (), sure: str = "", source: str = ""
    ) -> None:
        """The last call: it stores the claims and findings, and the page puts it first.

        `sure` says how far to trust it. `source` says, for the index, what its headline rests on.
        """
        read = {experiment: self.runs(experiment) for experiment in list(self._asked)}
        summary = {
            "answer": [" ".join(text.split()) for text in paragraphs if text],
            "sure": " ".join(sure.split()),
            "source": " ".join(source.split()),
            "warnings": self._lost(),
            "origin": " ".join([*self._audit(), *answers.runs_told(read)]),
            "figure": self._so_far.lead,
        }
        results = [(each, self.found.standing(each.finding).origin) for each in key]
        write_csv(self._tables / "findings.csv", self.found.frame(self._name))
        write_csv(self._tables / "claims.csv", self.claims.frame())
        write_text(self._tables / "summary.json", json.dumps(summary, indent=1) + "\n")
        markup.show(answers.whole(summary, results, self._beside_the_archive()))

    def _store(self, path: Path, frame: pd.DataFrame, origins: list[Origin]) -> list[Origin]:
        """Write the CSV. Only the runs that have a row in it are credited, and count as shown."""
        runs = set(frame.get("run", []))
        if runs & {origin.run for origin in origins}:
            origins = [origin for origin in origins if not origin.run or origin.run in runs]
        write_csv(path, _stored.for_csv(frame, origins))
        for origin in origins:
            self._so_far.shown.setdefault((origin.experiment, origin.run), path.stem)
        return origins

    def _captioned(self, text: str, origins: Sequence[Origin], csv: Path | None = None) -> str:
        notebooks = {
            origin.experiment: project_root() / self._study.notebook_of(origin.experiment)
            for origin in origins
            if origin.experiment
        }
        return _evidence.captioned(text, origins, notebooks, csv)

    def _standing_of(self, origin: Origin) -> tuple[bool, float] | None:
        if not (self._with_archive and origin.experiment):
            return False, 0
        is_archived = self._is_archived(origin.run)
        return self._precedence(origin.experiment, origin.run) if is_archived else None

    def _beside_the_archive(self) -> dict[str, dict[str, str | None]]:
        """By run and experiment, where a run that the answer does not rest on is shown."""
        places: dict[str, dict[str, str | None]] = {}
        for experiment in self._study.experiments if self._with_archive else []:
            for run in filter(lambda run: not self._is_archived(run), self.runs(experiment)):
                places.setdefault(run, {})[experiment] = self._so_far.shown.get((experiment, run))
        return places

    def _lost(self) -> list[str]:
        return [
            f"Every cell of `{experiment}` failed in run {run}, so this answer does not use it."
            for experiment in list(self._asked)
            for run in self.attempts(experiment)
            if run not in self.runs(experiment)
        ]

    def _tally(self) -> str:
        if self.claims.is_untouched():
            return "No claim has been checked yet. Run the cells above."
        return claim_lists.tally(self.claims.frame())

    def _audit(self) -> list[str]:
        if not self.published:
            return []
        sources = published.catalogue(published.folder(self._study.name)).sources.values()
        credit = markup.listed(dict.fromkeys(source.credit for source in sources))
        quoted = f"Quoted: {self._hardware}, from {credit}."
        return [quoted, self._tally()] if "claims" in self.published else [quoted]

    def _origins(self, of: Sources, evidence: str | None) -> list[Origin]:
        if of is None:
            of = "published" if self.published else list(self._asked)
        found = []
        for source in [of] if isinstance(of, str | Origin) else of:
            if isinstance(source, Origin):
                found.append(source)
            elif source == "published":
                found.append(Origin(evidence or "quoted", self._hardware))
            else:
                found += [self.origin(source, run, evidence) for run in self.runs(source)]
        return list(dict.fromkeys(found))

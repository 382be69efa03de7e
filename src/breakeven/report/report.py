"""One report: its inputs, and everything that it shows and stores."""

import json
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

import pandas as pd

from breakeven.data import published, run_folders
from breakeven.data.root import project_root, typed
from breakeven.data.run_folders import BY_HAND, Measurement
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
from breakeven.report._evidence import Origin, captioned
from breakeven.report.decision import Decision
from breakeven.stats import Estimate, too_noisy
from breakeven.studies.discovery import study_named
from helpers.errors import InputError
from helpers.formats.files import write_csv, write_text

FINDINGS = ["study", "name", "value", "low", "high", "unit", "evidence", "machine", "run"]

# Where a table, a figure or a finding comes from: "published", an experiment's name, or an Origin.
# None is the published case if the study has one, and otherwise the experiments read so far.
Sources = str | Origin | Sequence[str | Origin] | None


class Report:
    """`study` is the name of its folder, or <study>/<part> where a study has several reports.

    `hardware` is what its published figures came from, if it has any. Without `run_folders`, the
    runs are the one made by hand, the last build's and the archived ones, in that order.
    """

    def __init__(
        self,
        study: str,
        hardware: str = "",
        run_folders: Sequence[str] | str | None = None,
        tables_to: str = f"{BY_HAND}/tables",
        figures_to: str = f"{BY_HAND}/figures",
    ) -> None:
        self._name, self._hardware = study, hardware
        self._study = study_named(study.partition("/")[0])
        self._folders = _evidence.named_folders(run_folders)
        self._tables = project_root() / tables_to / study
        self._figures = project_root() / figures_to / study
        self._figures.mkdir(parents=True, exist_ok=True)
        self._read: dict[str, dict[str, Measurement]] = {}
        self._findings: dict[tuple[str, str], list[Any]] = {}
        self._lead: dict[str, str] = {}
        self.published = published.load(self._study.name)
        listed = self.published.get("claims", pd.DataFrame({"id": []}))
        self.claims = claims.Ledger(self._study.name, listed)
        named = self.published.get("figures", pd.DataFrame({"name": [], "value": []}))
        self.figures = named.set_index("name")["value"]

    # Reading runs.

    def attempts(self, experiment: str) -> dict[str, Measurement]:
        """By name, each run that holds the experiment, even if all of its cells failed."""
        if experiment not in self._read:
            self._study.settings_of(experiment)  # refuses a misspelt one
            name = f"{self._study.name}-{experiment}"
            self._read[experiment] = {
                run: run_folders.read(folder, name)
                for run, folder in self._folders.items()
                if name in run_folders.experiments_in(folder)
            }
        return self._read[experiment]

    def runs(self, experiment: str) -> dict[str, Measurement]:
        """Those with a warm sample that succeeded."""
        return {
            run: held
            for run, held in self.attempts(experiment).items()
            if len(_evidence.warm(_evidence.usable(held.samples)))
        }

    def has(self, *experiments: str) -> bool:
        """Whether there is something to show for each."""
        return all(map(self.runs, experiments))

    def needs(self, experiment: str) -> bool:
        """The same, but where there is nothing the page says so, and how to measure it."""
        if self.has(experiment):
            return True
        why = "every cell failed in" if self.attempts(experiment) else "no run shown here holds"
        build = typed(f"snakemake {self._study.settings_of(experiment).target or '--cores 8'}")
        notebook = project_root() / self._study.notebook_of(experiment)
        text = f"Not measured: {why} `{self._study.name}-{experiment}`. `{build}` measures it"
        markup.show(
            f"<p>{markup.inline(text)}, as does {markup.link(notebook, notebook.name)}.</p>"
        )
        return False

    def samples(self, experiment: str, *columns: str) -> pd.DataFrame:
        """The successful rows of every run, with a `run` column. `columns` are there even where
        no cell succeeded."""
        parts = [held.samples.assign(run=run) for run, held in self.runs(experiment).items()]
        rows = pd.concat([pd.DataFrame({"run": [], "status": []}, dtype=str), *parts])
        rows = rows.reindex(columns=list(dict.fromkeys([*rows.columns, *columns])))
        return _evidence.usable(rows)

    def warm(self, experiment: str, *columns: str) -> pd.DataFrame:
        """The same without repeat 0, which pays for compilation and cold caches."""
        return _evidence.warm(self.samples(experiment, *columns))

    def lead(self, experiment: str) -> str:
        """The run that the prose speaks of: the first that holds the experiment, or else ""."""
        return next(iter(self.runs(experiment)), "")

    def machine(self, experiment: str, run: str = "") -> str:
        """The CPU of a run, or of the lead one, in words for a sentence."""
        held = self.runs(experiment)[run or self.lead(experiment)]
        return _evidence.machine_in_words(held.record)

    def origin(self, experiment: str, run: str) -> Origin:
        return _evidence.origin_of(run, self.attempts(experiment)[run])

    def earlier_release(self, experiment: str, run: str) -> str:
        """The release that measured it, such as "0.1", unless that is this one."""
        return _evidence.earlier_release(self.attempts(experiment)[run].record)

    # Showing and storing.

    def say(self, *paragraphs: str) -> None:
        markup.show(*map(markup.paragraph, paragraphs))

    def warn(self, text: str) -> None:
        markup.show(markup.paragraph(text, "warning"))

    def diagram(self, *parts: Mapping[str, str] | str, caption: str) -> None:
        """Rows of boxes, each a dict of names and notes, with a text for each arrow between."""
        drawn = diagram.stacked(*parts)
        markup.show(f"<figure>{drawn}<figcaption>{markup.inline(caption)}</figcaption></figure>")

    def calculator(
        self, decision: Decision, defaults: Mapping[str, float], caption: str, *, of: Sources
    ) -> None:
        """Show a decision as a form, filled in with `defaults`."""
        labelled = captioned(caption, self._origins(of, "modelled"))
        markup.show(calculator.form(decision, defaults, labelled))

    def noise(self, rows: pd.DataFrame, by: Sequence[str]) -> None:
        """Warn if the `seconds` of one run's repeats scatter too much for close verdicts."""
        if text := too_noisy(rows, by):
            self.warn(f"The run `{rows.run.iloc[0]}` was noisy. {text}")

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
        frame = frame.reset_index() if any(frame.index.names) else frame
        path, origins = self._tables / f"{name}.csv", self._origins(of, evidence)
        write_csv(path, _stored.for_csv(frame, origins))
        html = markup.table(
            frame, f"{captioned(caption, origins)} {markup.link(path, 'CSV')}", formats
        )
        title = fold if isinstance(fold, str) else name.replace("_", " ")
        markup.show(markup.folded(f"Table: {title}", html) if fold else html)

    def figure(
        self,
        name: str,
        caption: str,
        *,
        alt: str,
        of: Sources = None,
        evidence: str | None = None,
        lead: bool = False,
    ) -> None:
        """Show and store the current figure. The lead one stands for the report in the index."""
        drawn, origins = images.of_current_figure(), self._origins(of, evidence)
        (self._figures / f"{name}.png").write_bytes(drawn.wide)
        if lead:
            (self._figures / "lead.png").write_bytes(drawn.wide)
            (self._figures / "lead-narrow.png").write_bytes(drawn.narrow)
            self._lead = {"alt": alt, "caption": caption, "origin": "; ".join(map(str, origins))}
        markup.show(markup.figure(drawn, alt, captioned(caption, origins)))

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
        """Record a headline number for findings.csv and the index. `run` defaults to the first."""
        estimate = value if isinstance(value, Estimate) else Estimate(value)
        origins = [each for each in self._origins(of, evidence) if run in ("", each.run)]
        if not origins:
            raise InputError(f"The finding {name!r} is from no run. Check its `of` and `run`.")
        ends = [float(f"{end:.6g}") for end in estimate]
        self._findings[name, origins[0].run] = [self._name, name, *ends, unit, *origins[0]]

    def failures(self, *experiments: str) -> None:
        """Show every cell that failed or was skipped, and every retry."""
        failed, retried, origins, set_aside = [], [], [], False
        for experiment in experiments:
            for run, held in self.attempts(experiment).items():
                where = {"run": run, "experiment": experiment}
                failed += [where | row for row in _evidence.failed_cells(held).to_dict("records")]
                retried += [where | row for row in held.record.retries]
                origins.append(_evidence.origin_of(run, held))
                name = f"{self._study.name}-{experiment}"
                if warning := _evidence.later_failure(self._folders[run], name):
                    self.warn(warning)
                    set_aside = True
        if failed:
            caption = f"""Cells without a usable result. `{typed("snakemake retry")}` redoes the
                build's own."""
            self.table("failed", pd.DataFrame(failed), caption, of=origins)
        elif origins and not set_aside:
            self.say("No measurement failed or was skipped in any run.")
        if retried:
            caption = "Cells that were retried, with their old and new status."
            self.table("retried", pd.DataFrame(retried), caption, of=origins)

    def verdicts(self, *names: str) -> None:
        """Show these claims here, in the section that says why. The ledger links to them."""
        markup.show(claim_lists.in_place(self.claims.anchored(*names)))

    def ledger(self) -> None:
        """Show every published claim, the contradicted ones first."""

        def why(claim: Any) -> str:
            return f'<a href="#{quote(claim.anchor)}">See why</a>' if claim.anchor else ""

        every = self.claims.frame()
        tally = captioned(claim_lists.tally(every), self._origins("published", None))
        markup.show(f"<p>{tally}</p>", claim_lists.by_verdict(every, why))

    def answer(self, *paragraphs: str, sure: str = "", source: str = "") -> None:
        """The last call: it stores the claims and findings, and the page puts it first.

        `sure` says how far to trust it. `source` says, for the index, what its headline rests on.
        """
        shown = {experiment: self.runs(experiment) for experiment in self._read}
        summary = {
            "answer": [" ".join(text.split()) for text in paragraphs if text],
            "sure": " ".join(sure.split()),
            "source": " ".join(source.split()),
            "warnings": self._lost(),
            "origin": " ".join([*self._audit(), *answers.runs_told(shown)]),
            "figure": self._lead,
        }
        findings = pd.DataFrame(self._findings.values(), columns=FINDINGS)
        write_csv(self._tables / "findings.csv", findings)
        write_csv(self._tables / "claims.csv", self.claims.frame())
        write_text(self._tables / "summary.json", json.dumps(summary, indent=1) + "\n")
        markup.show(answers.whole(summary))

    def _lost(self) -> list[str]:
        return [
            f"Every cell of `{experiment}` failed in run {run}, so this answer does not use it."
            for experiment, attempts in self._read.items()
            for run in attempts
            if run not in self.runs(experiment)
        ]

    def _audit(self) -> list[str]:
        if not self.published:
            return []
        sources = published.catalogue(published.folder(self._study.name)).sources.values()
        credit = markup.listed(dict.fromkeys(source.credit for source in sources))
        quoted, every = f"Quoted: {self._hardware}, from {credit}.", self.claims.frame()
        return [quoted, claim_lists.tally(every)] if len(every) else [quoted]

    def _origins(self, of: Sources, evidence: str | None) -> list[Origin]:
        if of is None:
            of = "published" if self.published else list(self._read)
        found = []
        for source in [of] if isinstance(of, str | Origin) else of:
            if isinstance(source, Origin):
                found.append(source)
            elif source == "published":
                found.append(Origin(evidence or "quoted", self._hardware))
            else:
                runs = self.runs(source).items()
                found += [_evidence.origin_of(run, held, evidence) for run, held in runs]
        return list(dict.fromkeys(found))

"""What a run of the talk's method on another card says about each published claim.

A claim is judged only at the talk's own sizes. One that those sizes leave open is "cannot tell",
and one for which none of them was tried stays "not run".
"""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from breakeven.data.run_folders import Measurement
from breakeven.report.claims import Ledger
from breakeven.stats import Estimate, mean, speedup, verdict

# These count the rows of the authors' files, or state their settings and their bookkeeping.
OF_THEIR_RECORDS = (
    "baseline-rows",
    "baseline-failed",
    "decomposition-rows",
    "decomposition-raw",
    "stages-reconcile",
    "map-batch",
    "rerun-timeout",
    "rerun-cpu",
    "checks-accepted",
)
SHAPE = ["n", "p", "resamples"]
HOST, DEVICE = "study, numpy", "study, jax"
BAND = 0.25  # a gain or a share agrees if it is within this fraction of the published one
PVALUE_TOLERANCE = 1e-6  # the talk's, for a GPU


def agreed(possible: Iterable[float], published: float) -> bool | None:
    """Whether the published value is the only one still possible, or None if it is one of them."""
    values = set(possible)
    if published not in values:
        return False
    return True if len(values) == 1 else None


def may_be_largest(estimates: Mapping[Any, Estimate]) -> list[Any]:
    """All but those whose whole interval lies below another's."""
    return [
        key
        for key, its in estimates.items()
        if not any(its.high < other.low for other in estimates.values())
    ]


class Rerun:
    """`cells` has the published gain and ours, at each published size at which both sides ran."""

    def __init__(self, held: Measurement, published: Mapping[str, pd.DataFrame]) -> None:
        self._where = f"Measured on another card and host: {held.record.hardware()}."
        self._published = published
        wanted = {*held.samples, "path", "repeat", "seconds", "survey_s", "kernel_s", "batch"}
        self._rows = held.samples.reindex(columns=sorted(wanted))

        warm = self._rows.query("status == 'ok' and repeat > 0")
        outside_s = warm.survey_s.where(warm.path == DEVICE, 0)  # of the talk's clock
        self._warm = warm.assign(seconds=warm.seconds - outside_s)

        grid = published["grid"].set_index(SHAPE).sort_index()
        self._ran, self._too_large = grid[grid.status == "ok"], grid[grid.status != "ok"]
        self._gains: dict[Any, Estimate] = {}
        for shape, rows in self._warm.query("part == 'grid'").groupby(SHAPE):
            rounds = rows.pivot(index="repeat", columns="path", values="seconds")
            rounds = rounds.reindex(columns=[HOST, DEVICE]).dropna()
            if shape in self._ran.index and len(rounds):
                self._gains[shape] = speedup(rounds[HOST], rounds[DEVICE])
        self.cells = self._ran.loc[self._ran.index.isin(list(self._gains)), ["speedup"]]
        self.cells["gain"] = [self._gains[shape] for shape in self.cells.index]

    def answer(self, claims: Ledger) -> None:
        if self._gains:
            self._break_even(claims)
            self._best_gain(claims)
        self._decomposition(claims)
        self._best_batch(claims)
        self._memory(claims)
        self._checks(claims)

    def _record(self, claims: Ledger, claim: str, possible: Iterable[float], note: str) -> None:
        claims.replicate(claim, agreed(possible, claims.published(claim)), f"{note} {self._where}")

    def _within_band(self, claims: Ledger, claim: str, found: Estimate, note: str) -> None:
        published = claims.published(claim)
        least, most = (1 - BAND) * published, (1 + BAND) * published
        claims.replicate_within(claim, found, least, most, f"{note} {self._where}")

    def _break_even(self, claims: Ledger) -> None:
        """In the talk's order, any size up to the first clear win may be the first win, unless
        the card clearly lost there."""
        possible, note = [], "The card clearly won at no size that was timed."
        for shape in self._ran.index:
            outcome = verdict(self._gains[shape]) if shape in self._gains else "cannot tell"
            if outcome != "does not pay":
                possible.append(shape)
            if outcome == "pays":
                note = f"The card first clearly won {_at(shape)}."
                break
        else:
            possible.append((0, 0, 0))  # it may win nowhere
        self._record(claims, "break-even-p", [p for _, p, _ in possible], note)
        self._record(claims, "break-even-r", [r for _, _, r in possible], note)

    def _best_gain(self, claims: Ledger) -> None:
        """A size that was not timed may have the largest gain too."""
        untimed = [shape for shape in self._ran.index if shape not in self._gains]
        possible = [*may_be_largest(self._gains), *untimed]
        ours = max(self._gains, key=lambda shape: self._gains[shape].value)
        note = (
            f"At {len(self._gains)} of the {len(self._ran)} sizes, the largest gain was "
            f"{self._gains[ours]:.2f}, {_at(ours)}."
        )
        self._record(claims, "best-p", [p for _, p, _ in possible], note)
        self._record(claims, "best-r", [r for _, _, r in possible], note)
        if (theirs := self._ran.speedup.idxmax()) in self._gains:
            note = f"That is {_at(theirs)}, where the A100 gained most."
            self._within_band(claims, "best-speedup", self._gains[theirs], note)

    def _decomposition(self, claims: Ledger) -> None:
        stages = self._published["stages"].query("suite == 'main'")
        small, large = stages.set_index(SHAPE).sort_index().index
        on_device = self._warm.query("part == 'grid' and path == @DEVICE").set_index(SHAPE)
        for claim, shape in {"product-share-small": small, "product-share-large": large}.items():
            if len(rows := on_device[on_device.index.isin([shape])]):
                share = mean(rows.kernel_s / rows.seconds)
                self._within_band(claims, claim, share, "Our product is in true float32.")
        if small in self._gains and large in self._gains:
            outcomes = [verdict(self._gains[shape]) for shape in (small, large)]
            least, unsure = outcomes.count("does not pay"), outcomes.count("cannot tell")
            note = f"The host clearly won at {least} of those 2 sizes."
            self._record(claims, "decomposition-cpu-wins", range(least, least + unsure + 1), note)

    def _best_batch(self, claims: Ledger) -> None:
        theirs = self._published["batches"]
        rows = self._warm.query("part == 'batches'").dropna(subset="batch")
        if len(rows) and len(rows := rows.merge(theirs[[*SHAPE, "batch"]])):
            rates = {size: mean(1 / its.seconds) for size, its in rows.groupby("batch")}
            untimed = set(theirs.batch) - set(rates)
            fastest = max(rates, key=lambda size: rates[size].value)
            note = f"Of {len(rates)} batch sizes, {fastest:,.0f} was the fastest on average."
            self._record(claims, "best-batch", [*may_be_largest(rates), *untimed], note)

    def _memory(self, claims: Ledger) -> None:
        """A row that names no path is the host's failure, and says nothing of the card."""
        rows = self._rows.query("path == @DEVICE and part in ['grid', 'fit']").set_index(SHAPE)
        theirs = set(self._too_large.index)
        failed = set(rows.index[rows.status == "out_of_memory"]) & {*theirs, *self._ran.index}
        fitted = set(rows.index[rows.status == "ok"]) - failed
        if not (tried := theirs & (failed | fitted)):
            return
        note = (
            f"The card ran out of memory at {len(failed & theirs)} of the {len(tried)} sizes that "
            f"we tried of the A100's {len(theirs)}, and at {len(failed - theirs)} others."
        )
        holds: bool | None = failed == theirs
        if tried < theirs and failed == tried:
            holds = None
        for claim in ("out-of-memory", "out-of-memory-p"):
            claims.replicate(claim, holds, f"{note} {self._where}")

    def _checks(self, claims: Ledger) -> None:
        on_device = self._rows.query("path == @DEVICE and status in ['ok', 'wrong_answer']")
        if len(timed := on_device.query("part != 'check'")):
            wrong = (timed.status == "wrong_answer").sum()
            note = f"{wrong} of the card's {len(timed)} timed results failed a recount in float64."
            self._record(claims, "checks-failed", [wrong], note)
        if len(checked := on_device.query("part == 'check'")):
            gap = checked.pvalue_gap.max()
            note = (
                f"At the size of the talk's check, and in true float32, the p-values were at most "
                f"{gap:.2g} apart, where it allows {PVALUE_TOLERANCE:g}. {self._where}"
            )
            claims.replicate("checks-tolerance", gap <= PVALUE_TOLERANCE, note)


def _at(shape: tuple[int, int, int]) -> str:
    _, p, resamples = shape
    return f"at {p:,.0f} features and {resamples:,.0f} permutations"

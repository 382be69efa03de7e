"""The claims ledger: a verdict for each published claim, computed from its recomputed value."""

import math
from decimal import Decimal
from typing import Any

import pandas as pd

from breakeven.stats import Estimate
from helpers.errors import InputError, suggest

COLUMNS = [
    "study",
    "id",
    "claim",
    "published",
    "recomputed",
    "tolerance",
    "verdict",
    "replication",
    "note",
    "relation",
    "replication_note",
    "anchor",  # where the report's page shows why, if it does
]
VERDICTS = ["contradicted", "reproduced", "re-read", "unverifiable"]


def rounding(published: str) -> float:
    """Half a unit in the last place that was printed."""
    return 0.5 * 10.0 ** int(Decimal(published).as_tuple().exponent)


def verdict(relation: str, published: float, recomputed: float, tolerance: float) -> str:
    if math.isnan(recomputed):
        return "unverifiable"
    slack = tolerance + 1e-12 * abs(published)  # so that a value on the edge is not lost to binary
    holds = {
        "equals": abs(recomputed - published) <= slack,
        "above": recomputed > published,
        "below": recomputed < published,
        "at least": recomputed >= published - slack,
        "at most": recomputed <= published + slack,
    }[relation]
    return "reproduced" if holds else "contradicted"


def replication(found: Estimate, least: float, most: float) -> str:
    """Whether the whole interval lies between the bounds, outside them, or neither."""
    if least <= found.low and found.high <= most:
        return "holds"
    return "differs" if found.high < least or found.low > most else "cannot tell"


def as_printed(published: Any) -> str:
    figure = Decimal(published)
    return format(figure, "e" if figure and abs(figure) < 1e-6 else ",f").replace("-", "−")


class Ledger:
    def __init__(self, study: str, claims: pd.DataFrame) -> None:
        self._study, self._claims = study, claims.set_index("id")
        self._recomputed: dict[str, float] = {}
        self._notes: dict[str, str] = {}
        self._only_read: set[str] = set()
        self._anchored: set[str] = set()
        self._replications: dict[str, tuple[str, str]] = {}  # the outcome and its note

    def check(self, claim: str, recomputed: float, note: str = "") -> str:
        """Record what the published figures give for a claim, and return its verdict."""
        self._recomputed[self._known(claim)] = float(recomputed)
        self._notes[claim] = note
        return str(self._row(claim)["verdict"])

    def reread(self, claim: str, found: float, note: str = "") -> str:
        """The same for a figure that is only looked up or counted. Agreeing reproduces nothing."""
        self._only_read.add(self._known(claim))
        return self.check(claim, found, note)

    def replicate(self, claim: str, holds: bool | None, note: str) -> None:
        """Record what our own runs found, where that is exact. None is "cannot tell"."""
        outcome = {True: "holds", False: "differs", None: "cannot tell"}[holds]
        self._replications[self._known(claim)] = (outcome, note)

    def beyond_a_rerun(self, *claims: str) -> None:
        """Mark claims that no run of ours could answer, as of the rows in the authors' files."""
        for claim in claims:
            self._replications[self._known(claim)] = ("not applicable", "")

    def replicate_within(
        self,
        claim: str,
        found: Estimate,
        least: float = -math.inf,
        most: float = math.inf,
        note: str = "",
        run: str = "",
    ) -> str:
        """Record what our own runs found, by whether its interval lies between the bounds."""
        if math.isinf(least) or math.isinf(most):
            asked = f"under {most:.3g}" if math.isinf(least) else f"over {least:.3g}"
        else:
            asked = f"{least:.3g} to {most:.3g}"
        digits = ".0f" if abs(found.value) >= 10 else ".2f"
        outcome = replication(found, least, most)
        whose = f"Our run `{run}`" if run else "Our own run"
        gave = f"{whose} gave {found:{digits}}, where {asked} would count as agreeing."
        self._replications[self._known(claim)] = (outcome, f"{gave} {note}".strip())
        return outcome

    def anchored(self, *claims: str) -> pd.DataFrame:
        """The rows of claims that a section shows, so that the ledger can link to it."""
        self._anchored |= set(map(self._known, claims))
        return pd.DataFrame(map(self._row, claims), columns=COLUMNS)

    def is_untouched(self) -> bool:
        return not self._recomputed

    def published(self, claim: str) -> float:
        return float(self._claims.published[self._known(claim)])

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(map(self._row, self._claims.index), columns=COLUMNS)

    def _known(self, claim: str) -> str:
        if claim not in self._claims.index:
            raise InputError(
                f"data/raw/published/{self._study}/claims.csv, column 'id': no claim {claim!r}. "
                + suggest(claim, self._claims.index)
            )
        return claim

    def _row(self, name: str) -> dict[str, Any]:
        claim, recomputed = self._claims.loc[name], self._recomputed.get(name, math.nan)
        equals = claim.relation == "equals"
        usual = rounding(claim.published) if equals else 0.0  # a bound is taken at its word
        tolerance = usual if math.isnan(claim.tolerance) else claim.tolerance
        outcome = verdict(claim.relation, float(claim.published), recomputed, tolerance)
        why_not = claim.missing or "No recomputation was possible."
        replicated, found = self._replications.get(name, ("not run", ""))
        notes = [claim.note, why_not if math.isnan(recomputed) else "", self._notes.get(name, "")]
        return {
            "study": self._study,
            "id": name,
            "claim": claim.claim.replace("{}", as_printed(claim.published)),
            "published": Decimal(claim.published),
            "recomputed": float(f"{recomputed:.6g}"),
            "tolerance": tolerance,
            "verdict": "re-read"
            if outcome == "reproduced" and name in self._only_read
            else outcome,
            "replication": replicated,
            "note": " ".join(" ".join(notes).split()),
            "relation": claim.relation,
            "replication_note": found,
            "anchor": f"claim-{name}" if name in self._anchored else "",
        }


def for_reading(claims: pd.DataFrame) -> pd.DataFrame:
    """The ledger's rows with their two figures as text."""
    return claims.assign(
        published=claims.published.map(as_printed),
        recomputed=list(map(_beside, claims.published, claims.recomputed)),
    )


def _beside(published: Any, recomputed: float) -> str:
    """To one more place than the published figure, and empty if there is none."""
    if math.isnan(recomputed):
        return ""
    places = max(0, -int(Decimal(published).as_tuple().exponent))
    if recomputed.is_integer() and not places:
        return f"{recomputed:,.0f}"
    return f"{recomputed:,.{max(places + 1, 3 if abs(recomputed) < 1 else 2)}f}"

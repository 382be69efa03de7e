"""The claims ledger: a verdict for each published claim, computed from its recomputed value."""

import math
from decimal import Decimal
from typing import Any

import pandas as pd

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
]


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


class Ledger:
    def __init__(self, study: str, claims: pd.DataFrame) -> None:
        self._study, self._claims = study, claims.set_index("id")
        self._recomputed: dict[str, float] = {}
        self._notes: dict[str, str] = {}
        self._replications: dict[str, tuple[str, str]] = {}  # the outcome and its note

    def check(self, claim: str, recomputed: float, note: str = "") -> str:
        """Record what the published figures give for a claim, and return its verdict."""
        self._recomputed[self._known(claim)] = float(recomputed)
        self._notes[claim] = note
        return str(self._row(claim)["verdict"])

    def replicate(self, claim: str, holds: bool, note: str) -> None:
        """Record what our own runs found."""
        self._replications[self._known(claim)] = ("holds" if holds else "differs", note)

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
        why_not = claim.missing or "No recomputation was possible."
        replication, found = self._replications.get(name, ("not run", ""))
        notes = [claim.note, why_not if math.isnan(recomputed) else "", self._notes.get(name, "")]
        return {
            "study": self._study,
            "id": name,
            "claim": claim.claim if equals else f"{claim.claim}: {claim.relation}",
            "published": Decimal(claim.published),
            "recomputed": float(f"{recomputed:.6g}"),
            "tolerance": tolerance,
            "verdict": verdict(claim.relation, float(claim.published), recomputed, tolerance),
            "replication": replication,
            "note": " ".join(" ".join([*notes, found]).split()),
        }


def for_reading(claims: pd.DataFrame) -> pd.DataFrame:
    """The ledger's rows with each recomputed value to one more place than the published one."""

    def shown(published: Any, recomputed: float) -> str:
        places = max(0, -int(Decimal(published).as_tuple().exponent))
        if math.isnan(recomputed):
            return ""
        whole = recomputed.is_integer() and not places
        at_least = 3 if abs(recomputed) < 1 else 2
        digits = 0 if whole else max(places + 1, at_least)
        return f"{recomputed:.{digits}f}".replace("-", "−")

    return claims.assign(
        published=claims.published.map(lambda value: f"{Decimal(value):g}"),
        recomputed=list(map(shown, claims.published, claims.recomputed)),
    )[["claim", "published", "recomputed", "verdict", "replication", "note"]]

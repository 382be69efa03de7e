"""Rows of the claims ledger as a reader sees them: a verdict, a sentence, and the figures."""

from collections.abc import Callable
from html import escape
from typing import Any

import pandas as pd

from breakeven.report import markup
from breakeven.report.claims import VERDICTS, for_reading
from breakeven.words import counted

MEANINGS = {
    "contradicted": "the authors' own figures give something else",
    "reproduced": "worked out again from their figures, and it agrees",
    "re-read": "only looked up or counted in their tables, which proves little",
    "unverifiable": "the figures that it needs are not public",
}


def in_place(rows: pd.DataFrame) -> str:
    """For the section that shows why. Each item is the target of the ledger's link."""
    claims = for_reading(rows).itertuples()
    items = (f'<li id="{escape(row.anchor)}">{_told(row)}</li>' for row in claims)
    return f'<ul class="claims">{"".join(items)}</ul>'


def by_verdict(claims: pd.DataFrame, why: Callable[[Any], str]) -> str:
    """All of them, with only the contradicted ones unfolded. `why` gives a row's link, if any."""
    parts, claims = [], for_reading(claims)
    for verdict in VERDICTS:
        if len(rows := claims[claims.verdict == verdict]):
            items = "".join(f"<li>{_told(row)} {why(row)}</li>" for row in rows.itertuples())
            title = f"{counted(len(rows), 'claim')} {verdict}: {MEANINGS[verdict]}"
            listing = f'<ul class="claims">{items}</ul>'
            parts.append(markup.folded(title, listing, is_open=verdict == "contradicted"))
    return "".join(parts)


def tally(claims: pd.DataFrame) -> str:
    """Only what was worked out again counts towards the headline."""
    counts = claims.verdict.value_counts().reindex(VERDICTS, fill_value=0)
    return (
        f"We tested {counted(counts.reproduced + counts.contradicted, 'published claim')} against "
        f"the authors' own figures: {counts.reproduced} held and {counts.contradicted} did not. "
        f"Another {counts['re-read']} could only be looked up, and {counts.unverifiable} rest on "
        "figures that we do not have."
    )


def _told(row: Any) -> str:
    badges = [_badge(row.verdict, row.verdict.capitalize())]
    if row.replication not in ("not run", "not applicable"):
        badges.append(_badge(row.replication, f"In our own run: {row.replication}"))
    parts = [row.note, _figures(row), row.replication_note]
    notes = markup.inline(" ".join(text for text in parts if not pd.isna(text)))
    check = f"<br><i>Our check:</i> {notes}" if notes else ""
    claim = markup.inline(row.claim)
    return f"{' · '.join(badges)}<br><i>They say:</i> {claim}{check}"


def _badge(outcome: str, text: str) -> str:
    return f'<b class="{escape(outcome.replace(" ", "-"))}">{escape(text)}</b>'


def _figures(row: Any) -> str:
    if not row.recomputed:
        return ""
    claimed = "they have" if row.relation == "equals" else f"it should be {row.relation}"
    return f"We get {row.recomputed} from their figures, where {claimed} {row.published}."

"""Columns with no role, that differ between contenders. Each is asked about if it could change the
winner: as a mark of failures, or as the amount of work that a time is for."""

import re
from collections.abc import Sequence

import numpy as np

from breakeven.readers.timings import headings
from breakeven.readers.timings.columns import FAILURE, NO, YES, is_nothing
from breakeven.readers.timings.records import HEADING, UnsettledError, Way
from breakeven.readers.timings.sheet import Sheet, keys_of
from helpers.errors import listed
from helpers.formats.text import is_missing, is_number

_MOST_ASKED, _SAMPLE = 12, 1000


def question(sheet: Sheet, names: Sequence[str], devices: list[str], of_jobs: list[str]) -> None:
    """Raises if any of these labels could change the winner."""
    if sheet.has_parameters or HEADING in devices:
        return
    jobs = sheet.keys(of_jobs)
    ways = {
        name: its
        for name in names
        if not sheet.labels[name].follows(jobs)
        if (its := _as_failures(sheet, name) or as_work(sheet, name, devices, of_jobs))
    }
    if not ways:
        return
    name, others = next(iter(ways)), tuple(ways)
    counts = tuple(x for x, its in ways.items() if its[0].options == {"failed": (x,)})
    likely = [_any_of(counts)] if name in counts else ways[name]
    harmless = f"every run succeeded and did the same work, whatever its {listed(others, 4)}"
    raise UnsettledError(
        f"{sheet.where}: the contenders differ in {name!r} ({listed(sheet.values(name), 3)}), "
        "which may mark failures or unequal work.",
        [*likely, Way(harmless, {"ignore": others})] if len(ways) <= _MOST_ASKED else [],
    )


def _any_of(names: tuple[str, ...]) -> Way:
    return Way(f"a run with any {' or '.join(names)} has failed", {"failed": names})


def _as_failures(sheet: Sheet, name: str) -> list[Way]:
    held = sheet.of_entries(name).at(sheet.usable).values[:_SAMPLE]
    values = [text for text in held if not is_missing(text)]
    if len(held) < 2:
        return []
    if headings.role_of(name) == "remark":
        marks = [x for x in values if FAILURE & set(re.findall(r"\w+", x.casefold()))][:1]
    elif name in sheet.aside or headings.role_of(name) or headings.meaning_of(name).kind:
        return []
    elif {text.casefold() for text in values} <= YES | NO:
        marks = values[::-1]  # the first row is the baseline's, which seldom fails
    elif headings.counts_failures(name) or (values and is_nothing(values[0])):
        return [_any_of((name,))]
    else:  # as an accuracy of zero does
        marks = list(filter(is_nothing, values))[:1]
    return [
        Way(f"{mark} under {name} marks a failure", {"failed": (f"{name}={mark}",)})
        for mark in marks
    ]


def as_work(sheet: Sheet, name: str, devices: list[str], of_jobs: list[str]) -> list[Way]:
    """If it holds counts, and the time for each one of them has another winner."""
    if sheet.is_rate or name in sheet.aside or headings.meaning_of(name).kind:
        return []
    is_an_id = "".join(headings.words_of(name)[-1:]).casefold() == "id"
    if (
        is_an_id
        or headings.role_of(name) == "resource"
        or not all(map(is_number, sheet.values(name)[:20]))
    ):
        return []
    amounts = np.array(sheet.sizes(name), float)
    if not ((amounts > 0) & (amounts % 1 == 0)).all():
        return []
    usable = sheet.usable
    jobs, contenders = (
        keys_of(map(sheet.of_entries, its), len(usable))[usable] for its in (of_jobs, devices)
    )
    seconds = sheet.entries.mean_s[usable]
    winners = [
        times.groupby([jobs, contenders]).mean().groupby(level=0).idxmin()
        for times in (seconds, seconds / amounts[sheet.of_entries(name).codes[usable]])
    ]
    return [] if winners[0].equals(winners[1]) else [work_way(name)]


def work_way(name: str) -> Way:
    return Way(f"{name} is the amount of work that each time is for", {"work": name})

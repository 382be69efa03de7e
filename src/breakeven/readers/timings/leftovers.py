"""Columns with no role. Each is asked about if it could change the winner: as a mark of failures,
or as the amount of work that a time is for."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from breakeven.readers.timings import headings
from breakeven.readers.timings.cells import size_of
from breakeven.readers.timings.columns import FAILURE, NO, YES, is_nothing
from breakeven.readers.timings.records import HEADING, UnsettledError, Way
from breakeven.readers.timings.sheet import Sheet
from helpers.errors import listed
from helpers.formats.text import is_missing, is_number

_MOST_ASKED, _SAMPLE = 12, 100


def question(sheet: Sheet, names: Sequence[str], devices: list[str], of_jobs: list[str]) -> None:
    """Raises if any of these labels could change the winner."""
    if sheet.has_parameters:
        return
    jobs = sheet.keys(of_jobs)

    def ways_of(name: str) -> list[Way]:
        if HEADING in devices:  # a row's work is the same for all, but a failure may be one's own
            return _as_failures(sheet, name)
        if sheet.labels[name].follows(jobs):
            return []
        return _as_failures(sheet, name) or as_work(sheet, name, devices, of_jobs)

    ways = {name: its for name in names if (its := ways_of(name))}
    if not ways:
        return
    name, others = next(iter(ways)), tuple(ways)
    counts = tuple(x for x, its in ways.items() if its[0].options == {"failed": (x,)})
    likely = [_any_of(counts)] if name in counts else ways[name]
    harmless = f"every run succeeded and did the same work, whatever its {listed(others, 4)}"
    raise UnsettledError(
        f"{sheet.where}: {name!r} ({listed(sheet.values(name), 3)}) may mark failures or "
        "unequal work.",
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
    values = sheet.values(name)
    if is_an_id or headings.role_of(name) == "resource" or not all(map(_is_a_count, values[:20])):
        return []
    amounts = np.array(
        values if "".join(values).isdecimal() and all(values) else sheet.sizes(name), float
    )
    if not (amounts > 0).all():
        return []
    rows, seconds = (sheet.entries[x].to_numpy()[sheet.usable] for x in ("row", "mean_s"))
    jobs, cells = sheet.keys(of_jobs)[rows], sheet.keys([*of_jobs, *devices])[rows]

    def winners(times: NDArray[np.float64]) -> NDArray[np.intp]:
        means = np.bincount(cells, times)[cells] / np.bincount(cells)[cells]
        order = np.lexsort([cells, means, jobs])
        return cells[order][np.unique(jobs[order], return_index=True)[1]]

    for_each = seconds / amounts[sheet.labels[name].codes[rows]]
    return [] if (winners(seconds) == winners(for_each)).all() else [work_way(name)]


def _is_a_count(text: str) -> bool:
    return is_number(text) and (size_of(text) or 0.5) % 1 == 0


def work_way(name: str) -> Way:
    return Way(f"{name} is the amount of work that each time is for", {"work": name})

"""Which columns of a plain table hold the measure, and whether it is a time or a rate."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from breakeven.readers.timings import cells, headings
from breakeven.readers.timings.columns import Columns
from breakeven.readers.timings.records import Choices, UnsettledError, Way
from helpers.errors import InputError, listed, option
from helpers.formats.text import matches, number_in

_MOST_OFFERED = 8  # columns that hints are made of
# Before `_s`, these sound like things that are counted. Their hint as a rate comes first.
_COUNTED = re.compile(r"(?i).*s|tok|img|req|it|op|[kmgt]i?b|.*flop|t")


class Measure(NamedTuple):
    parts: list[list[int]]  # each contender's columns, which add up; in a long table there is one
    is_rate: bool
    doubt: UnsettledError | None = None  # to raise if the rows turn out to hold contenders too

    @property
    def columns(self) -> list[int]:
        return [at for its in self.parts for at in its]


def chosen(columns: Columns, choices: Choices) -> Measure:
    if choices.time or choices.rate:
        return _as_named(columns, choices)
    free = _free(columns, choices)
    times, rates, either = (_of_kind(columns, free, x) for x in ("time", "rate", "time or rate"))
    if not (times or rates or either):
        return _without_telling_headings(columns, free, choices)
    found = times + rates + either
    if len(found) == 1 and not either:
        return Measure([found], bool(rates))
    counts = [at for at in either if _COUNTED.fullmatch(columns.meaning(at).item)]
    spans = [at for at in either if at not in counts]
    ways = [
        *_ways(columns, sorted(times + spans), is_rate=False),
        *_ways(columns, sorted(rates + counts), is_rate=True),
    ]
    if not (times or rates):  # the less likely reading
        ways += [*_ways(columns, counts, is_rate=False), *_ways(columns, spans, is_rate=True)]
    titles = listed((repr(columns.header[at]) for at in found), 4)
    place = columns.table.header_place()
    if len(found) == 1:
        raise UnsettledError(f"{place}: {titles} may be a time or a rate.", ways)
    problem = f"{place}: the measure may be any of {titles}."
    if len({columns.meaning(at).item for at in spans}) == len(found) == 2:
        times, either = spans, []  # as rates, `old_s` and `new_s` would count different things
    kinds = [(its, is_rate) for its, is_rate in ((times, False), (rates, True)) if its]
    if either or not all(len(its) == 1 or _are_alike(columns, its) for its, _ in kinds):
        raise UnsettledError(problem, ways)
    if len(kinds) == 2:
        # Such as hour/ns, which is the rate's inverse and no run's time.
        if all("/" in columns.header[at] for at in times):
            kinds.reverse()
        raise UnsettledError(problem, [_each(columns, *kind) for kind in kinds], may_agree=True)
    doubt = None if _name_no_quantity(columns, found) else UnsettledError(problem, ways)
    return Measure([[at] for at in found], bool(rates), doubt)


def titles_of(columns: Columns, measure: Measure) -> list[str]:
    return ["+".join(columns.header[at] for at in its) for its in measure.parts]


def names_of(columns: Columns, measure: Measure) -> list[str]:
    """What each of a wide table's headings names."""
    names = ["+".join(columns.meaning(at).name for at in its) for its in measure.parts]
    return names if all(names) and len(set(names)) == len(names) else titles_of(columns, measure)


def are_runs(names: Sequence[str]) -> bool:
    return all(map(headings.is_numbered_run, names))


def are_sizes(names: Sequence[str]) -> bool:
    return all(cells.size_of(name) is not None for name in names)


def _as_named(columns: Columns, choices: Choices) -> Measure:
    table, is_rate = columns.table, bool(choices.rate)
    if choices.time and is_rate:
        raise InputError(f"{option('time')} and {option('rate')} do not go together. Keep one.")
    where = {title: at for at, title in enumerate(columns.header)}
    is_doubled = len(where) < len(columns.header)

    def parts(name: str) -> list[int]:
        if name in where and not is_doubled:
            return [where[name]]
        is_a_sum = "+" in name and not is_rate and not matches(name, columns.header)
        return [table.find(part.strip()) for part in (name.split("+") if is_a_sum else [name])]

    measure = Measure([parts(name) for name in dict.fromkeys(choices.time + choices.rate)], is_rate)
    for at in measure.columns:
        if (kind := columns.meaning(at).kind) == ("time" if is_rate else "rate"):
            raise wrong_way_up(f"{table.place(-1, at)}: this is", kind, columns.header[at])
    return measure


def wrong_way_up(subject: str, kind: str, title: str) -> InputError:
    """For a time that was given as a rate, or a rate as a time. `kind` is what it really is."""
    given = "time" if kind == "rate" else "rate"
    return InputError(
        f"{subject} a {kind}, and as a {given} it would give the opposite answer. Give "
        f"{option(kind, title)} in its place."
    )


def _free(columns: Columns, choices: Choices) -> list[int]:
    """The columns of numbers that have no other role."""
    named = {at for name in choices.labels for at in matches(name, columns.header)}
    marks = (at for name in choices.failure_columns for at in matches(name, columns.header))
    named -= {at for at in marks if columns.meaning(at).kind}
    free = {
        at
        for at in columns.numeric
        if at not in named and at not in columns.failures
        if headings.is_processor(columns.header[at]) or not headings.role_of(columns.header[at])
        if columns.meaning(at).kind not in ("deviation", "hourly price", "money")
        if not headings.counts_failures(columns.header[at])
    }
    varying = {at for at, label in enumerate(columns.labels) if len(label.values) > 1}
    if not (varying & free and varying - free):
        return sorted(free)
    # One that never changes, such as a test's duration, is a setting, unless the table is wide.
    wide = {at for at in free if _may_name_a_contender(columns, at)}
    return sorted((varying & free) | (wide if len(wide) > 1 else set()))


def _may_name_a_contender(columns: Columns, at: int) -> bool:
    meaning = columns.meaning(at)
    return bool(meaning.name and meaning.kind) or _name_no_quantity(columns, [at])


def _of_kind(columns: Columns, free: list[int], kind: str) -> list[int]:
    """A minimum, a median and their like give way to a mean, and that to the runs themselves."""
    found = [at for at in free if columns.meaning(at).kind == kind]
    if len(runs := [at for at in found if are_runs([columns.meaning(at).name])]) > 1:
        return runs
    return [at for at in found if not columns.meaning(at).is_statistic] or found


def _name_no_quantity(columns: Columns, found: list[int]) -> bool:
    names = [columns.meaning(at).name for at in found]
    return all(map(headings.is_processor, names)) or are_runs(names) or are_sizes(names)


def _first_word(columns: Columns, at: int) -> str:
    return "".join(headings.words_of(columns.meaning(at).name)[:1])


def _has_a_processor(columns: Columns, found: list[int]) -> bool:
    return any(headings.is_processor(columns.meaning(at).name) for at in found)


def _are_alike(columns: Columns, found: list[int]) -> bool:
    """Whether they are one measure of several things. Three names or more may as well be the
    phases of a run, and so may two that start alike."""
    firsts = [_first_word(columns, at) for at in found]
    is_a_pair = len(found) == 2 and all(firsts) and firsts[0] != firsts[1]
    has_total = "total" in firsts
    return (is_a_pair and not has_total) or _name_no_quantity(columns, found)


def _without_telling_headings(columns: Columns, free: list[int], choices: Choices) -> Measure:
    """As in `device, value, unit`, or in `n, cpu, gpu` with the unit given."""
    free = [at for at in free if not columns.meaning(at).is_statistic] or free
    bare = [at for at in free if _name_no_quantity(columns, [at])]
    if (unit_column := columns.unit_column) is not None and len(bare or free) == max(1, len(bare)):
        units = map(cells.unit_of, columns.labels[unit_column].values)
        return Measure([[at] for at in bare or free], any(map(headings.item_of, units)))
    if len(bare) > 1 and bare == free and choices.unit and _name_no_quantity(columns, bare):
        return Measure([[at] for at in bare], is_rate=False)
    if len({headings.meaning_of(x).kind for x in columns.labels[0].values[:50]} - {""}) > 1:
        raise InputError(
            f"{columns.table.name}: its rows are named like measures. Turn it round, so that each "
            "measure has a column and each contender a row."
        )
    offered = bare if len(bare) > 1 else [at for at in free if not columns.labels[at].counts_up()]
    ways = [way for x in (False, True) for way in _ways(columns, offered, x)]
    raise UnsettledError(
        f"{columns.table.header_place()}: no heading says that it holds a time or a rate.",
        sorted(ways, key=lambda way: -len(next(iter(way.options.values())))),
    )


def _each(columns: Columns, found: Sequence[int], is_rate: bool) -> Way:
    titles = tuple(columns.header[at] for at in found)
    kind, better = ("rate", "higher") if is_rate else ("time", "lower")
    if len(titles) == 1:
        return Way(f"{titles[0]} is the {kind} to compare ({better} is better)", {kind: titles})
    return Way(
        f"each of {listed(titles, 4)} is a whole run's {kind} ({better} is better)", {kind: titles}
    )


def _ways(columns: Columns, found: list[int], is_rate: bool) -> Iterator[Way]:
    """Of reading these columns. None takes a part of a run for the whole."""
    if len(found) > 1 and _name_no_quantity(columns, found):
        yield _each(columns, found, is_rate)
        return
    if len(found) > _MOST_OFFERED:
        return
    found = found if is_rate else _without_parts(columns, found)
    are_named = len({columns.meaning(at).name for at in found} - {""}) == len(found)
    if len(found) > 1 and are_named and not _rows_name_contenders(columns):
        yield from () if is_rate else _sums(columns, found)
        yield _each(columns, found, is_rate)
        firsts = {_first_word(columns, at) for at in found}
        if sum(map(headings.is_processor, firsts)) > 1:  # the contenders are in the headings
            return
    for at in sorted(found, key=lambda at: len(columns.meaning(at).name)):
        yield _each(columns, [at], is_rate)


def _rows_name_contenders(columns: Columns) -> bool:
    return any(
        headings.role_of(title) == "device" and len(label.values) > 1
        for title, label in zip(columns.header, columns.labels, strict=True)
    )


def _without_parts(columns: Columns, found: list[int]) -> list[int]:
    """Parts add up to another column, stand below a total, or lengthen a name: gpu, gpu_copy."""
    head = columns.table.grid[:50]
    numbers = {
        at: np.array([number_in(x.replace(",", "."), ".") or np.nan for x in head[:, at]])
        for at in found
    }
    names = {at: set(headings.words_of(columns.meaning(at).name.casefold())) for at in found}
    parts: set[int] = set()
    has_processor = _has_a_processor(columns, found)
    for whole in found:
        others = [at for at in found if at != whole]
        below = [at for at in others if not (numbers[at] > numbers[whole]).any()]
        if stem := names[whole] - {"total"}:
            parts |= {at for at in below if stem < names[at] - {"total"}}
        elif names[whole]:
            parts |= {at for at in below if not any(map(headings.is_processor, names[at]))}
        is_a_phase = has_processor and names[whole] and not any(map(_is_a_whole, names[whole]))
        for count in () if is_a_phase or len(head) < 2 else range(2, len(others) + 1):
            for some in combinations(others, count):
                if np.allclose(sum(numbers[at] for at in some), numbers[whole], 0.01, 0):
                    parts |= set(some)
    return [at for at in found if at not in parts]


def _is_a_whole(word: str) -> bool:
    return word == "total" or headings.is_processor(word)


def _sums(columns: Columns, found: list[int]) -> Iterator[Way]:
    """Where the names suggest phases: several start alike, or a processor stands beside others."""
    groups: dict[str, list[str]] = {}
    has_processor = _has_a_processor(columns, found)
    for at in found:
        first = _first_word(columns, at)
        key = first if headings.is_processor(first) or not has_processor else ""
        groups.setdefault(key, []).append(columns.header[at])
    if 1 < len(groups) < len(found):
        parts = "; ".join(listed(its) for its in groups.values() if len(its) > 1)
        yield Way(f"{parts} are parts of one run", {"time": tuple(map("+".join, groups.values()))})

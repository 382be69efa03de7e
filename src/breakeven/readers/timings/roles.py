"""Which labels name the contenders, which is the size, and which keep cases apart.

Rows count as repeats only if they agree in every label that could have been set.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from breakeven.readers.timings import cells, headings, leftovers, ways
from breakeven.readers.timings.records import (
    FILE,
    HEADING,
    Choices,
    UnfitRolesError,
    UnsettledError,
    Way,
)
from breakeven.readers.timings.sheet import Sheet
from helpers.errors import InputError, listed, option
from helpers.formats.text import CURRENCY_SIGNS, fold, is_missing, is_number

_LAST_NUMBER = re.compile(r"(.*?)(?<![^\W_])(?<!\d\.)(\d+(?:\.\d+)?[kKMG]?)(?![^\W_])(\D*)")
_FRACTION = re.compile(r"[.,](\d{1,2}|\d{4,})\b|\b0[.,]\d")  # 1,000 is none
_BYTES = re.compile(r"[\d.]+ [KMGT]?i?B")
_SAMPLE = 20
_MOST_NAMES = 100_000  # every contender at every size


@dataclass
class Roles:
    devices: list[str] = field(default_factory=list)
    size: str | None = None
    cases: list[str] = field(default_factory=list)
    summed: list[str] = field(default_factory=list)
    pooled: list[str] = field(default_factory=list)
    settled: list[str] = field(default_factory=list)  # by an option that needs nothing of us here
    unused: list[str] = field(default_factory=list)
    sizes: list[float | None] = field(default_factory=list)  # of each value of the label `size`

    @property
    def of_jobs(self) -> list[str]:
        return [*self.cases, *([self.size] if self.size else [])]

    @property
    def taken(self) -> list[str]:
        return [*self.devices, *self.of_jobs, *self.summed, *self.pooled, *self.settled]


def assigned(sheet: Sheet, choices: Choices) -> Roles:
    """It may respell the sheet's labels, so that one size or one name has one value."""
    return Assigner(sheet, by_options(sheet, choices)).finished()


def by_options(sheet: Sheet, choices: Choices) -> Roles:
    single = choices.work, choices.price_column
    roles = Roles(
        devices=_found(sheet, (choices.count,) if choices.count else choices.device),
        size=choices.size and sheet.find(choices.size),
        cases=_found(sheet, choices.case),
        summed=_found(sheet, choices.sum),
        pooled=_found(sheet, choices.pool),
        settled=_found(sheet, (*choices.ignore, *choices.failure_columns, *filter(None, single))),
    )
    if len(set(roles.taken)) < len(roles.taken):
        twice = max(roles.taken, key=roles.taken.count)
        raise InputError(f"{sheet.where}: the options give {twice!r} two roles. Keep one.")
    return roles


def _found(sheet: Sheet, names: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(map(sheet.find, names)))


class Assigner:
    """Finds the roles that no option gave."""

    def __init__(self, sheet: Sheet, roles: Roles) -> None:
        self.sheet, self.roles = sheet, roles
        self._size_is_given = self._device_is_a_guess = False

    def finished(self) -> Roles:
        sheet, roles = self.sheet, self.roles
        if not sheet.has_parameters:
            self._merge_spellings()
        if sheet.is_wide and HEADING not in roles.taken:
            self._place_the_headings()
        self._size_is_given = bool(roles.size)
        roles.size = roles.size or self._size_by_heading() or self._size_from_names()
        if roles.size:
            self._read_the_sizes(roles.size)
        roles.devices = roles.devices or [self._device()]
        if roles.size and not self._is_shared(roles.size):
            self._doubt_the_size()
        self._keep_apart()
        left = [name for name in sheet.labels if name not in (*roles.taken, FILE)]
        leftovers.question(sheet, left, roles.devices, [*roles.of_jobs, *roles.summed])
        roles.cases.sort(key=lambda name: name != "benchmark")
        roles.unused = [name for name in self._free() if not self._is_a_name(name)]
        return roles

    @cached_property
    def _text(self) -> set[str]:
        """The labels that hold words."""
        return {
            name
            for name, label in self.sheet.labels.items()
            if not all(map(_may_be_a_number, label.values[:_SAMPLE]))
        }

    def _free(self) -> list[str]:
        """The labels that vary, and have no role yet."""
        taken = {*self.roles.taken, *self.sheet.aside}
        return [x for x, its in self.sheet.labels.items() if x not in taken and len(its.values) > 1]

    def _is_a_name(self, name: str) -> bool:
        """Whether it only names the contenders again."""
        keys, label = self.sheet.keys(self.roles.devices), self.sheet.labels[name]
        return (name == FILE or name in self._text) and label.follows(keys)

    def _merge_spellings(self) -> None:
        """In a table, `GPU` and `gpu` are one. In a command, case matters."""
        for name in self._text - self.sheet.aside - {FILE}:
            first: dict[str, str] = {}
            if len((label := self.sheet.labels[name]).values) <= _MOST_NAMES:
                spelt = (first.setdefault(fold(value), value) for value in label.values)
                self.sheet.labels[name] = label.renamed(spelt)

    def _place_the_headings(self) -> None:
        if self.sheet.sources[0].heading_role == "size" and not self.roles.size:
            self.roles.size = HEADING
        elif not self.roles.devices and FILE not in self._free():
            self.roles.devices = [HEADING]

    def _distinct(self, names: list[str]) -> list[str]:
        """Without those that part the rows just as an earlier one does."""
        seen = {self.sheet.labels[name].codes.tobytes(): name for name in reversed(names)}
        return sorted(seen.values(), key=names.index)

    def _size_by_heading(self) -> str | None:
        taken = {*self.roles.taken, *self.sheet.aside}
        named = [x for x in self.sheet.labels if x not in taken and headings.role_of(x) == "size"]
        varying = self._distinct([name for name in named if len(self.sheet.values(name)) > 1])
        if len(varying) > 1 and not self.sheet.has_parameters:
            problem = f"{self.sheet.where}: the size may be any of {listed(map(repr, varying))}."
            raise UnsettledError(problem, ways.of_size(varying))
        return next(iter(varying or named), None)

    def _size_from_names(self) -> str | None:
        """Names such as `cpu 100` and `gpu 100` hold one, if all have the same sizes."""
        names = [name for name in self._free() if name != FILE and name in self._text]
        if len(names) != 1 or "size" in self.sheet.labels:
            return None
        label = self.sheet.labels[names[0]]
        parts = [_LAST_NUMBER.fullmatch(value[:500]) for value in label.values[:_MOST_NAMES]]
        stems = [f"{part[1].rstrip()}{part[3]}".strip(" _-/*=:[]()") for part in parts if part]
        sizes = [part[2] for part in parts if part]
        is_a_grid = len(set(stems)) * len(set(sizes)) == len(sizes) == len(label.values)
        is_shared = len(set(stems)) > 1 or FILE in self._free()
        if not (is_a_grid and is_shared and len(set(sizes)) > 1):
            return None
        self.sheet.labels[names[0]] = label.renamed(stems)
        self.sheet.labels["size"] = label.renamed(sizes)
        return "size"

    def _read_the_sizes(self, name: str) -> None:
        """A column of words gives cases. So does a parameter that some benchmarks lack."""
        sheet = self.sheet
        sizes = sheet.sizes(name)
        if None not in sizes:
            if name != HEADING:
                sheet.labels[name] = sheet.labels[name].renamed(map(repr, sizes))
            self.roles.sizes = sizes if name == HEADING else list(dict.fromkeys(sizes))
            return
        if name != HEADING and not sheet.has_parameters:
            is_unread = np.array([size is None for size in sizes])[sheet.labels[name].codes]
            if 2 * is_unread.sum() < len(sheet):
                value = sheet.values(name)[sizes.index(None)]
                raise InputError(
                    f"{sheet.place(int(is_unread.argmax()))}, column {name!r}: {value!r} is not a "
                    "size. Write a number such as 1000, 1e6 or 64k."
                )
        self.roles.size = None
        self.roles.cases.append(name)

    def _device(self) -> str:
        """The one label whose heading says so, or else the files, or else the only one that can."""
        sheet, free = self.sheet, self._free()
        jobs = sheet.keys(self.roles.of_jobs)
        able = [x for x in free if not (sheet.labels[x].follows(jobs) or self._is_measured(x))]
        able = [name for name in able if headings.role_of(name) != "id"]
        if FILE in free and FILE not in able and not any(map(headings.role_of, able)):
            self._doubt_the_size()
        if not all(self._names_cases(name) or self._is_measured(name) for name in free):
            able = [name for name in able if not self._names_cases(name)]
        headed = [name for name in able if headings.role_of(name) == "device"]
        likely = [x for x in able if x in self._text or headings.role_of(x) == "resource"]
        files = [FILE] if FILE in able else []
        found = self._distinct(headed or files or likely or (able if sheet.has_parameters else []))
        if len(found) == 1:
            self._device_is_a_guess = not (headed or files)
            return found[0]
        self._doubt_the_measure()
        if not found and self.roles.size and self._text.intersection(free):
            self._doubt_the_size()
        leading = sheet.sources[0].leading  # any other column of numbers is more likely a result
        if able:
            offered = found or self._distinct([name for name in able if name in leading])
            raise UnsettledError(
                f"{sheet.where}: nothing says what names the contenders.",
                ways.of_device(sheet, offered),
            )
        size = self.roles.size if fold(self.roles.size or "") not in ("n", "size") else None
        other = f" If {size!r} names them, give {option('device', size)}." if size else ""
        raise UnfitRolesError(
            f"{sheet.where}: nothing to compare, since no job was timed on two contenders. Give a "
            f"second file, or a {sheet.noun} that names two or more.{other}"
        )

    def _names_cases(self, name: str) -> bool:
        if self.sheet.has_parameters:
            return name in self.sheet.sources[0].cases
        return headings.role_of(name) == "case"

    def _is_measured(self, name: str) -> bool:
        """Whether it holds times, rates, prices or fractions, which are seldom set."""
        if self.sheet.has_parameters or name in self._text:
            return False
        values = self.sheet.values(name)[:_SAMPLE]
        return bool(headings.meaning_of(name).kind) or any(map(_FRACTION.search, values))

    def _is_a_result(self, name: str) -> bool:
        """Ids and measured values that the contenders do not share name no benchmark of theirs."""
        if not (self._is_measured(name) or headings.role_of(name) == "id"):
            return False
        if headings.meaning_of(name).kind == "hourly price":
            return True
        if HEADING in self.roles.devices:  # they share every row; results come last, and differ
            is_leading = name in self.sheet.sources[0].leading and headings.role_of(name) != "id"
            return not is_leading and 2 * len(self.sheet.values(name)) > len(self.sheet)
        return ways.shared_part(self.sheet, name, self.roles.devices, self.roles.of_jobs) < 0.5

    def _parting(self) -> list[str]:
        """The labels in which rows differ that would be repeats, those most like a factor first."""
        sheet, roles = self.sheet, self.roles
        keys = sheet.keys([*roles.devices, *roles.of_jobs, *roles.summed])
        found = (
            x for x in self._free() if not (sheet.labels[x].follows(keys) or self._is_a_result(x))
        )
        shares = {x: ways.shared_part(sheet, x, roles.devices, roles.of_jobs) for x in found}
        # An id settles as much as its name does. Otherwise, what was set stands left of results.
        return sorted(
            shares, key=lambda name: (-round(shares[name], 1), headings.role_of(name) == "id")
        )

    def _factors(self, names: list[str]) -> list[str]:
        """Those that could as well name the contenders."""
        return [x for x in names if x not in (FILE, HEADING) and not self._is_measured(x)]

    def _keep_apart(self) -> None:
        """A tool's parameters and a column of benchmarks give cases. Others need an option."""
        sheet, roles, parting = self.sheet, self.roles, self._parting()
        cases = [
            name
            for name in sheet.labels
            if (sheet.has_parameters or self._names_cases(name)) and name in parting
            if name != FILE and ways.shared_part(sheet, name, roles.devices, roles.of_jobs)
        ]
        if cases := self._distinct(cases):
            may_be_a_size = sheet.has_parameters and len(cases) == 1 and not roles.size
            if may_be_a_size and not headings.role_of(cases[0]):
                roles.size = cases[0]
                self._read_the_sizes(cases[0])
            else:
                roles.cases += cases
            parting = self._parting()
        if sheet.is_wide and HEADING not in roles.taken:
            parting.insert(0, HEADING)
        if parting:
            self._doubt_the_measure()
            name = parting[0]
            found = ways.of_parting(sheet, parting, roles.devices, roles.of_jobs, bool(roles.size))
            if self._device_is_a_guess:
                found[1:1] = ways.of_device(sheet, self._factors(parting))[:2]
            raise UnsettledError(
                f"{sheet.where}: timings of one contender and job differ in {name!r} "
                f"({listed(sheet.values(name), 3)}), so they may not be repeats.",
                found,
            )

    def _is_shared(self, size: str) -> bool:
        """A heading such as `tile_size` may be a contender's own setting, so all must share one."""
        sheet, devices = self.sheet, self.roles.devices
        if fold(size) in ("n", "size") or HEADING in (size, *devices):
            return ways.shared_part(sheet, size, devices, []) > 0
        contenders, sizes = sheet.keys(devices), sheet.labels[size].codes
        sharing = contenders[np.isin(sizes, sizes[contenders == 0])]
        return len(np.unique(sharing)) > contenders.max()

    def _doubt_the_size(self) -> None:
        """Each contender has its own, so it may be a model's size, or the batch that suits it."""
        sheet, name = self.sheet, self.roles.size
        if not name or self._size_is_given or sheet.has_parameters:
            return
        work = [] if sheet.is_rate else [leftovers.work_way(name)]
        setting = Way(f"{name} is a setting, and the work is the same", {"ignore": (name,)})
        is_the_work = fold(name) in ("n", "size", "batch") and not sheet.is_rate
        raise UnsettledError(
            f"{sheet.where}: nothing to compare, since the contenders share no {name!r}.",
            work if is_the_work else [*work, setting],
        )

    def _doubt_the_measure(self) -> None:
        """Two columns were taken for two contenders, but may be two measures of each."""
        if doubt := self.sheet.sources[0].doubt:
            raise doubt


def _may_be_a_number(text: str) -> bool:
    cell = cells.parsed(text.strip(CURRENCY_SIGNS + "%x× "))
    return is_missing(text) or is_number(cell.number) or bool(cell.unit or _BYTES.fullmatch(text))

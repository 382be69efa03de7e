"""The roles in a table of one job on several counts of nodes: the counts are the contenders, and
there are no sizes or cases."""

import re

import numpy as np

from breakeven.readers.timings import headings, leftovers
from breakeven.readers.timings.cells import size_of
from breakeven.readers.timings.records import (
    FILE,
    HEADING,
    Choices,
    UnfitRolesError,
    UnsettledError,
    Way,
)
from breakeven.readers.timings.roles import Assigner, Roles, by_options
from breakeven.readers.timings.sheet import Sheet
from breakeven.readers.timings.tools import sacct
from helpers.errors import InputError, listed

MOST_NODES = 10**7
_COUNT = re.compile(r"(?i)(?:nodes? ?)?([\d.,']+)[ _-]?(?:nodes?)?", re.ASCII)
_OF_SLURM = re.compile(r"(\d+\.?\d*)K")  # it prints 1,024 nodes as 1K
_MOST_OFFERED = 4
_IN_STEP = 1.5  # the most that an amount for each node may vary by, in weak scaling


def count_in(text: str, decimal: str = ".") -> int | None:
    """Of `8`, `8.0`, `1,024` or `8 nodes`. None for anything else."""
    found = _COUNT.fullmatch(text.strip())
    count = found and size_of(found[1], decimal)
    return int(count) if count and count % 1 == 0 and count <= MOST_NODES else None


def whole_count(given: object, place: str, decimal: str = ".") -> int:
    if not (count := count_in(str(given), decimal)):
        raise InputError(
            f"{place}: {str(given)!r:.60} is no count of nodes. Write a whole number from 1 to "
            f"{MOST_NODES:,}."
        )
    return count


def assigned(sheet: Sheet, choices: Choices) -> Roles:
    """Each count is respelt as a plain whole number."""
    return _OfOneJob(sheet, by_options(sheet, choices)).finished()


def _restates_the_count(heading: str) -> bool:
    """As a column of ranks does, or one of speedups."""
    return bool(headings.resource_in(heading) or re.search("(?i)speed.?up|ideal", heading))


class _OfOneJob(Assigner):
    def finished(self) -> Roles:
        sheet, roles = self.sheet, self.roles
        if not sheet.has_parameters:
            self._merge_spellings()
        roles.devices = roles.devices or [self._count()]
        self._read_the_counts(roles.devices[0])
        self._refuse_other_jobs()
        left = [name for name in sheet.labels if name not in (*roles.taken, FILE)]
        unknown = [name for name in left if not _restates_the_count(name)]
        leftovers.question(sheet, unknown, roles.devices, roles.summed)
        roles.unused = [name for name in self._free() if name != FILE]
        return roles

    def _count(self) -> str:
        """The label whose heading says that it counts nodes. Ranks or cores would do for the
        efficiency, but not for the node-hours."""
        sheet = self.sheet
        free = [name for name in sheet.labels if name not in self.roles.taken]
        if len(named := self._distinct(list(filter(headings.counts_nodes, free)))) == 1:
            return named[0]
        able = [
            name
            for name in [*self._free(), *([HEADING] if sheet.is_wide else [])]
            if headings.role_of(name) != "id" and all(map(count_in, sheet.values(name)[:100]))
        ]
        able.sort(key=lambda name: headings.role_of(name) != "resource")
        raise UnsettledError(
            f"{sheet.where}: no one {sheet.noun} says that it counts the nodes.",
            [
                Way(f"{name} counts what the job is spread over", {"count": name})
                for name in (named or able)[:_MOST_OFFERED]
            ],
        )

    def _read_the_counts(self, name: str) -> None:
        sheet, source = self.sheet, self.sheet.sources[0]
        label, counts = sheet.of_entries(name), []
        rows = sheet.entries.row.to_numpy()[np.unique(label.codes, return_index=True)[1]]
        for text, row in zip(label.values, rows, strict=True):
            if source.tool == sacct.NAME and (thousands := _OF_SLURM.fullmatch(text)):
                text = str(round(1024 * float(thousands[1])))
            place = f"{sheet.place(row)}, {sheet.noun} {name!r}"
            is_total = headings.is_total(text)
            counts.append(text if is_total else str(whole_count(text, place, source.decimal)))
        if len(set(counts)) < 2:
            raise UnfitRolesError(
                f"{sheet.where}: every time has {counts[0]} under {name!r}. Time the same job on "
                "twice as many too."
            )
        if name == HEADING:
            sheet.entries = sheet.entries.assign(heading=label.renamed(counts).categorical())
        else:
            sheet.labels[name] = sheet.labels[name].renamed(counts)

    def _refuse_other_jobs(self) -> None:
        """Times of another program, input or machine would pass for good or bad scaling."""
        sheet, parting = self.sheet, self._parting()
        if sheet.is_wide and HEADING not in self.roles.taken:
            self._doubt_the_measure()
            parting.insert(0, HEADING)
        if parting:
            name = parting[0]
            condition = f"rows that differ in {listed(parting)} are repeats of the same job"
            pool = [] if name == HEADING else [Way(condition, {"pool": tuple(parting)})]
            is_a_number = name not in (*self._text, HEADING) and not headings.resource_in(name)
            numbers_repeats = is_a_number and sheet.labels[name].counts_up()
            raise UnsettledError(
                f"{sheet.where}: times on one count differ in {name!r} "
                f"({listed(sheet.values(name), 3)}), so they may not be of one job.",
                [*pool, *self._each_of(name)] if numbers_repeats else [*self._each_of(name), *pool],
            )
        for name in filter(self._may_name_another_job, self._free()):
            is_an_amount = name not in self._text and not sheet.is_rate
            same = Way(f"the job is the same, whatever its {name}", {"ignore": (name,)})
            raise UnsettledError(
                f"{sheet.where}: {name!r} ({listed(sheet.values(name), 3)}) changes with the "
                "count, so these may not be times of one job at one size.",
                [leftovers.work_way(name), same] if is_an_amount else [*self._each_of(name), same],
            )

    def _may_name_another_job(self, name: str) -> bool:
        """Of a label that has one value for each count. One that differs at every count, as a
        job's name may, only names that count again."""
        if role := headings.role_of(name):
            return role in ("size", "case", "device")
        if name == FILE or _restates_the_count(name):
            return False
        if name in self._text:
            return len(self.sheet.values(name)) < len(self.sheet.values(self.roles.devices[0]))
        return not self._is_measured(name) and self._grows_in_step(name)

    def _grows_in_step(self, name: str) -> bool:
        """With the count, as the size does in weak scaling."""
        amounts, counts = (
            np.array(self.sheet.sizes(each), float)[self.sheet.of_entries(each).codes]
            for each in (name, self.roles.devices[0])
        )
        for_each = amounts / counts
        return bool(0 < for_each.max() < _IN_STEP * for_each.min())

    def _each_of(self, name: str) -> list[Way]:
        values = self.sheet.values(name)[:_MOST_OFFERED]
        return [Way(f"you ask about {name} {x}", {"only": (f"{name}={x}",)}) for x in values]

"""From entries and their roles to each contender's repeats of each job."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import permutations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breakeven.readers.timings import headings, price_column
from breakeven.readers.timings.records import (
    FILE,
    HEADING,
    NO_VALUE,
    ZERO_TIME,
    Choices,
    Job,
    Label,
    Repeats,
    Timings,
    UnfitRolesError,
)
from breakeven.readers.timings.roles import Roles
from breakeven.readers.timings.sheet import Sheet, keys_of
from helpers.errors import InputError, option
from helpers.formats.text import harmless

MAX_CONTENDERS, MAX_JOBS, MAX_STEPS = 50, 2000, 200_000
Codes = NDArray[np.intp]


def gathered(sheet: Sheet, roles: Roles, choices: Choices) -> Timings:
    contenders = _contenders(sheet, roles.devices)
    job_codes, jobs = _jobs(sheet, roles)
    cells = pd.factorize(contenders.codes * len(jobs) + job_codes)[0]
    summed = keys_of(map(sheet.of_entries, roles.summed), len(cells))
    step_codes = pd.factorize(cells * (summed.max() + 1) + summed)[0]
    _refuse_past(MAX_STEPS, step_codes.max() + 1, "steps in all", sheet)
    faults = Label.of(sheet.entries.fault)
    divisor = _threads(sheet, roles, job_codes)
    firsts = np.unique(step_codes, return_index=True)[1]
    steps: dict[str, dict[Job, list[Repeats]]] = {name: {} for name in contenders.values}
    is_void = np.bincount(step_codes, ~faults.where(ZERO_TIME.__eq__)) == 0
    listed_steps: dict[Job, dict[str, set[int]]] = {}
    every = zip(firsts, _repeats(sheet, step_codes, faults, divisor), is_void, strict=True)
    for first, repeats, takes_no_time in every:
        name, job = contenders.values[contenders.codes[first]], jobs[job_codes[first]]
        listed_steps.setdefault(job, {}).setdefault(name, set()).add(summed[first])
        if not takes_no_time:
            steps[name].setdefault(job, []).append(repeats)
    steps = {name: _whole_or_failed(its) for name, its in steps.items()}
    are_sums_alike = len(firsts) == (cells.max() + 1) * (summed.max() + 1)
    if not are_sums_alike:
        _refuse_a_win_by_a_missing_step(sheet, steps, listed_steps)
    cautions = [text for source in sheet.sources for text in source.cautions]
    if total := _row_of_totals(sheet, roles, contenders):
        cautions.append(f"Left out: the last row, {total}, which is no contender.")
        del steps[total]
    _refuse_nothing_to_compare(sheet, roles, steps, faults)
    priced_by = price_column.found_in(sheet, choices)
    prices = price_column.by_contender(sheet, priced_by, contenders) if priced_by else {}
    treated = {
        "only": choices.only,
        "summed": roles.summed,
        "pooled": roles.pooled,
        "work": [choices.work] if choices.work else [],
        "failed": choices.failed,
        "prices": [priced_by] if priced_by else [],
        "unused": [name for name in roles.unused if name != priced_by] + [*choices.ignore],
    }
    cautions += _left_out(sheet, roles, faults)
    if not are_sums_alike:
        cautions.append("Not every sum is of the same steps. Check that none is missing.")
    return Timings(
        sheet.files,
        steps,
        size_name=("size" if roles.size == HEADING else roles.size) or "",
        device_name=", ".join(roles.devices),
        case_name=", ".join(roles.cases),
        measure=", ".join(dict.fromkeys(source.measure for source in sheet.sources)),
        units=tuple(sheet.units),
        tool=", ".join(dict.fromkeys(x.tool for x in sheet.sources if x.tool)),
        treated={role: names for role, names in treated.items() if names},
        threads_count=divisor is not None,
        prices={name: price for name, price in prices.items() if name in steps},
        cautions=cautions,
    )


def _refuse_past(most: int, count: int, what: str, sheet: Sheet) -> None:
    if count > most:
        raise UnfitRolesError(
            f"{sheet.where}: {count:,} {what}, and the limit is {most:,}. Keep some with "
            f"{option('only')}, or split the file."
        )


def _named(sheet: Sheet, names: Sequence[str], most: int, what: str) -> Label:
    """For each entry, its values of these labels as one name."""
    labels = [sheet.of_entries(name) for name in names]
    keys = keys_of(labels, len(sheet.entries))
    _refuse_past(most, keys.max() + 1, what, sheet)
    firsts = np.unique(keys, return_index=True)[1]
    spoken = [_spoken(sheet, *each, len(names) > 1) for each in zip(names, labels, strict=True)]
    texts = [
        ", ".join(filter(None, (its[x.codes[at]] for x, its in zip(labels, spoken, strict=True))))
        for at in firsts
    ]
    return Label(keys, texts).renamed(" ".join(harmless(text).split()) for text in texts)


def _spoken(sheet: Sheet, name: str, label: Label, is_one_of_several: bool) -> list[str]:
    values = label.values
    if name == "benchmark" and sheet.has_parameters:  # without the module that they all share
        shared = os.path.commonprefix(values)  # noqa: RUF071 (these are no paths)
        module = re.match(r"([\w/.-]+(::|\.(?=\D)))*", shared)
        return [value.removeprefix(module[0] if module else "") for value in values]
    return [f"{name}={x}" if is_one_of_several and x.isdigit() else x for x in values]


def _contenders(sheet: Sheet, devices: list[str]) -> Label:
    found = _named(sheet, devices, MAX_CONTENDERS, "contenders")
    if "" in found.values:
        row = sheet.entries.row.iloc[int(found.where(lambda name: not name).argmax())]
        raise InputError(
            f"{sheet.place(row)}: no {devices[0]} is given. Fill it in, or remove the timing."
        )
    return found


def _row_of_totals(sheet: Sheet, roles: Roles, contenders: Label) -> str:
    """Its name, where a spreadsheet ends in one. A sum of rates would win."""
    last = contenders.codes[-1]
    rows = np.unique(sheet.entries.row.to_numpy()[contenders.codes == last])
    is_a_row = len(rows) == 1 and HEADING not in roles.devices and not sheet.has_parameters
    name = contenders.values[last]
    return name if is_a_row and len(contenders.values) > 2 and headings.is_total(name) else ""


def _jobs(sheet: Sheet, roles: Roles) -> tuple[Codes, list[Job]]:
    cases = _named(sheet, roles.cases, MAX_JOBS, "sizes and cases")
    if len(roles.cases) == 1:
        cases = cases.renamed(f"{roles.cases[0]}={x}" if x.isdigit() else x for x in cases.values)
    if not roles.size:
        return cases.codes, [Job(case=name) for name in cases.values]
    sizes = sheet.of_entries(roles.size)
    keys = keys_of([cases, sizes], len(sizes.codes))
    _refuse_past(MAX_JOBS, keys.max() + 1, "sizes and cases", sheet)
    firsts = np.unique(keys, return_index=True)[1]
    return keys, [Job(roles.sizes[sizes.codes[at]], cases.values[cases.codes[at]]) for at in firsts]


def _threads(sheet: Sheet, roles: Roles, jobs: Codes) -> NDArray[np.float64] | None:
    """What to divide the times by, where contenders ran unequal numbers of copies at once."""
    threads = sheet.entries.threads.to_numpy()
    if np.isnan(threads).any():
        if {FILE, "threads"} & set(roles.devices):
            raise InputError(
                f"{sheet.where}: Google Benchmark divided a time by its threads before 1.9.0 and "
                "not since, and its CSV does not name the release. Export JSON."
            )
        return None
    if (threads == 1).all() or Label.of(threads).follows(jobs):
        return None
    return threads


def _repeats(
    sheet: Sheet, steps: Codes, faults: Label, divisor: NDArray[np.float64] | None
) -> list[Repeats]:
    """Of each step, as if all its repeats had been in one list."""
    count = steps.max() + 1
    has_failed = faults.where(lambda fault: fault not in ("", NO_VALUE, ZERO_TIME))
    failed = np.bincount(steps[has_failed], minlength=count)
    order = np.flatnonzero(sheet.usable)
    order = order[np.lexsort([*(turns[order] for turns in _turns(sheet)), steps[order]])]
    scale = 1 if divisor is None else divisor[order]
    entries, steps = sheet.entries, steps[order]
    runs = entries.repeats.to_numpy()[order]
    seconds, spread_s = (entries[x].to_numpy()[order] / scale for x in ("mean_s", "deviation_s"))
    good = np.bincount(steps, runs, count)
    with np.errstate(invalid="ignore"):
        mean_s = np.bincount(steps, runs * seconds, count) / good
    squares = (runs - 1) * spread_s**2 + runs * (seconds - mean_s[steps]) ** 2
    deviation_s = np.sqrt(np.bincount(steps, squares, count) / np.maximum(good - 1, 1))
    series = np.split(seconds, np.cumsum(np.bincount(steps, minlength=count))[:-1])
    columns = (x.tolist() for x in (good.astype(int), mean_s, deviation_s, failed))
    return [
        Repeats(n, mean, deviation, failures, its if len(its) == n else None)
        for n, mean, deviation, failures, its in zip(*columns, series, strict=True)
    ]


def _turns(sheet: Sheet) -> list[NDArray[np.float64]]:
    """Repeats were run in the order of their rows, unless a column numbers them."""
    for name in sheet.labels:
        if (
            name in sheet.aside
            and headings.role_of(name) == "repeat"
            and "seed" not in name.lower()
        ):
            label = sheet.of_entries(name)
            if all(map(str.isdecimal, label.values)):
                return [np.array(label.values, float)[label.codes]]
    return []


def _whole_or_failed(steps: dict[Job, list[Repeats]]) -> dict[Job, list[Repeats]]:
    """A job with no time and no failure was not timed. A sum without one step would flatter."""
    return {job: its for job, its in steps.items() if all(x.good or x.failed for x in its)}


def _refuse_a_win_by_a_missing_step(
    sheet: Sheet,
    steps: dict[str, dict[Job, list[Repeats]]],
    listed_steps: dict[Job, dict[str, set[int]]],
) -> None:
    """A contender may have no need of a step, or its row may be lost."""
    for job, of_job in listed_steps.items():
        totals = {x: sum(step.mean_s for step in steps[x][job]) for x in of_job if job in steps[x]}
        for name, other in permutations(totals, 2):
            if of_job[name] < of_job[other] and totals[name] < totals[other]:
                raise InputError(
                    f"{sheet.where}: {name} has only some of the steps that {other} has, and so "
                    "the lower sum. Add a row for each, with 0 if it has no such step."
                )


def _refuse_nothing_to_compare(
    sheet: Sheet, roles: Roles, steps: dict[str, dict[Job, list[Repeats]]], faults: Label
) -> None:
    if "" not in faults.values:
        first = f"{sheet.place(0)} {faults.values[0]}"
        raise InputError(f"{first}, and no other timing can be used either. Time it again.")
    if max(Counter(job for its in steps.values() for job in its).values(), default=0) < 2:
        jobs = " and ".join(map(repr, roles.of_jobs)) or "job"
        raise UnfitRolesError(
            f"{sheet.where}, {sheet.noun} {roles.devices[0]!r}: nothing to compare. Give two "
            f"contenders or more that were timed at the same {jobs}."
        )


def _left_out(sheet: Sheet, roles: Roles, faults: Label) -> list[str]:
    """A gap in a wide table is no news, nor is a step that takes no time."""
    unsaid = {"", NO_VALUE if sheet.is_wide else "", ZERO_TIME if roles.summed else ""}
    if not len(faulty := np.flatnonzero(faults.where(lambda fault: fault not in unsaid))):
        return []
    place = sheet.place(sheet.entries.row.iloc[faulty[0]])
    first = harmless(f"{place} {faults.values[faults.codes[faulty[0]]]}")
    more = f", and {len(faulty) - 1:,} more failed or have no value" if len(faulty) > 1 else ""
    return [f"Left out: {first}{more}."]

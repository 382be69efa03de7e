"""The options that could settle a label's role. The data only put them in order, and leave out
those that it speaks against; the user chooses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from breakeven.readers.timings import headings, leftovers
from breakeven.readers.timings.records import FILE, HEADING, Way
from breakeven.readers.timings.sheet import Sheet, keys_of
from helpers.errors import listed
from helpers.formats.text import is_number

_MOST = 6  # labels that are offered for one role
_MOST_PARTING = 30  # and that one command gives a role to
_FEWEST_IDS = 12  # rows, for a label that differs in every one to be an id
_WIDEST_REPEATS = 0.25  # deviation of log times; past it, rows look like different work


def shared_part(sheet: Sheet, name: str, devices: list[str], of_jobs: list[str]) -> float:
    """The share of a label's values that two contenders or more have, within one job."""
    if HEADING in (name, *devices):
        return 1.0
    values = sheet.keys([*of_jobs, name])
    pairs = pd.unique(sheet.keys(devices) * len(sheet) + values)
    return float(np.mean(np.bincount(pairs % len(sheet)) > 1))


def of_size(names: Sequence[str]) -> list[Way]:
    return [Way(f"{name} is the size", {"size": name}) for name in names[:_MOST]]


def of_device(sheet: Sheet, names: Sequence[str]) -> list[Way]:
    names = [x for x in names if headings.role_of(x) or not sheet.labels[x].counts_up()]
    names = names[:_MOST]
    ways = [Way(f"{name} names the contenders", {"device": (name,)}) for name in names]
    return [*ways, _combination(names)] if len(names) > 1 else ways


def of_parting(
    sheet: Sheet, parting: Sequence[str], devices: list[str], of_jobs: list[str], has_size: bool
) -> list[Way]:
    """For the first of the labels that part what would be repeats. To keep its values apart is
    never wrong, so that comes first."""
    if len(parting) > _MOST_PARTING:
        return []
    name = parting[0]
    label = sheet.of_entries(name) if name == HEADING else sheet.labels[name]
    pools = []
    if name != HEADING and (name == FILE or not sheet.has_parameters):
        is_an_id = len(label.values) == len(sheet) > _FEWEST_IDS
        if is_an_id or _look_like_repeats(sheet, [*devices, *of_jobs]):
            pooled = tuple(parting)
            same_work = f"rows that differ in {listed(pooled)} are repeats of the same work"
            pools = [Way(same_work, {"pool": pooled})]
            if is_an_id or (label.counts_up() and len(label.values) > 2):
                return pools
    same = {"device": tuple(devices)} if name in (FILE, HEADING) else {}
    is_hardware = headings.role_of(name) in ("device", "resource") or name in (FILE, HEADING)
    are_numbers = not is_hardware and all(map(is_number, label.values[:100]))
    combined = _combination([*devices, name])
    summed = Way(f"each {name} is a step of one run", {"sum": (name,)})
    if not shared_part(sheet, name, devices, of_jobs):
        if are_numbers:
            work = leftovers.as_work(sheet, name, devices, of_jobs)
            return [*work, *pools] if work else [*pools, combined]
        if pools or is_hardware or sheet.has_parameters:
            return [combined, *pools]
        return [summed, combined]
    if are_numbers and not has_size:
        return [*of_size([name]), *pools]
    ways = [Way(f"each value of {name} is to be compared apart", {**same, "case": (name,)})]
    if name == FILE and HEADING not in devices:
        options = {"device": (FILE,), "case": tuple(devices)}
        ways.insert(0, Way(f"the files are the contenders, for each {listed(devices)}", options))
    if is_hardware:
        ways.append(combined)
    elif has_size and not are_numbers:
        ways.append(summed)
    return [*ways, *pools]


def _combination(names: Sequence[str]) -> Way:
    condition = f"each combination of {' and '.join(names)} is a contender"
    return Way(condition, {"device": tuple(names)})


def _look_like_repeats(sheet: Sheet, names: Sequence[str]) -> bool:
    usable = sheet.usable
    cells = keys_of(map(sheet.of_entries, names), len(sheet.entries))
    logs = pd.Series(np.log(sheet.entries.mean_s.to_numpy()[usable]))
    return bool(logs.groupby(cells[usable]).std().mean() < _WIDEST_REPEATS)

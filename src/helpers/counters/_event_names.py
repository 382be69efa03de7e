"""One name for an event however a tool spells it, and one count from all of its rows.

perf gives an event a row for each unit that counts it (a PMU), and for each privilege level that
was asked for: `cpu_atom/cycles/u`, `cycles:k`, `unc_m_cas_count.rd [uncore_imc_0]`.
"""

import re
from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

Count = int | float | None  # None where an event was not counted

_MODIFIERS = r"[ukhGHp]+[DSWP]?"
_IN_SLASHES = re.compile(r"(?P<unit>\w+)/(?P<name>[^/]+)/:?(?P<modifiers>[A-Za-z]*)")
_IN_BRACKETS = re.compile(r"(?P<name>\S+) \[(?P<unit>\w+)\]")
_MODIFIED = re.compile(rf"(?P<name>.+):(?P<modifiers>{_MODIFIERS})")
_CORE_UNIT = re.compile(r"|cpu|cpu_(core|atom|lowpower)|armv\d_\w+|apple_\w+_pmu")
# Intel's floating-point events, which libpfm (so PAPI and CrayPat) and perf shorten, each its own
# way, get LIKWID's names. A sum that knew one spelling would leave the others out.
_SHORTENED = (
    (re.compile(r"^fp_arith_(?!inst_retired)"), "fp_arith_inst_retired_"),
    (re.compile(r"^fp_comp_ops_exe_sse_(?=scalar|packed)"), "fp_comp_ops_exe_sse_fp_"),
)


class Part(NamedTuple):
    name: str  # the common one
    unit: str  # empty where the file names none
    levels: frozenset[tuple[str, str]]  # of user, kernel and hypervisor, in a guest or the host


def part_of(event: str) -> Part:
    found = {"name": event, "unit": "", "modifiers": ""}
    for form in (_IN_BRACKETS, _IN_SLASHES, _MODIFIED):
        if match := form.fullmatch(found["name"]):
            found |= {key: text for key, text in match.groupdict().items() if text}
    name, unit = re.sub(r"[.:-]", "_", found["name"].lower()), found["unit"]
    for short, full in _SHORTENED:
        name = short.sub(full, name)
    # A cache or a bus has `cycles` too. A name with a dot is the vendor's, and has one meaning.
    if not (_CORE_UNIT.fullmatch(unit) or "." in found["name"]):
        name = f"{unit.rstrip('0123456789').rstrip('_')}/{name}/"
    levels, sides = (set(found["modifiers"]) & set(all_) or set(all_) for all_ in ("ukh", "GH"))
    return Part(name, unit, frozenset(product(levels, sides)))


def by_common_name(events: Mapping[str, Count], running: Mapping[str, float]) -> dict[str, Count]:
    """`running` is the percentage of the run for which each event was counted."""
    rows: dict[str, dict[str, list[tuple[Part, str]]]] = {}
    for event in events:
        part = part_of(event)
        rows.setdefault(part.name, {}).setdefault(part.unit, []).append((part, event))
    counts = {}
    for name, units in rows.items():
        units = {"": units[""]} if "" in units else units  # perf has merged the others into it
        each = {unit: _over_levels(its, events, running) for unit, its in units.items()}
        counts[name] = _over_units(each)
    return counts


def privileges(events: Mapping[str, Count]) -> dict[str, str]:
    """By common name, whose code was counted: "user", "kernel" or "user and kernel"."""
    letters: dict[str, set[str]] = {}
    for part in (part_of(event) for event, count in events.items() if count is not None):
        letters.setdefault(part.name, set()).update(level for level, _ in part.levels)
    return {
        name: " and ".join(word for word in ("user", "kernel") if word[0] in its) or "hypervisor"
        for name, its in letters.items()
    }


def _over_levels(
    rows: list[tuple[Part, str]], events: Mapping[str, Count], running: Mapping[str, float]
) -> tuple[Count, float]:
    """User and kernel counts add up, but neither is added to a count that includes it."""
    covered: set[tuple[str, str]] = set()
    values, share = [], 100.0
    for part, event in sorted(rows, key=lambda row: -len(row[0].levels)):
        if (value := events[event]) is not None and covered.isdisjoint(part.levels):
            covered |= part.levels
            values.append(value)
            share = running.get(event) or 100.0
    is_whole = all(part.levels <= covered for part, _ in rows)
    return (sum(values) if is_whole else None), share


def _over_units(units: dict[str, tuple[Count, float]]) -> Count:
    counted = [(value, share) for value, share in units.values() if value is not None]
    of_cores = all(map(_CORE_UNIT.fullmatch, units))
    if not counted or (len(counted) < len(units) and not of_cores):
        return None  # but a kind of core that counted nothing was never run on
    shares = sum(share for _, share in counted)
    if of_cores and len(counted) > 1 and shares < 101:
        # The program moved between kinds of core, and perf scaled each up to the whole run.
        return sum(value * share for value, share in counted) / shares
    return sum(value for value, _ in counted)

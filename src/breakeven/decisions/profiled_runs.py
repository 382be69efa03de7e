"""A table of profiled runs on several platforms, its features, and the runs that pair up.

A row has `platform`, the KEY, `runtime_s`, `peak_ghz`, `numa_cores` and the quantities of
counters/events.yaml. What was not counted is NaN.
"""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from helpers.counters import Profile, read
from helpers.counters.profile import recipes
from helpers.counters.reading import from_table
from helpers.errors import InputError
from helpers.formats.tables import read_table

KEY = ["application", "size", "cores", "threads"]
MIN_APPLICATIONS = 3
_HAS = 0.9  # a platform has a feature if this share of its runs do


def row_of(profile: Profile) -> dict[str, Any]:
    """`cores` counts every thread of every rank."""
    threads, totals = profile.threads or 1, profile.totals()
    cores = (profile.ranks or 1) * threads
    if not (profile.ranks or profile.threads) and profile.elapsed_s:  # perf does not say
        cores = max(1, round(totals.get("cpu_s", 0) / profile.elapsed_s))
    return {"cores": cores, "threads": threads, "runtime_s": profile.elapsed_s, **totals}


def table_of(rows: Any) -> pd.DataFrame:
    numbers = ["runtime_s", "peak_ghz", "numa_cores", *recipes()]
    frame = pd.DataFrame(rows).reindex(columns=["platform", *KEY, *numbers])
    return frame.astype(dict.fromkeys(numbers, float))


def read_runs(path: Path) -> pd.DataFrame:
    """A user's table; docs/profiles.md gives its columns."""
    table = read_table(path, expect="application")
    header = [name.lower() for name in table.header]
    places = {"application": table.find("application")}
    places["platform"] = table.find("machine" if "machine" in header else "platform")
    places |= {"size": header.index("size")} if "size" in header else {}
    timed = table.find(next((x for x in ("profile", "elapsed_s") if x in header), "runtime_s"))
    names = {name: table.labels(place) for name, place in places.items()}
    rows = []
    for at, (cells, listed) in enumerate(zip(table.rows, from_table(table), strict=True)):
        own = {name.lower(): value for name, value in listed.events.items()}
        labels = {name: column[at] for name, column in names.items()}
        for name in ("application", "platform"):
            if not labels[name]:
                raise table.error(at, places[name], "the cell is empty. Fill it in.")
        file = cells[timed] if "profile" in header else ""
        for profile in [] if own.get("suspect") else read(path.parent / file) if file else [listed]:
            row = row_of(profile) | {name: own.get(name) for name in ("peak_ghz", "numa_cores")}
            if "cores" in header and listed.ranks:
                row["cores"] = listed.ranks
            if not row["runtime_s"]:
                raise table.error(at, timed, "this run has no runtime. Give one.")
            rows.append({"size": ""} | labels | row)
    if dropped := max(0, len(table.rows) - len(rows)):
        warnings.warn(f"{table.name}: {dropped} suspect runs are left out.", stacklevel=1)
    return table_of(rows)


def configurations(runs: pd.DataFrame, platform: str) -> pd.DataFrame:
    """One platform's medians over repeats, by KEY."""
    return runs[runs.platform == platform].drop(columns="platform").groupby(KEY).median()


def paired(runs: pd.DataFrame, source: str, target: str) -> list[pd.DataFrame]:
    """The configurations that ran on both, in one order."""
    sides = [configurations(runs, platform) for platform in (source, target)]
    both = sides[0].index.intersection(sides[1].index)
    return [side.loc[both].reset_index() for side in sides]


def enough_pairs(runs: pd.DataFrame, source: str, target: str, name: str) -> list[pd.DataFrame]:
    """One application is left out to score a model, and another to choose it."""
    sides = paired(runs, source, target)
    if (count := sides[0].application.nunique()) < MIN_APPLICATIONS:
        raise InputError(
            f"{name}: {count} applications ran on both {source} and {target} with the same size, "
            f"cores and threads. Give at least {MIN_APPLICATIONS}."
        )
    return sides


def ratios(runs: pd.DataFrame) -> pd.DataFrame:
    """Features that do not give the runtime away."""
    misses = ("l1_misses", "l2_misses", "l3_misses", "tlb_misses", "branches", "flops")
    found = {
        "cores": runs.cores,
        "instructions_per_cycle": runs.instructions / runs.cycles,
        **{f"{name}_per_instruction": runs[name] / runs.instructions for name in misses},
        "flops_per_cycle": runs.flops / runs.cycles,
        "scalar_share": runs.scalar_flops / runs.flops,
        "bytes_per_flop": runs.memory_bytes / runs.flops,
        "bytes_per_cycle": runs.memory_bytes / runs.cycles,
        "branch_miss_rate": runs.branch_misses / runs.branches,
        "energy_per_cycle": runs.package_j / runs.cycles,
        "energy_share_of_dram": runs.dram_j / (runs.dram_j + runs.package_j),
        **{
            f"{x}_per_cpu_s": runs[x] / runs.cpu_s
            for x in ("flops", "page_faults", "context_switches")
        },
    }
    return pd.DataFrame(found).replace(np.inf, np.nan)


def with_rates(runs: pd.DataFrame) -> pd.DataFrame:
    """For a forecast, which is allowed the source's runtime."""
    traffic = runs.memory_bytes / runs.runtime_s
    rates = {
        "bytes_per_s_per_core": traffic / runs.cores,
        "bytes_per_s_per_numa_domain": traffic / np.ceil(runs.cores / runs.numa_cores),
        "flops_per_s_per_core": runs.flops / runs.runtime_s / runs.cores,
        "busy_share": runs.cpu_s / runs.runtime_s / runs.cores,
    }
    return ratios(runs).assign(**rates).replace(np.inf, np.nan)


def held(features: pd.DataFrame) -> list[str]:
    return [str(name) for name, column in features.items() if column.notna().mean() >= _HAS]


def efficiency(runs: pd.DataFrame) -> pd.Series:
    """Analytic time over measured time. The analytic time is cycles a core over the peak clock;
    a platform without both uses CPU time a core."""
    analytic_s = runs.cycles / (1e9 * runs.peak_ghz)
    return (analytic_s if analytic_s.notna().any() else runs.cpu_s) / runs.cores / runs.runtime_s

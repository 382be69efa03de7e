"""What a model may learn from, for each row of `profiled_runs`."""

import numpy as np
import pandas as pd

from breakeven.readers import further_columns

_HAS = 0.9  # a platform has a feature if this share of its runs do


def ratios(runs: pd.DataFrame) -> pd.DataFrame:
    """Features that do not give the runtime away."""
    misses = [f"{level}_misses" for level in ("l1", "l2", "l3", "cache", "tlb")]
    counts = [*misses, "branches", "flops"]
    found = {
        "cores": runs.cores,
        "instructions_per_cycle": runs.instructions / runs.cycles,
        **{f"{name}_per_instruction": runs[name] / runs.instructions for name in counts},
        "flops_per_cycle": runs.flops / runs.cycles,
        "scalar_share": runs.scalar_flops / runs.flops,
        "bytes_per_flop": runs.memory_bytes / runs.flops,
        "bytes_per_cycle": runs.memory_bytes / runs.cycles,
        "read_bytes_per_cycle": runs.memory_read_bytes / runs.cycles,
        "written_bytes_per_cycle": runs.memory_write_bytes / runs.cycles,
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
    """For a forecast, which is allowed the source's runtime and the user's further columns."""
    traffic = runs.memory_bytes / runs.runtime_s
    rates = {
        "bytes_per_s_per_core": traffic / runs.cores,
        "bytes_per_s_per_numa_domain": traffic / np.ceil(runs.cores / runs.numa_cores),
        "flops_per_s_per_core": runs.flops / runs.runtime_s / runs.cores,
        "busy_share": runs.cpu_s / runs.runtime_s / runs.cores,
    }
    features = ratios(runs).assign(**rates).replace(np.inf, np.nan)
    for name in further_columns.names_in(runs):  # one named as a feature rules over that
        features[name] = runs[further_columns.PREFIX + name].fillna(features.get(name, np.nan))
    return features


def held(features: pd.DataFrame) -> list[str]:
    return [str(name) for name, column in features.items() if column.notna().mean() >= _HAS]

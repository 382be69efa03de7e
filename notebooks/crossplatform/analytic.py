"""A run's counted cycles against its time, which is what the published models predict."""

import pandas as pd


def implied_ghz(runs: pd.DataFrame) -> pd.Series:
    """The clock that would fit a core's counted cycles into the run's time."""
    return runs.cycles / runs.cores / runs.runtime_s / 1e9


def efficiency(runs: pd.DataFrame) -> pd.Series:
    """Analytic time over measured time. The analytic time is cycles a core over the peak clock;
    a platform without both uses CPU time a core."""
    analytic_s = runs.cycles / (1e9 * runs.peak_ghz)
    return (analytic_s if analytic_s.notna().any() else runs.cpu_s) / runs.cores / runs.runtime_s

"""A live sweep may vary any of eight settings, but a figure or a table tells only a few apart."""

import pandas as pd

AXES = [
    "nodes",
    "connections",
    "clients_per_node",
    "rate_per_node",
    "policy",
    "stale",
    "cap_mhz",
    "fan",
]


def means_by_cell(runs: pd.DataFrame, measures: dict[str, str]) -> pd.DataFrame:
    """A row for each combination of the settings that vary. `measures` gives columns a heading."""
    varied = [axis for axis in AXES if runs[axis].nunique() > 1]
    return runs.groupby(varied or ["nodes"])[list(measures)].mean().rename(columns=measures)


def holding_the_rest(runs: pd.DataFrame, *shown: str) -> tuple[pd.DataFrame, str]:
    """The runs that differ only in the settings `shown`, so that unlike cells are never pooled.

    The text says what was held fixed, if anything had to be.
    """
    held = []
    for axis in (each for each in AXES if each not in shown):
        if runs[axis].nunique() > 1:
            value = runs[axis].max()
            runs = runs[runs[axis] == value]
            held.append(f"{axis} = {value}")
    return runs.copy(), f"Only the cells with {' and '.join(held)} are used." if held else ""

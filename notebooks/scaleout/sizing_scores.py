"""The counts of `breakeven size`, and of three other methods, against what then happened."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from breakeven.report import style

METHODS = {
    "advised": "size",
    "by_model": "fitted model",
    "by_mmc": "M/M/c",
    "by_capacity": "rate / capacity",
}
_CASE = ["service", "rate_per_s", "limit_ms"]
_ADVICE = ["answer", "advised", "by_mmc", "by_capacity", "spent_s"]


def step_of(samples: pd.DataFrame, step: str, *columns: str) -> pd.DataFrame:
    """Its rows have these columns even where every cell failed."""
    rows = samples.reindex(columns=["step", *columns])
    rows = rows[rows.step == step].drop(columns="step")
    return rows.astype({columns[0]: str}).infer_objects()


def most_allowed(fewest: Any) -> Any:
    """A quarter and one node above."""
    return 1.25 * fewest + 1


def cases(samples: pd.DataFrame) -> pd.DataFrame:
    """From one run of `sizing`: each question's counts, and the `fewest` nodes that held. `held`
    and `p99_ms` are of the cluster of the advised size."""
    rows = step_of(samples, "size", *_CASE, *_ADVICE)
    rows = rows.merge(step_of(samples, "fit", *_CASE, "by_model"), how="left")
    live = step_of(samples, "live", *_CASE, "nodes", "held", "p99_ms").astype({"held": bool})
    fewest = live[live.held].groupby(_CASE, as_index=False).agg(fewest=("nodes", "min"))
    rows = rows.astype({"advised": float}).merge(fewest, how="left")
    return rows.merge(live.rename(columns={"nodes": "advised"}), how="left")


def scores(rows: pd.DataFrame) -> pd.DataFrame:
    """Of `cases`, for each method that was run. A count holds if it is at least the fewest that
    did; that of `size` was always run itself."""
    found = {}
    for column, method in METHODS.items():
        if (counts := rows[column]).isna().all() and column == "by_model":
            continue
        held = counts >= rows.fewest
        found[method] = {
            "counts advised": counts.count(),
            "held": held.sum(),
            "too few": (counts.notna() & ~held).sum(),
            "too many": (counts > most_allowed(rows.fewest)).sum(),
            "none, though one held": (counts.isna() & rows.fewest.notna()).sum(),
        }
    return pd.DataFrame.from_dict(found, orient="index").rename_axis("method")


def case_table(rows: pd.DataFrame) -> pd.DataFrame:
    titles = {"service": "service", "rate_per_s": "requests/s", "limit_ms": "limit, ms"}
    titles |= {"fewest": "fewest that held", **METHODS}
    titles |= {"answer": "status", "p99_ms": "live p99, ms", "spent_s": "seconds to size"}
    return rows[list(titles)].rename(columns=titles)


def plot_counts(rows: pd.DataFrame) -> None:
    rows = rows.dropna(subset="fewest")
    palette = style.colours(rows.service)
    top = 1 + np.nanmax([1, *rows.fewest, *rows.advised, *rows.by_model, *rows.by_mmc])
    ends, axes = np.array([0, top]), style.panels(3, sharey=True, height=3.8)
    for ax, column in zip(axes, METHODS, strict=False):
        ax.fill_between(ends, ends, most_allowed(ends), color=style.GREY, alpha=0.2, linewidth=0)
        for service, its in rows.groupby("service", sort=False):
            ax.scatter(its.fewest, its[column], s=26, color=palette[service], label=service)
        ax.set(title=METHODS[column], xlabel="fewest nodes that held", xlim=ends, ylim=ends)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(6, integer=True))
    axes[0].set(ylabel="nodes advised")
    if len(rows):  # a real node is only sized
        axes[0].legend()


def real_runs(samples: pd.DataFrame) -> pd.DataFrame:
    """From one run of `real_model`: each fresh run, once for each method whose share it was."""
    measures = ["nodes", "held", "late_share", "p99_ms", "run_s", "unloaded_ms"]
    runs = step_of(samples, "live", "case", *measures).astype({"held": bool})
    counts = step_of(samples, "size", "case", *list(METHODS)[:3]).rename(columns=METHODS)
    counts = counts.melt("case", var_name="method", value_name="nodes").astype({"nodes": float})
    return runs.merge(counts, how="left").fillna({"method": "no method"})


def real_table(samples: pd.DataFrame) -> pd.DataFrame:
    runs, rows = real_runs(samples), []
    advice = step_of(samples, "size", "case", "rate_per_s", "limit_ms", *METHODS)
    for its in advice.to_dict("records"):
        row = {"case": its["case"], "requests/s": its["rate_per_s"], "limit, ms": its["limit_ms"]}
        of_case = runs[runs.case == its["case"]]
        for column, method in list(METHODS.items())[:3]:
            held = of_case.held[of_case.method == method]
            outcome = f"{held.sum()}/{len(held)}" if len(held) else "not run"
            row[method] = "–" if pd.isna(its[column]) else f"{its[column]:.0f} ({outcome})"
        drift = of_case.unloaded_ms.max() / of_case.unloaded_ms.min() - 1
        rows.append(row | {"drift, %": 100 * drift})
    return pd.DataFrame(rows)


def beside_loadgen(samples: pd.DataFrame) -> pd.DataFrame:
    """The highest rate of one node under Poisson arrivals, by each."""
    tried = step_of(samples, "loadgen", "case", "tried_per_s", "held").astype({"held": bool})
    highest = tried[tried.held].groupby("case", as_index=False).tried_per_s.max()
    rows = highest.merge(
        step_of(samples, "size", "case", "rate_per_s", "advised", "capacity_per_s")
    )
    return pd.DataFrame(
        {
            "case": rows.case,
            "size, requests/s": rows.rate_per_s / rows.advised,
            "LoadGen, requests/s": rows.tried_per_s,
            "capacity, requests/s": rows.capacity_per_s,
        }
    )


def plot_runs(runs: pd.DataFrame) -> None:
    names, palette = list(runs.case.unique()), style.colours(runs.method)
    ax = style.panels(height=1.6 + 0.55 * len(names))
    for at, (method, its) in enumerate(runs.groupby("method", sort=False)):
        places = its.case.map(names.index) + 0.2 * (at - (len(palette) - 1) / 2)
        ax.scatter(100 * its.late_share, places, color=palette[method], alpha=0.7, label=method)
    ax.axvline(1, color=style.INK, linestyle="--", label="the limit")
    ax.set_xscale("symlog", linthresh=1)
    ax.set(xlabel="requests that were late, %", xlim=(-0.05, 100), ylim=(len(names) - 0.5, -0.5))
    ax.set_xticks(ticks := [0, 0.5, 1, 3, 10, 30, 100], map(str, ticks))
    ax.set_yticks(range(len(names)), [name.replace(", ", ",\n") for name in names])
    ax.legend()

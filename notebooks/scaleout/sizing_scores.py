"""The predictions of `breakeven size`, and of two simple rules, against what then happened."""

from typing import Any

import numpy as np
import pandas as pd
from breakeven.advice.size.checks import Probed

from breakeven.advice.size import counts
from breakeven.report import style
from breakeven.stats import Estimate, t_reach

import simple_rules

SIZE, LONG_RUN = "size", "size, not told the arrivals"
MMC, CAPACITY = "M/M/c", "rate / capacity"
SERVERS = {"worker": "our worker", "mlserver": "MLServer"}
_CELL = ["kind", "nodes", "load"]
_PREDICTED = ["rate_per_s", "predicted_p99_ms", "long_run_p99_ms", "limit_ms", "advised_nodes"]


def probes(samples: pd.DataFrame, by: str) -> dict[str, Probed]:
    rows = _step(samples, "probe", by, "probed")
    return {name: Probed.model_validate_json(text) for name, text in rows.to_numpy()}


def questions(samples: pd.DataFrame) -> pd.DataFrame:
    """From one run of `sizing`: a row for each cluster that ran and each limit."""
    predicted = _step(samples, "predict", *_CELL, *_PREDICTED)
    rows = predicted.merge(_step(samples, "live", *_CELL, "p99_ms", "requests"), on=_CELL)
    nodes = probes(samples, "kind")
    rows = rows[rows.kind.isin(nodes)].reset_index(drop=True)  # the simple rules need the probe
    return rows.astype({"nodes": int}).assign(model=[nodes[x].fit.model for x in rows.kind])


def clusters(samples: pd.DataFrame) -> pd.DataFrame:
    """A row for each cluster, with its live `p99_ms` and a column for each method's."""
    rows = questions(samples).drop_duplicates(_CELL).reset_index(drop=True)
    each: list[Any] = list(rows.itertuples())
    expected = {
        SIZE: rows.predicted_p99_ms,
        LONG_RUN: rows.long_run_p99_ms,
        MMC: [
            simple_rules.mmc_p99_ms(x.model, x.nodes, x.rate_per_s) + counts.SCHEDULER_MS
            for x in each
        ],
        CAPACITY: [x.model.alone_ms(99) + counts.SCHEDULER_MS for x in each],
    }
    return rows[[*_CELL, "rate_per_s", "requests", "p99_ms"]].assign(**expected)


def errors(rows: pd.DataFrame, method: str) -> pd.Series:
    """Of `clusters`, as shares of the live p99."""
    return (rows[method] / rows.p99_ms - 1).abs()


def scores(samples: pd.DataFrame) -> pd.DataFrame:
    """A row for each method. A cluster that missed a limit shows that so many nodes are too few
    for its rate. One that kept it shows that any more are too many."""
    ran, asked = clusters(samples), questions(samples)
    each: list[Any] = list(asked.itertuples())
    advised = {
        SIZE: asked.advised_nodes,
        LONG_RUN: asked.advised_nodes,
        MMC: [simple_rules.nodes_by_mmc(x.model, x.rate_per_s, x.limit_ms) for x in each],
        CAPACITY: [simple_rules.nodes_by_capacity(x.model, x.rate_per_s, x.limit_ms) for x in each],
    }
    missed, rows = asked.p99_ms > asked.limit_ms, {}
    for method, its in advised.items():
        would_do = pd.Series(its, dtype=float) <= asked.nodes  # False where it advises none
        rows[method] = {
            "median_error": errors(ran, method).median(),
            "worst_error": errors(ran, method).max(),
            "too_few": int((missed & would_do).sum()),
            "missed": int(missed.sum()),
            "too_many": int((~missed & ~would_do).sum()),
            "kept": int((~missed).sum()),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")


def score_table(by_run: dict[str, pd.DataFrame]) -> pd.DataFrame:
    rows = pd.concat(by_run, names=["run"]).reset_index()
    return pd.DataFrame(
        {
            "method": rows.method,
            "median error, %": 100 * rows.median_error,
            "worst error, %": 100 * rows.worst_error,
            "too few nodes": rows.too_few.astype(str) + " of " + rows.missed.astype(str),
            "too many": rows.too_many.astype(str) + " of " + rows.kept.astype(str),
            "run": rows.run,
        }
    )


def cluster_table(rows: pd.DataFrame) -> pd.DataFrame:
    titles = {"rate_per_s": "requests/s", "p99_ms": "live p99, ms"}
    titles |= {method: f"{method}, ms" for method in (SIZE, LONG_RUN, MMC, CAPACITY)}
    return rows.rename(columns=titles).assign(**{"error of size, %": 100 * errors(rows, SIZE)})


def plot_clusters(rows: pd.DataFrame) -> None:
    palette = style.colours(rows.kind)
    every = rows[["p99_ms", SIZE, MMC, CAPACITY]].to_numpy(float)
    ends = [every.min() / 1.3, every.max() * 1.3] if every.size else [1, 10]
    for ax, method in zip(style.panels(3, sharey=True), (SIZE, MMC, CAPACITY), strict=True):
        ax.plot(ends, ends, color=style.GREY, linewidth=1)
        for kind, its in rows.groupby("kind", sort=False):
            ax.scatter(its[method], its.p99_ms, s=22, color=palette[kind], label=kind, zorder=3)
        ax.set(title=method, xlabel="predicted p99, ms", ylabel="live p99, ms")
        ax.set(xlim=ends, ylim=ends)
        style.log_axis(ax, "x")
        style.log_axis(ax, "y")
    if len(rows):
        ax.legend()


def highest_rates(samples: pd.DataFrame) -> pd.DataFrame:
    """From one run of `real_model`: for each server, the highest rate within the limit."""
    ladders, rows = _step(samples, "live", "server", "rate_per_s", "p99_ms"), []
    told = _step(samples, "probe", "server", "limit_ms", "predicted_per_s").set_index("server")
    for server, node in probes(samples, "server").items():
        limit_ms, predicted_per_s = told.loc[server]
        measured = _crossing(ladders[ladders.server == server], limit_ms)
        rows.append(
            {
                "server": server,
                "limit_ms": limit_ms,
                "measured": measured,
                SIZE: predicted_per_s,
                MMC: simple_rules.rate_by_mmc(node.fit.model, limit_ms),
                CAPACITY: node.fit.model.capacity_per_s,
                "error": abs(predicted_per_s / measured.value - 1),
            }
        )
    columns = ["server", "limit_ms", "measured", SIZE, MMC, CAPACITY, "error"]
    return pd.DataFrame(rows, columns=columns)


def rate_table(rows: pd.DataFrame) -> pd.DataFrame:
    titles = {"limit_ms": "p99 limit, ms", "error": "error of size, %"}
    titles |= {name: f"{name}, requests/s" for name in ("measured", SIZE, MMC)}
    shown = rows.assign(server=rows.server.map(SERVERS), error=100 * rows.error)
    return shown.rename(columns=titles | {CAPACITY: "capacity, requests/s"})


def plot_ladders(samples: pd.DataFrame, rates: pd.DataFrame) -> None:
    ladders = _step(samples, "live", "server", "rate_per_s", "p99_ms")
    axes = np.atleast_1d(style.panels(max(1, len(rates))))
    for ax, row in zip(axes, rates.to_dict("records"), strict=False):
        its = ladders[ladders.server == row["server"]]
        ax.plot(its.rate_per_s, its.p99_ms, "o", color=style.INK, label="measured")
        ax.axhline(row["limit_ms"], color=style.GREY, linestyle="--", label="the limit")
        for method, colour in {SIZE: style.BLUE, MMC: style.ORANGE, CAPACITY: style.RED}.items():
            ax.axvline(row[method], color=colour, label=method)
        ax.set(title=SERVERS[row["server"]], xlabel="requests/s", ylabel="p99, ms", ylim=0)
    if len(rates):
        axes[0].legend()


def _crossing(ladder: pd.DataFrame, limit_ms: float) -> Estimate:
    """The rate at which p99 reaches the limit, with a 95% interval. A queue's delay goes as one
    over its spare capacity, so 1 / p99 is nearly straight. It is NaN where that does not fall."""
    if len(ladder) < 3:
        return Estimate(np.nan)
    rates, inverse = ladder.rate_per_s.to_numpy(float), 1 / ladder.p99_ms.to_numpy(float)
    slope, start = np.polyfit(rates, inverse, 1)
    if slope >= 0:
        return Estimate(np.nan)
    rate = (1 / limit_ms - start) / slope
    # The scatter about the line, carried to the crossing as in any linear calibration.
    scatter = np.std(inverse - start - slope * rates, ddof=2) / -slope
    reach = scatter * np.sqrt(
        1 / len(rates) + (rate - rates.mean()) ** 2 / (len(rates) * rates.var())
    )
    reach *= t_reach(len(rates) - 2)
    return Estimate(rate, max(0, rate - reach), rate + reach) if rate > 0 else Estimate(np.nan)


def _step(samples: pd.DataFrame, step: str, *columns: str) -> pd.DataFrame:
    """Its rows have these columns even where every cell failed."""
    rows = samples.reindex(columns=["step", *columns])
    return rows[rows.step == step].drop(columns="step").astype({columns[0]: str})

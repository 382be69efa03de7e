"""The trial that every rule gets: it sees a curve's first counts, and forecasts the rest.

A table of curves has the columns code, case, machine, build, nodes and seconds.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from breakeven import scaling
from breakeven.scaling import Count, Curve

CASE = ["code", "case", "machine"]
CURVE = [*CASE, "build"]
OURS, LAST_TWO = "ours", "Amdahl through the last two"

Times = Mapping[int, float]
Rule = Callable[[Times, int], float]  # from the times that were seen, the seconds on so many nodes


def linear(seen: Times, nodes: int) -> float:
    return seen[max(seen)] * max(seen) / nodes


def amdahl_through_all(seen: Times, nodes: int) -> float:
    """Least squares in the relative error, with neither term below zero."""
    counts, seconds = np.array(list(seen.items())).T
    terms = np.column_stack([1 / seconds, 1 / (counts * seconds)])
    fitted = np.linalg.lstsq(terms, np.ones(len(seen)))[0]
    if fitted.min() < 0:
        fitted = (fitted > 0) * terms.sum(axis=0) / (terms**2).sum(axis=0)
    return float(fitted @ [1, 1 / nodes])


RULES: dict[str, Rule] = {
    LAST_TWO: scaling.amdahl,
    "Amdahl through all": amdahl_through_all,
    "linear scaling": linear,
}


def as_curves(runs: pd.DataFrame) -> pd.DataFrame:
    """From a row for each run, curves of the same kind as the published ones: medians of repeats,
    at counts that are 1.75 times apart, and at least four of them."""
    medians = runs.groupby([*CURVE, "nodes"], as_index=False).seconds.median()
    kept = []
    for _, rows in medians.groupby(CURVE):
        counts: list[int] = []
        for nodes in rows.nodes:
            if not counts or nodes >= scaling.STEP * counts[-1]:
                counts.append(nodes)
        kept += list(rows.index[rows.nodes.isin(counts)]) if len(counts) >= 4 else []
    return medians.loc[kept]


def whole_node_vasp(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """From the cross-platform study's tables: the main loop, at each count's fastest NCORE."""
    cores = tables["vasp"].machine.map(tables["machines"].set_index("machine").cores)
    runs = tables["vasp"][tables["vasp"].ranks == tables["vasp"].nodes * cores]
    by_ncore = runs.groupby(["machine", "nodes", "ncore"]).loop_s.median()
    best = by_ncore.groupby(["machine", "nodes"]).min().reset_index(name="seconds")
    return best.assign(code="VASP", case="TiO2", build="6.5.1")


def _split(curves: pd.DataFrame, timed: int) -> Iterator[tuple[dict[str, str], Times, Times]]:
    """Each curve's names, its first `timed` counts, and the later ones that can be forecast."""
    for names, rows in curves.sort_values("nodes").groupby(CURVE):
        times = list(zip(rows.nodes, rows.seconds, strict=True))
        seen = dict(times[:timed])
        later = {nodes: s for nodes, s in times[timed:] if nodes <= scaling.FARTHEST * max(seen)}
        if later:
            yield dict(zip(CURVE, names, strict=True)), seen, later


def without_each_code(
    known: pd.DataFrame, codes: Iterable[str]
) -> dict[str, dict[int, scaling.Doubt]]:
    """For each of `codes`, what the other codes' curves teach."""
    return {code: scaling.learn(known[known.code != code]) for code in codes}


def score(
    curves: pd.DataFrame,
    doubts: Mapping[str, Mapping[int, scaling.Doubt]],
    rules: Mapping[str, Rule] = RULES,
    timed: int = 3,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each rule's forecasts, and one for each rule's advice on each curve.

    Only ours has a range, and leans to the safe side. The other rules trust their forecasts.
    """
    forecasts, decisions = [], []
    for names, seen, later in _split(curves, timed):
        said = {OURS: Curve(_exact(seen), doubts[names["code"]]).at(later)}
        for name, rule in rules.items():
            said[name] = _exact({**seen, **{nodes: rule(seen, nodes) for nodes in later}})
        truth = {**seen, **later}
        for name, counts in said.items():
            row = {**names, "rule": name}
            for count in counts[timed:]:
                forecasts.append(row | _missed(count, truth[count.nodes], max(seen)))
            decisions.append(row | _judged(scaling.most_nodes(counts).nodes, truth))
    return pd.DataFrame(forecasts), pd.DataFrame(decisions)


def _exact(times: Times) -> list[Count]:
    return [Count.timed(nodes, seconds) for nodes, seconds in times.items()]


def _missed(count: Count, true_s: float, last: int) -> dict[str, Any]:
    has_range = not count.is_timed
    return {
        "beyond": count.nodes / last,
        "too_fast": true_s > count.seconds,
        "error": max(true_s / count.seconds, count.seconds / true_s),
        "held": float(count.low_s <= true_s <= count.high_s) if has_range else np.nan,
        "width": count.high_s / count.low_s if has_range else np.nan,
    }


def _judged(nodes: int, truth: Times) -> dict[str, Any]:
    """Against the count that the true times would have chosen."""
    right = scaling.most_nodes(_exact(truth)).nodes
    cost = nodes * truth[nodes] / (right * truth[right])
    return {
        "right": nodes == right,
        "too_many": nodes > right,
        "too_few": nodes < right,
        "extra_node_hours": max(0, cost - 1) if nodes > right else 0,
        "time_ratio": truth[nodes] / truth[right],
    }


def weights(rows: pd.DataFrame) -> pd.Series:
    """Each case on each machine weighs alike, however many builds and counts it has."""
    return 1 / rows.groupby(CASE).code.transform("size")


def quantile(rows: pd.DataFrame, column: str, level: float = 0.5) -> float:
    return float(np.quantile(rows[column], level, weights=weights(rows), method="inverted_cdf"))


def mean(rows: pd.DataFrame, column: str) -> float:
    return float(np.average(rows[column], weights=weights(rows)))


def summary(forecasts: pd.DataFrame, decisions: pd.DataFrame) -> pd.DataFrame:
    """By rule."""
    scores = {}
    for rule, its in forecasts.groupby("rule", sort=False):
        advice = decisions[decisions.rule == rule]
        scores[rule] = {
            "decisions": len(advice),
            "forecasts": len(its),
            "error": quantile(its, "error"),
            "p90": quantile(its, "error", 0.9),
            "too_fast": mean(its, "too_fast"),
            "held": mean(its, "held"),
            "width": quantile(its, "width"),
            **{x: mean(advice, x) for x in ("right", "too_many", "too_few", "extra_node_hours")},
            "time_ratio": mean(advice, "time_ratio"),
        }
    return pd.DataFrame(scores).T.rename_axis("rule")


def forecast_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Of a `summary`, for a reader."""
    return pd.DataFrame(
        {
            "median error, %": 100 * (scores.error - 1),
            "90th percentile, %": 100 * (scores.p90 - 1),
            "optimistic, %": 100 * scores.too_fast,
            "range held, %": 100 * scores.held,
        }
    ).round()


def decision_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Of a `summary`, for a reader."""
    shares = scores[["right", "too_many", "too_few", "extra_node_hours"]]
    table = (100 * shares).round()
    table.columns = ["right, %", "too many, %", "too few, %", "extra node-hours, %"]
    return table.assign(**{"time, × the right count's": scores.time_ratio})

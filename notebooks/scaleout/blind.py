"""Scoring `breakeven size`: probe one node, fix every prediction, and only then run clusters."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

import pandas as pd
from breakeven.advice.size.probe import probe, schedule

from breakeven.advice.size import checks, counts
from breakeven.harness import Experiment, grid
from breakeven.harness.servers import Servers
from helpers.cluster import load, sleeper
from helpers.cluster.slots import percentile
from helpers.transport import connect
from helpers.transport.interface import Arrays
from helpers.workloads.model_inputs import Feed, shapes_of

Row = dict[str, Any]

REAL = "real"  # the one kind there is, where `cluster` names nodes
_PATIENCE_S = 60  # no request is given up on, since that would cut off the tail
_SENDERS_PER_NODE, _FEWEST_SENDERS = 16, 48
_DRAWS = 15


def kinds_of(settings: Any) -> list[str]:
    return [REAL] if settings.cluster["nodes"] else list(settings.kinds)


def cells_of(settings: Any, kind: str) -> list[Row]:
    most = _node_count(settings)
    nodes = [count for count in settings.nodes if count <= most] or [most]
    return grid(kind=[kind], nodes=nodes, load=settings.loads)


class Fleet(Servers):
    """The nodes of one kind, and for each count a scheduler in front of every group of so many.

    So eight nodes are one cluster of eight, or eight clusters of one, whose latencies are pooled.
    That gives small clusters as many requests to be judged on as large ones.
    """

    def __init__(self, experiment: Experiment, kind: str, counts: Sequence[int]) -> None:
        super().__init__()
        self._settings, self._cpus = experiment.settings, experiment.cpus
        try:
            urls = self._settings.cluster["nodes"] or self._sleepers(kind)
            started = {count: self._schedulers(urls, count) for count in counts}
            self.first_node = urls[0]
            self.schedulers = {count: [x.url for x in its] for count, its in started.items()}
        except BaseException:
            self.close()
            raise

    def _sleepers(self, kind: str) -> list[str]:
        node, seed = self._settings.kinds[kind], self._settings.seed
        setup = node["mean_ms"], node["sigma"], node["slots"]
        started = [
            self.module(sleeper.__name__, *setup, seed + place, cpus=self._cpus)
            for place in range(_node_count(self._settings))
        ]
        return [each.url for each in started]

    def _schedulers(self, urls: Sequence[str], count: int) -> list[Any]:
        patient = f"--node-timeout-s={_PATIENCE_S}", f"--deadline-s={_PATIENCE_S}"
        groups = [urls[first : first + count] for first in range(0, len(urls) - count + 1, count)]
        return [
            self.scheduler(*patient, *(f"--node={url}" for url in group), cpus=self._cpus)
            for group in groups
        ]


def probed(settings: Any, url: str, seconds: float, step: str, kind: str) -> Row:
    """What `breakeven size` does to a node. `probed` is all that it learns, as JSON."""
    model, arrays = _request(settings, url)
    found = probe(url, model, arrays, seconds, seed=settings.seed)
    return {
        "capacity_per_s": found.fit.model.capacity_per_s,
        "slots": found.fit.model.slots,
        "shapes": shapes_of(arrays),
        "probed": found.model_dump_json(),
    }


def nodes_in(samples: pd.DataFrame) -> dict[str, checks.Probed]:
    """By kind, from the rows of `probed`."""
    rows = samples.reindex(columns=["kind", "probed"]).dropna()
    return {kind: checks.Probed.model_validate_json(text) for kind, text in rows.to_numpy() if text}


def predicted(settings: Any, node: checks.Probed, step: str, **cell: Any) -> Iterator[Row]:
    """A row for each limit: the count that `size` advises, beside the p99 that it expects."""
    nodes, fit = cell["nodes"], node.fit
    plans = _plans(settings, node, nodes, cell["load"])
    p99_ms = checks.predicted(fit, [schedule(**plan) for plan in plans], _DRAWS, nodes).p99_ms
    rate_per_s = plans[0]["rate_per_s"]
    long_run_ms = counts.p99_ms(fit.model, nodes, rate_per_s)
    expected = {
        "rate_per_s": rate_per_s,
        "predicted_p99_ms": p99_ms.value + counts.SCHEDULER_MS,
        # A lone node has no scheduler when `size` plans it, but has one here.
        "long_run_p99_ms": long_run_ms + (counts.SCHEDULER_MS if nodes == 1 else 0),
    }
    for limit_ms in settings.limits_ms:
        advised = counts.planned(fit, rate_per_s, limit_ms, node.slowdown)
        yield expected | {"limit_ms": limit_ms, "advised_nodes": advised or math.nan}


def live(
    settings: Any, node: checks.Probed, schedulers: dict[int, list[str]], step: str, **cell: Any
) -> Row:
    urls = schedulers[cell["nodes"]]
    model, arrays = _request(settings, urls[0])
    senders = max(_FEWEST_SENDERS, _SENDERS_PER_NODE * cell["nodes"])

    def run(url: str, plan: Row) -> tuple[Row, list[load.Request]]:
        return load.generate(url, model, arrays, clients=senders, timeout_s=_PATIENCE_S, **plan)

    with ThreadPoolExecutor(len(urls)) as pool:
        runs = list(pool.map(run, urls, _plans(settings, node, cell["nodes"], cell["load"])))
    timed = [each for _, requests in runs for each in requests if each.planned_s >= 0]
    if (failed := sum(bool(each.error) for each in timed)) or not timed:
        return {"status": "error", "detail": f"{failed} of {len(timed)} requests failed"}
    return {
        "requests": len(timed),
        "p99_ms": percentile([each.latency_ms for each in timed], 99),
        "lag_p99_ms": percentile([each.lag_ms for each in timed], 99),
        "host_idle_share": runs[0][0]["host_idle_share"],
    }


def _plans(settings: Any, node: checks.Probed, nodes: int, share: float) -> list[Row]:
    """The arrivals at each cluster. A fuller queue forgets more slowly, so it gets a longer run."""
    seconds = settings.run_s * 0.5 / (1 - share)
    plan = {
        "seconds": seconds,
        "rate_per_s": share * nodes * node.fit.model.capacity_per_s,
        "warm_up_s": 0.05 * seconds,
    }
    first_seed = settings.seed + 10_000 * nodes + 100 * round(100 * share)
    return [plan | {"seed": first_seed + place} for place in range(_node_count(settings) // nodes)]


def _node_count(settings: Any) -> int:
    return len(settings.cluster["nodes"]) or max(settings.nodes)


def _request(settings: Any, url: str) -> tuple[str, Arrays]:
    cluster = settings.cluster
    if cluster["nodes"]:
        model, feed = cluster["model"], Feed.of(cluster["shape"], cluster["inputs"])
    else:
        model, feed = sleeper.MODEL, Feed.of(["data=1"], None)
    with closing(connect(url)) as client:
        return model, load.inputs_for(client, model, None, 0, feed)

"""What the live experiments share: their cells, their clusters, and a run as one row."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import Any

import pandas as pd

from breakeven.harness import Experiment, grid
from breakeven.harness.servers import Servers
from helpers.cluster import load, traffic
from helpers.cluster.board import TOP_MHZ
from helpers.cluster.sender import Request, Sender
from helpers.errors import InputError, WireError
from helpers.transport import Client, connect
from helpers.transport.interface import Arrays
from helpers.transport.launch import Server
from helpers.workloads.model_inputs import Feed, shapes_of

Cell = dict[str, Any]

_HEATING = (1, 0.9, 0.86)  # the published boards did not heat alike


def cells_of(settings: Any) -> list[Cell]:
    """Every combination within each sweep. A rate of 0 is the closed loop.

    Real nodes cannot be capped or have their fans stopped from here, so they skip those cells.
    """
    cells: list[Cell] = []
    for sweep in settings.sweeps:
        combinations = grid(**sweep | {"rate_per_node": sweep["rate_per_node"] or [0]})
        cells += [cell for cell in combinations if cell not in cells]
    if real := settings.cluster["nodes"]:
        cells = [
            x for x in cells if x["nodes"] <= len(real) and x["cap_mhz"] == TOP_MHZ and x["fan"]
        ]
    if not cells:
        raise InputError(
            f"No sweep fits the {len(real)} nodes under 'cluster'. Change its 'nodes'."
        )
    return cells


def in_rounds(cells: Sequence[Cell], repeats: int) -> list[Cell]:
    """Every round runs each cell once, and starts one cell further on."""
    return [
        {"repeat": repeat, **cells[(place + repeat) % len(cells)]}
        for repeat in range(1, repeats + 1)
        for place in range(len(cells))
    ]


def save(experiment: Experiment, samples: pd.DataFrame) -> None:
    """As measured if the nodes were real, and otherwise as emulated."""
    if real := experiment.settings.cluster["nodes"]:
        # Every caption names the hardware, so what the model was sent goes there.
        sent = "".join(
            f", sent {shapes}"
            for shapes in samples.reindex(columns=["shapes"]).shapes.dropna().unique()
        )
        experiment.save(
            samples, evidence="measured", accelerator=f"{len(real)} nodes (remote{sent})"
        )
    else:
        experiment.save(samples, evidence="emulated")


class Clusters(Servers):
    """A scheduler for each cell, in front of real nodes or else of emulated boards.

    They run until the `with` block ends. Cells that differ only in their load share a scheduler.
    `urls` goes by each cell's `key`.
    """

    def __init__(self, experiment: Experiment, cells: Sequence[Cell]) -> None:
        super().__init__()
        self._cpus, self._settings = experiment.cpus, experiment.settings
        self._real = self._settings.cluster["nodes"]
        self._scale = slowdown(self._settings)
        self._started: dict[tuple[Any, ...], Server] = {}
        try:
            boards = [self._boards(cell) for cell in cells]  # all start before any is waited for
            schedulers = list(map(self._scheduler, cells, boards))
            self.urls = {key(x): its.url for x, its in zip(cells, schedulers, strict=True)}
        except BaseException:
            self.close()
            raise

    def _scheduler(self, cell: Cell, boards: Sequence[Server]) -> Server:
        nodes = self._real[: cell["nodes"]] or [board.url for board in boards]
        options = [f"--node={url}" for url in nodes]
        options += [
            f"--policy={cell['policy']}",
            f"--connections={cell['connections']}",
            f"--heartbeat-s={self._settings.heartbeat_s * self._scale}",
            f"--node-timeout-s={3 * self._scale}",
            f"--deadline-s={5 * self._scale}",
        ]
        if cell["stale"]:
            options.append("--stale")
        return self._once(self.scheduler, *options)

    def _boards(self, cell: Cell) -> list[Server]:
        return [] if self._real else [self._board(cell, place) for place in range(cell["nodes"])]

    def _board(self, cell: Cell, place: int) -> Server:
        setup = {
            "time_scale": self._scale,
            "thermal_s": self._settings.thermal_s,
            "seed": self._settings.seed + place,
            "cap_mhz": float(cell["cap_mhz"]) if place == 0 else TOP_MHZ,
            "fan": cell["fan"],
            "heating": _HEATING[place % len(_HEATING)],
        }
        board = ",".join(f"{name}={value}" for name, value in setup.items())
        return self._once(self.worker, "--grpc=127.0.0.1:0", f"--board={board}")

    def _once(self, start: Callable[..., Server], *options: str) -> Server:
        if options not in self._started:
            self._started[options] = start(*options, cpus=self._cpus)
        return self._started[options]


def key(cell: Cell) -> frozenset[Any]:
    return frozenset(cell.items())


def slowdown(settings: Any) -> float:
    """Real seconds to one of the cluster's. Real nodes cannot be slowed."""
    return 1 if settings.cluster["nodes"] else float(settings.time_scale)


def requests_of(settings: Any) -> dict[str, Any]:
    """What `one_run` is to send: the payload to a board, or a real model's inputs."""
    cluster = settings.cluster
    return {
        "model": cluster["model"],
        "length": settings.payload_bytes if cluster["model"] == "board" else None,
        "feed": Feed.of(cluster.get("shape", {}), cluster.get("inputs")),
    }


def generate(
    url: str, model: str, arrays: Arrays, seconds: float, *, clients: int, **options: Any
) -> tuple[dict[str, Any], list[Request]]:
    """The same arrays over and over, which is fair on our own servers, since they have no cache.

    It gives a summary, and every request. The options are those of `load.run`.
    """
    deck = traffic.Deck([arrays], [b""], seed=0)
    with Sender(traffic.Model(url, model), deck, clients) as sender:
        if options.get("rate_per_s"):
            sender.open_all(_greet)
        found = load.run(sender, seconds, **options)
    return load.summary(found), found.requests


def _greet(client: Client) -> None:
    with suppress(WireError):  # a fault is left for the requests
        client.describe(1)


def one_run(
    url: str,
    model: str,
    length: int | None,
    seconds: float,
    scale: float = 1,
    feed: Feed | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Rates and latencies are on the emulated clock, which runs `scale` times slower.

    A run with over 1% of errors is not valid.
    """
    with closing(connect(url)) as client:
        arrays, before = traffic.inputs_for(client, model, length, 0, feed), client.describe()
        summary, requests = generate(url, model, arrays, seconds, **options)
        after = client.describe()
    medians = [node["p50_ms"] for node in summary["nodes"].values()]
    errors = sum(summary["errors"].values())
    if not summary["requests"]:
        detail = f"no request was timed in {seconds:g} s. Idle the machine, or raise run_s."
        return {"status": "error", "detail": detail}
    if not medians or errors > 0.01 * summary["requests"]:
        return {"status": "error", "detail": f"{summary['errors']} of {summary['requests']}"}
    spent = {name: after[name] - before[name] for name in ("user_s", "kernel_s")}
    kept = ("requests", "host_idle_share", "generator_cores", "retransmitted_segments")
    return {
        "throughput_per_s": summary["throughput_per_s"] * scale,
        **{name: summary[name] / scale for name in ("p50_ms", "p95_ms", "p99_ms", "lag_p99_ms")},
        "spread": max(medians) / min(medians),
        "errors": errors,
        "shapes": shapes_of(arrays),
        **{name: summary[name] for name in kept},
        **{f"{name[:-2]}_ms": 1000 * used / len(requests) for name, used in spent.items()},
        "detail": " ".join(summary["warnings"]),
    }

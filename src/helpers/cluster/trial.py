"""What the live experiments share: clusters that are started once, and a run as one row."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from helpers.cluster import load
from helpers.cluster.board import TOP_MHZ
from helpers.transport import connect
from helpers.transport._launch import Server, Servers

_HEATING = (1, 0.9, 0.86)  # the published boards did not heat alike


class Clusters(Servers):
    """A scheduler for each cell, in front of `nodes` or else of emulated boards."""

    def __init__(
        self, cpus: Sequence[int], nodes: Sequence[str], heartbeat_s: float, **board: float
    ) -> None:
        super().__init__()
        self._cpus, self._nodes, self._board = cpus, nodes, board
        self._scale = 1 if nodes else board["time_scale"]
        self._heartbeat_s = heartbeat_s * self._scale
        self._started: dict[tuple[Any, ...], Server] = {}

    def start(self, cells: Sequence[Mapping[str, Any]]) -> list[str]:
        """Each cell's URL. Cells that differ only in their load share a scheduler."""
        boards = [self._boards(cell) for cell in cells]
        schedulers = [
            self._once(
                "helpers.commands.scheduler",
                *(f"--node={url}" for url in self._nodes[: cell["nodes"]] or [x.url for x in its]),
                *(f"--{name}={cell[name]}" for name in ("policy", "connections")),
                *["--stale"] * cell["stale"],
                f"--heartbeat-s={self._heartbeat_s}",
                f"--node-timeout-s={3 * self._scale}",
                f"--deadline-s={5 * self._scale}",
            )
            for cell, its in zip(cells, boards, strict=True)
        ]
        return [each.url for each in schedulers]

    def _boards(self, cell: Mapping[str, Any]) -> list[Server]:
        def board(place: int) -> Server:
            own = {"cap_mhz": TOP_MHZ if place else float(cell["cap_mhz"]), "fan": cell["fan"]}
            own |= {"heating": _HEATING[place % 3], "seed": self._board["seed"] + place}
            setup = ",".join(f"{key}={value}" for key, value in (self._board | own).items())
            return self._once("helpers.commands.worker", "--grpc=127.0.0.1:0", f"--board={setup}")

        return [] if self._nodes else [board(place) for place in range(cell["nodes"])]

    def _once(self, *command: str) -> Server:
        if command not in self._started:
            self._started[command] = self.module(*command, cpus=self._cpus)
        return self._started[command]


def one_run(
    url: str, model: str, length: int, seconds: float, scale: float = 1, **options: Any
) -> dict[str, Any]:
    """Rates and latencies are on the emulated clock, which runs `scale` times slower."""
    with closing(connect(url)) as client:
        arrays, before = load.inputs_for(client, model, length, 0), client.describe()
        summary, requests = load.generate(url, model, arrays, seconds, **options)
        after = client.describe()
    medians = [node["p50_ms"] for node in summary["nodes"].values()]
    errors = sum(summary["errors"].values())
    if not medians or errors > 0.01 * summary["requests"]:
        return {"status": "error", "detail": f"{summary['errors']} of {summary['requests']}"}
    spent = {name: after[name] - before[name] for name in ("user_s", "kernel_s")}
    kept = ("requests", "host_idle_share", "generator_cores", "retransmitted_segments")
    return {
        "throughput_per_s": summary["throughput_per_s"] * scale,
        **{name: summary[name] / scale for name in ("p50_ms", "p95_ms", "p99_ms", "lag_p99_ms")},
        "spread": max(medians) / min(medians),
        "errors": errors,
        **{name: summary[name] for name in kept},
        **{f"{name[:-2]}_ms": 1000 * used / len(requests) for name, used in spent.items()},
        "detail": " ".join(summary["warnings"]),
    }

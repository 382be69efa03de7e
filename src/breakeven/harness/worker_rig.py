"""A worker and its links for one sweep, and timed passes over them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from breakeven.data.root import project_root
from breakeven.harness._cells import Row
from breakeven.harness.child import Child
from breakeven.harness.servers import Servers
from breakeven.harness.timing import interleaved
from helpers.errors import WireError
from helpers.placement import Session
from helpers.system import machine
from helpers.transport import connect
from helpers.workloads import WorkloadError, load

if TYPE_CHECKING:
    from breakeven.harness.experiment import Experiment

_QUICKEST = "onnx"  # to load, for a worker that is only to echo


class Rig(Servers):
    """The `workers` that the config names, or else a local one that serves `workloads`.

    Open it in a `with` block in the cell that uses it, so that the cell can be run again.
    """

    def __init__(
        self, experiment: "Experiment", workers: Sequence[str], workloads: Iterable[str] = ()
    ) -> None:
        super().__init__(project_root())
        self._far = [] if workers else experiment.set_aside_cores()
        self._near = [cpu for cpu in experiment.cpus if cpu not in self._far] or experiment.cpus
        self._real, self._child = bool(workers), Child(self._far)
        self.callback(experiment.take_back_cores)
        self.callback(self._child.close)
        try:
            named = [f"--workload={each}" for each in workloads or [_QUICKEST]]
            self._urls = list(workers)
            if not workers:
                local = self.worker(*named, cpus=self._far)
                experiment.watch(local.process.pid)
                self._urls = local.urls
        except BaseException:
            self.close()
            raise

    def urls(self, wire: str, only: bool = False) -> list[str]:
        """Real workers are used on whichever wire was given, unless `only`."""
        return [url for url in self._urls if url.startswith(wire) or (self._real and not only)]

    def links(self, mbit_per_s: Sequence[float], round_trip_ms: float) -> dict[float, str]:
        """The first worker's URL through a link of each speed."""
        url = self.urls("tcp")[0]
        relays = {speed: self.link(url, speed, round_trip_ms, self._near) for speed in mbit_per_s}
        return {speed: relay.url for speed, relay in relays.items()}

    def there(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call `function` in a process that shares the local worker's cores, and stays."""
        return self._child.call(partial(function, *arguments), 120, machine.free_bytes())

    def accelerator(self) -> str | None:
        """What the workers add to the machine that the run describes."""
        found: list[str] = []
        for url in self.urls("tcp"):
            # One that does not answer has failed its cells already, and those rows say why.
            with suppress(WireError), closing(connect(url)) as client:
                about = client.describe()
                found += (
                    [about.get("hardware", "a server")] if self._real else about["accelerators"]
                )
        if not found:
            return None
        names = " and ".join(dict.fromkeys(found))
        return f"{names} (remote)" if self._real else names


def checked(rows: list[Row], sessions: Mapping[Any, Session], **labels: Any) -> list[Row]:
    """The rows, with a status on all of a path's if its last result fails the workload's check."""
    faults = {}
    for path, session in sessions.items():
        try:
            session.verify()
        except WorkloadError as error:
            faults[path] = {"status": "wrong_answer", "detail": str(error)}
    return [labels | row | faults.get(row["path"], {}) for row in rows]


def over_links(
    source: str,
    size: int,
    clients: Mapping[str, float],
    links: Mapping[float, str],
    repeats: int,
    **sent: Any,
) -> list[Row]:
    """Local passes for each client's slowdown, in turn with remote passes over each link.

    `sent` is a model's `shape` and `inputs`, as for `load`.
    """
    with ExitStack() as stack:
        opened = partial(Session, load(source, **sent), size)
        speeds = {f"link {speed:g}": speed for speed in links}
        sessions = {name: opened(slowdown=slowdown) for name, slowdown in clients.items()}
        sessions |= {path: opened([links[speed]]) for path, speed in speeds.items()}
        calls = {
            path: partial(stack.enter_context(session).run, "remote" if path in speeds else "local")
            for path, session in sessions.items()
        }
        rows = [
            {"path": path, "mbit_per_s": speeds.get(path), "repeat": repeat, "seconds": seconds}
            for path, repeat, seconds, _ in interleaved(calls, repeats, settle_s=0.005)
        ]
        out, back = sessions[next(iter(speeds))].moved()
        return checked(rows, sessions, size=size, sent_bytes=out, back_bytes=back)

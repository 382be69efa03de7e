"""Whether a device across a link pays for a workload, by size and link speed."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from breakeven.advice.remote.calculator import GROWTH, RemoteCalculator
from breakeven.advice.remote.gain import MAP_LINKS, Judged, Link, RemoteGain
from breakeven.advice.remote.job import RemoteJob
from breakeven.stats import Estimate, mean, pays_from
from breakeven.words import about, plain, times

WORKER_COLUMNS = ["compute_s", "tiles", "hardware", "is_named", "probed_mbit_per_s", "probed_ms"]


def jobs_of(rows: pd.DataFrame) -> dict[int, RemoteJob]:
    """By size, as the worker computed it.

    A stored run may have only the largest size, over the emulated links. Its time on the
    fastest of those stands for the computing, and it counts as one tile.
    """
    if (rows.part == "worker").any():
        by_size = rows[rows.part == "worker"].groupby("size")[list(RemoteJob._fields)].first()
        return {size: RemoteJob(*job) for size, job in by_size.iterrows()}
    linked = rows[rows.mbit_per_s == rows.mbit_per_s.max()]
    return {
        size: RemoteJob(its.sent_bytes.max(), its.back_bytes.max(), its.seconds.median())
        for size, its in linked.groupby("size")
    }


@dataclass(frozen=True)
class RemoteMap:
    """One client against one far device. The dicts go by size."""

    client: str
    device: str
    jobs: dict[int, RemoteJob]
    local_s: dict[int, Estimate]
    mbit_per_s: float
    round_trip_ms: float
    needed: float
    model: RemoteGain

    def with_speed(self, speed: float, client: str, times: pd.DataFrame) -> "RemoteMap":
        """For a device that is `speed` times as fast as the one that took `times`."""
        local_s = {size: mean(x) for size, x in times.groupby("size").seconds if size in self.jobs}
        jobs = {n: self.jobs[n]._replace(compute_s=x.value / speed) for n, x in local_s.items()}
        device = f"a device {plain(speed)} times as fast as {client}"
        return replace(self, client=client, device=device, jobs=jobs, local_s=local_s)

    def slowed(self, slowdown: float) -> "RemoteMap":
        slower = {
            size: Estimate(*(slowdown * end for end in x)) for size, x in self.local_s.items()
        }
        return replace(self, client=f"a client {slowdown:g} times slower", local_s=slower)

    @property
    def link(self) -> Link:
        return Link(self.mbit_per_s, self.round_trip_ms)

    def calculator(self) -> RemoteCalculator:
        """It takes one time, so the interval of the largest size's goes into its doubt."""
        value, _, high = self.local_s[max(self.jobs)]
        return RemoteCalculator(replace(self.model, doubt=self.model.doubt * high / value))

    def as_inputs(self) -> dict[str, float]:
        """The largest size, as the calculator takes it."""
        least, largest = min(self.jobs), max(self.jobs)
        job, local_s = self.jobs[largest], self.local_s[largest].value
        more_data = sum(job[:2]) / max(1, sum(self.jobs[least][:2]))
        power = math.log(local_s / self.local_s[least].value, more_data) if more_data > 1 else 1
        measured = {
            "sent_mb": job.sent_bytes / 1e6,
            "back_mb": job.back_bytes / 1e6,
            "local_ms": 1000 * local_s,
            "speed": local_s / job.compute_s,
            "price": self.needed,
            "round_trip_ms": self.round_trip_ms,
        }
        return {name: float(f"{value:.3g}") for name, value in measured.items()} | {
            "tiles": int(job.tiles),
            "mbit_per_s": self.mbit_per_s,
            "iperf3_mbit_per_s": 0,
            "is_cached": 0,
            "growth": int(np.abs(np.array(list(GROWTH)) - power).argmin()),
        }

    def judged(self, size: int, link: float) -> Judged:
        job, local_s = self.jobs[size], self.local_s[size]
        return self.model.judge(job, local_s, Link(link, self.round_trip_ms), self.needed)

    def cells(self) -> pd.DataFrame:
        """A row for each size and link."""
        rows: list[dict[str, Any]] = []
        for size in sorted(self.jobs):
            for link in sorted({*MAP_LINKS, self.mbit_per_s}):
                found = self.judged(size, link)
                where = {
                    "size": size,
                    "Mbit/s": link,
                    "verdict": found.verdict,
                    "speedup": found.gain,
                }
                marks = {"extrapolated": ", ".join(found.unchecked), "mark": found.mark}
                rows.append(where | {"remote, ms": 1000 * found.remote_s} | marks)
        return pd.DataFrame(rows)

    def from_size(self) -> int | None:
        found = pays_from([(x, self.judged(x, self.mbit_per_s).verdict) for x in sorted(self.jobs)])
        return None if found is None else int(found)

    def from_link(self) -> Estimate:
        """At the largest size. The interval is that of the local time and of the model."""
        largest, doubt = max(self.jobs), self.model.doubt
        job, (value, low, high) = self.jobs[largest], self.local_s[largest]

        def link_for(local_s: float) -> float:
            return self.model.break_even_link(job, local_s, self.link, self.needed)

        # The longer the job takes here, the slower the link may be, so the ends change places.
        return Estimate(link_for(value), link_for(high * doubt), link_for(low / doubt))

    def link_beyond(self) -> str:
        """How the slowest link that pays lies outside those that were checked, if it does."""
        link, fastest = self.from_link().value, self.model.fastest_filled(self.link)
        if link < self.model.slowest_mbit_per_s:
            return f"below the slowest link checked, {plain(self.model.slowest_mbit_per_s)} Mbit/s"
        above = f"above the fastest link checked at this round trip, {about(fastest)} Mbit/s"
        return above if link > fastest else ""

    def question(self) -> str:
        device = self.device.removesuffix(f" as {self.client}")
        return (
            f"From {self.client}, over {plain(self.mbit_per_s)} Mbit/s with a round trip of "
            f"{about(self.round_trip_ms)} ms, {device}"
        )

    def outcome(self) -> str:
        start, largest = self.from_size(), max(self.jobs)
        if start:
            edge = ", the smallest that was tried" if start == min(self.jobs) else ""
            return f"pays from size {plain(start)}{edge}"
        is_lost = self.judged(largest, self.mbit_per_s).verdict == "does not pay"
        verb = "does not pay" if is_lost else "may or may not pay"
        return f"{verb} at size {plain(largest)}, the largest that was tried"

    def speedup_told(self) -> str:
        """At the size that `outcome` names."""
        at = self.judged(self.from_size() or max(self.jobs), self.mbit_per_s)
        mark = " (an extrapolation)" if at.unchecked else ""
        return f"{times(at.gain)}{mark}, where {self.needed:.2f}× is required"

    def told(self) -> tuple[str, str]:
        """The verdict, and what lies behind it."""
        reasons = f"There it gives {self.speedup_told()}. {self._link_told()}"
        return f"{self.question()} {self.outcome()}.", reasons

    def _link_told(self) -> str:
        """As in the map, a link pays only if the whole interval says so."""
        (central, least, surely), size = self.from_link(), plain(max(self.jobs))
        if math.isinf(least):
            return f"At size {size}, no link would be fast enough."
        if surely > self.model.fastest_filled(self.link):
            unsure = f"At size {size}, no link is sure to pay."
            if math.isinf(central):
                return unsure
            return (
                f"{unsure} The central estimate meets the requirement at {about(central)} Mbit/s."
            )
        if surely < (slowest := self.model.slowest_mbit_per_s):
            return f"""At size {size} it pays on every link down to {plain(slowest)} Mbit/s, the
                slowest that was checked."""
        return f"At size {size} it pays on a link of {about(surely)} Mbit/s or more."

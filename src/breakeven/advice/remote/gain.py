"""Whether a faster device across a link pays.

The time is that of a `RemoteJob`. A verdict must hold with that model's error either way.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from breakeven.advice.remote.job import PAYLOAD_SHARE, RemoteJob
from breakeven.report.decision import FAR
from breakeven.stats import Estimate, verdict

MAP_LINKS = (10, 100, 1000, 10_000)  # Mbit/s; the reader's own is added
MARKS = {"pays": "✓", "cannot tell": "?", "does not pay": "✗"}


class Link(NamedTuple):
    mbit_per_s: float  # its rated speed, or else the throughput that iperf3 measured on it
    trip_ms: float
    is_measured: bool = False

    @property
    def payload_share(self) -> float:
        return 1 if self.is_measured else PAYLOAD_SHARE


class Judged(NamedTuple):
    verdict: str
    gain: Estimate
    remote_s: float
    unchecked: list[str]  # the ways in which the case lies beyond those that were checked

    @property
    def mark(self) -> str:
        return MARKS[self.verdict] + ("*" if self.unchecked else "")


@dataclass(frozen=True)
class RemoteGain:
    """The defaults sum up the archived remote/real_links, and a test holds them to that."""

    doubt: float = 1.45  # the factor by which a time may be missed
    call_s: float = 0.0005  # that our software takes for each tile
    # What was checked:
    slowest_mbit_per_s: float = 10
    fastest_mbit_per_s: float = 1000
    longest_round_trip_ms: float = 80
    most_flying_mb: float = 0.75  # a link's speed times its round trip, which TCP's window holds
    shortest_s: float = 0.007  # of a remote job

    def judge(self, job: RemoteJob, local_s: Estimate, link: Link, needed: float) -> Judged:
        """`job.compute_s` is the far computing alone."""
        whole, trip_s, filled = self.with_calls(job), link.trip_ms / 1000, self.fastest_filled(link)
        remote_s = whole.seconds(trip_s, link.payload_share * link.mbit_per_s)
        # TCP may not fill a faster link than any that was checked, but it is no slower than those.
        sure_mbit_per_s = link.payload_share * min(link.mbit_per_s, filled)
        longest_s = self.doubt * whole.seconds(trip_s, sure_mbit_per_s)
        least_s = max(job.compute_s, remote_s / self.doubt)  # no link beats the device's own time
        gain = Estimate(local_s.value / remote_s, local_s.low / longest_s, local_s.high / least_s)
        harder = {
            "slow link": self.slowest_mbit_per_s / link.mbit_per_s,
            "high throughput": link.mbit_per_s / self.fastest_mbit_per_s if link.is_measured else 0,
            "round trip": link.trip_ms / self.longest_round_trip_ms,
            "brief": self.shortest_s / remote_s,
        }
        unchecked = [name for name, factor in harder.items() if factor > 1]
        if link.mbit_per_s > filled:
            unchecked.append("unfilled link")
        found = verdict(gain, needed)
        if found == "pays" and max(harder.values()) > FAR:
            found = "cannot tell"
        return Judged(found, gain, remote_s, unchecked)

    def break_even_link(self, job: RemoteJob, local_s: float, link: Link, needed: float) -> float:
        """The Mbit/s, rated or measured as `link` is, at which the gain is just the one needed."""
        payload = self.with_calls(job).slowest_link(link.trip_ms / 1000, local_s / needed)
        return payload / link.payload_share

    def with_calls(self, job: RemoteJob) -> RemoteJob:
        return job._replace(compute_s=job.compute_s + job.tiles * self.call_s)

    def fastest_filled(self, link: Link) -> float:
        """The fastest that TCP is known to fill at this round trip."""
        if link.is_measured:
            return math.inf
        by_window = 8000 * self.most_flying_mb / link.trip_ms if link.trip_ms else math.inf
        return min(self.fastest_mbit_per_s, by_window)

"""Whether a faster device across a link pays, and from what size and link speed.

The time is that of a `RemoteJob`. A verdict must hold with that model's error either way.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from breakeven import stats
from breakeven.advice.remote.job import PAYLOAD_SHARE, RemoteJob
from breakeven.report.decision import FAR, Advice, Cell, Field
from breakeven.stats import Estimate, verdict
from breakeven.words import about, plain

MAP_LINKS = (10, 100, 1000, 10_000)  # Mbit/s; the reader's own is added
MARKS = {"pays": "✓", "cannot tell": "?", "does not pay": "✗"}
_MAP_SIZES = (100, 10, 1, 0.1, 0.01)  # times the reader's job
_SMALLEST, _LARGEST = 0.001, 1000  # between which a threshold is sought
_HALVINGS = 30
_GROWTH = {
    "in step with its data, as for a filter": 1,
    "as its data to the power 1.5, as for a matrix product": 1.5,
    "as the square of its data, as for all pairs": 2,
}


class Judged(NamedTuple):
    verdict: str
    gain: Estimate
    remote_s: float
    unchecked: list[str]  # the ways in which the case lies beyond those that were checked

    @property
    def mark(self) -> str:
        return MARKS[self.verdict] + ("*" if self.unchecked else "")


def pays_from(sizes: Sequence[float], judged: Sequence[Judged]) -> float | None:
    """The least of rising sizes at which it pays, as it does at every larger one."""
    return stats.pays_from([(size, x.verdict) for size, x in zip(sizes, judged, strict=True)])


def _least_size(holds: Callable[[float], bool]) -> float | None:
    """By bisection, since the gain only rises with size."""
    low, high = _SMALLEST, float(_LARGEST)
    if holds(low):
        return low
    if not holds(high):
        return None
    for _ in range(_HALVINGS):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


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

    script = Path(__file__).with_suffix(".js")
    phrases = {
        "pays": "Go remote: it should be {least:about} to {most:about} times as fast.",
        "does not pay": """Stay local: remote should be at most {most:about} times as fast, and it
            pays only above {price:plain}.""",
        "cannot tell": """We cannot tell: remote could be anything from {least:about} to
            {most:about} times as fast, and it pays only above {price:plain}.""",
        "far": """We cannot tell: on paper remote is {gain:about} times as fast, but your case is
            too unlike those that were checked.""",
        "times": """The job takes {local_s:duration} here, and about {remote_s:duration}
            remotely.""",
        "cheaper": "It may be slower, but it costs less.",
        "even size": "Over your link, it breaks even at {even_size:about} times your job's data.",
        "from size": "It clearly pays from {from_size:about} times your job's data.",
        "every size": "Over your link, it pays even with a thousandth of your job's data.",
        "no size": "It does not clearly pay on your link, even with a thousand times the data.",
        "from link": "At your size, it breaks even on a link of {from_mbit_per_s:about} Mbit/s.",
        "every link": """At your size, it is ahead on every link down to {slowest:plain} Mbit/s,
            the slowest that we checked.""",
        "no link": """At your size no link is fast enough: the far device's own time and one round
            trip are too long already.""",
        "slow link": "Your link is an extrapolation: we checked down to {slowest:plain} Mbit/s.",
        "fast link": """Your link is an extrapolation: we checked up to {fastest:plain} Mbit/s, so
            the lower gain counts on no more.""",
        "full window": """Your link is an extrapolation: with your round trip we checked up to
            {filled:about} Mbit/s. TCP may not fill a faster one, so the lower gain counts on no
            more.""",
        "round trip": "Your round trip is an extrapolation: we checked up to {longest:plain} ms.",
        "brief": """So short a remote time is an extrapolation: we checked down to
            {shortest_s:duration}.""",
        "threshold": """That break-even link is an extrapolation: with your round trip we checked
            up to {filled:about} Mbit/s.""",
    }

    def judge(
        self, job: RemoteJob, local_s: Estimate, mbit_per_s: float, trip_ms: float, needed: float
    ) -> Judged:
        """The link's speed is its rated one. `job.compute_s` is the far computing alone."""
        job, trip_s = self.with_calls(job), trip_ms / 1000
        filled = self.fastest_filled(trip_ms)
        remote_s = job.seconds(trip_s, PAYLOAD_SHARE * mbit_per_s)
        # A faster link than any that was checked is no slower than those, but may be no faster.
        longest_s = self.doubt * job.seconds(trip_s, PAYLOAD_SHARE * min(mbit_per_s, filled))
        gain = Estimate(
            local_s.value / remote_s, local_s.low / longest_s, local_s.high * self.doubt / remote_s
        )
        harder = {
            "slow link": self.slowest_mbit_per_s / mbit_per_s,
            "round trip": trip_ms / self.longest_round_trip_ms,
            "brief": self.shortest_s / remote_s,
        }
        unchecked = [name for name, factor in harder.items() if factor > 1]
        if mbit_per_s > filled:
            unchecked.append("fast link" if filled == self.fastest_mbit_per_s else "full window")
        found = verdict(gain, needed)
        if found == "pays" and max(harder.values()) > FAR:
            found = "cannot tell"
        return Judged(found, gain, remote_s, unchecked)

    def break_even_link(
        self, job: RemoteJob, local_s: float, trip_ms: float, needed: float
    ) -> float:
        """The rated Mbit/s at which the gain is just the one that is needed."""
        return self.with_calls(job).slowest_link(trip_ms / 1000, local_s / needed) / PAYLOAD_SHARE

    def with_calls(self, job: RemoteJob) -> RemoteJob:
        return job._replace(compute_s=job.compute_s + job.tiles * self.call_s)

    def fastest_filled(self, trip_ms: float) -> float:
        """The fastest link that was checked at this round trip."""
        by_window = 8000 * self.most_flying_mb / trip_ms if trip_ms else math.inf
        return min(self.fastest_mbit_per_s, by_window)

    # The calculator.

    def fields(self) -> list[Field]:
        return [
            Field("sent_mb", "Data sent, MB", "for one job", least=0),
            Field("back_mb", "Data returned, MB", "for one job", least=0),
            Field("local_ms", "Time on your machine, ms", "for one job"),
            Field("tiles", "Pieces", "that can be sent in turn; 1 if unsure", 1, is_whole=True),
            Field("speed", "Speed of the far device", "5 is five times as fast as yours"),
            Field("price", "Price of the far device", "2 is twice yours an hour; 1 for time alone"),
            Field("mbit_per_s", "Speed of the link, Mbit/s", "gigabit is 1000"),
            Field("round_trip_ms", "Round trip, ms", "as ping gives it", least=0),
            Field("growth", "At other sizes, the job's time grows", choices=list(_GROWTH)),
        ]

    def advise(
        self,
        sent_mb: float,
        back_mb: float,
        local_ms: float,
        speed: float,
        mbit_per_s: float,
        round_trip_ms: float,
        tiles: int = 1,
        price: float = 1,
        growth: int = 0,
    ) -> Advice:
        def scaled(size: float) -> tuple[RemoteJob, float]:
            local_s = local_ms / 1000 * size ** list(_GROWTH.values())[growth]
            moved = 1e6 * sent_mb * size, 1e6 * back_mb * size
            return RemoteJob(*moved, local_s / speed, tiles), local_s

        def judged(size: float, link: float) -> Judged:
            job, local_s = scaled(size)
            return self.judge(job, Estimate(local_s, local_s, local_s), link, round_trip_ms, price)

        yours, filled = judged(1, mbit_per_s), self.fastest_filled(round_trip_ms)
        even_size = _least_size(lambda size: judged(size, mbit_per_s).gain.value > price)
        from_size = _least_size(lambda size: judged(size, mbit_per_s).verdict == "pays")
        from_link = self.break_even_link(*scaled(1), round_trip_ms, price)
        on_size = {None: "no size", _SMALLEST: "every size"}.get(from_size, "from size")
        on_link = "every link" if from_link < self.slowest_mbit_per_s else "from link"
        on_link = "no link" if math.isinf(from_link) else on_link
        is_far = yours.verdict != verdict(yours.gain, price)
        is_beyond = on_link == "from link" and from_link > filled

        links = sorted({*MAP_LINKS, mbit_per_s})
        chart = [[Cell("Mbit/s →\ndata ↓"), *(Cell(plain(link)) for link in links)]]
        for size in _MAP_SIZES:
            row = [judged(size, link) for link in links]
            cells = [Cell(f"{about(x.gain.value)} {x.mark}", x.verdict) for x in row]
            chart.append([Cell("yours" if size == 1 else f"× {plain(size)}"), *cells])
        values = {
            "local_s": local_ms / 1000,
            "remote_s": yours.remote_s,
            **dict(zip(("gain", "least", "most"), yours.gain, strict=True)),
            "price": price,
            "even_size": even_size,
            "from_size": from_size,
            "from_mbit_per_s": from_link,
            "slowest": self.slowest_mbit_per_s,
            "fastest": self.fastest_mbit_per_s,
            "filled": filled,
            "longest": self.longest_round_trip_ms,
            "shortest_s": self.shortest_s,
        }
        cautions = [*yours.unchecked, *(["threshold"] if is_beyond else [])]
        details = ["cheaper"] if yours.verdict == "pays" and yours.gain.low < 1 else []
        details += ["times"] if even_size in (None, _SMALLEST) else ["times", "even size"]
        details += [on_size, on_link]
        return Advice("far" if is_far else yours.verdict, details, cautions, values, chart)

"""The verdict on a device across a link, as a calculator. calculator.js is its twin."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from breakeven.advice.remote.gain import MAP_LINKS, Judged, Link, RemoteGain
from breakeven.advice.remote.job import RemoteJob
from breakeven.report.decision import Advice, Cell, Field
from breakeven.stats import Estimate
from breakeven.words import about, plain

# The power of the data with which a job's time grows.
GROWTH = {
    1: "in step with its data, as for a filter",
    1.5: "as its data to the power 1.5, as for a matrix product",
    2: "as the square of its data, as for all pairs",
}
_INPUT = ["sent with each job", "on the far side already, as in xcd's cache"]
_MAP_SIZES = (100, 10, 1, 0.1, 0.01)  # times the reader's job
_SMALLEST, _LARGEST = 0.001, 1000  # between which a break-even is sought
_HALVINGS = 30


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
class RemoteCalculator:
    model: RemoteGain

    script = Path(__file__).with_suffix(".js")
    phrases = {
        "pays": """Go remote: it should be about {gain:about} times as fast ({least:about} to
            {most:about}).""",
        "does not pay": """Stay local: remote should be about {gain:about} times as fast
            ({least:about} to {most:about}), and it pays only above {price:plain}.""",
        "likely": """Remote should be about {gain:about} times as fast ({least:about} to
            {most:about}), so it probably pays.""",
        "unlikely": """Remote should be about {gain:about} times as fast ({least:about} to
            {most:about}), so it probably does not pay.""",
        "iperf3": """To settle it, run iperf3 across the link: from {enough:about} Mbit/s up, remote
            pays.""",
        "trial": "To settle it, time the job remotely: it pays in under {within_s:duration}.",
        "times": """The job takes {local_s:duration} here, and about {remote_s:duration}
            remotely.""",
        "cheaper": "It may be slower, but it costs less.",
        "even size": "Over your link, it breaks even at {even_size:about} times your job's data.",
        "every size": "Over your link, it is ahead even with a thousandth of your job's data.",
        "no size": "Over your link, it is behind even with a thousand times the data.",
        "even link": "At your size, it breaks even at {even_mbit_per_s:about} Mbit/s.",
        "every link": """At your size, it is ahead on every link down to {slowest:plain} Mbit/s,
            the slowest that we checked.""",
        "no link": """At your size no link is fast enough: the far device's own time and one round
            trip are too long already.""",
        "slow link": "Your link is an extrapolation: we checked down to {slowest:plain} Mbit/s.",
        "high throughput": """Your throughput is an extrapolation: we checked up to {fastest:plain}
            Mbit/s.""",
        "unfilled link": """With your round trip we checked up to {filled:about} Mbit/s. TCP may not
            fill a faster link, so the lower gain counts on no more until you give its
            throughput.""",
        "round trip": "Your round trip is an extrapolation: we checked up to {longest:plain} ms.",
        "brief": """So short a remote time is an extrapolation: we checked down to
            {shortest_s:duration}.""",
        "threshold": """That break-even link is an extrapolation: we checked up to {checked:about}
            Mbit/s.""",
    }

    def fields(self) -> list[Field]:
        return [
            Field("sent_mb", "Input, MB", "of one job", least=0, unit="MB"),
            Field("back_mb", "Data returned, MB", "by one job", least=0, unit="MB"),
            Field("local_ms", "Time on your machine, ms", "of one job", unit="ms"),
            Field("tiles", "Tiles", "that are sent in turn; 1 if unsure", 1, is_whole=True),
            Field("speed", "Speed of the far device", "5 is five times yours", unit="×"),
            Field("price", "Required speedup", "the ratio of the prices, or 1", unit="×"),
            Field("mbit_per_s", "Speed of the link, Mbit/s", "as it is rated", unit="Mbit/s"),
            Field(
                "iperf3_mbit_per_s",
                "Throughput by iperf3, Mbit/s",
                "optional; used in its place",
                is_optional=True,
                unit="Mbit/s",
            ),
            Field("round_trip_ms", "Round trip, ms", "as ping gives it", least=0, unit="ms"),
            Field("is_cached", "The input is", choices=_INPUT),
            Field("growth", "At other sizes, the job's time grows", choices=list(GROWTH.values())),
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
        iperf3_mbit_per_s: float = 0,
        is_cached: int = 0,
        growth: int = 0,
    ) -> Advice:
        model = self.model
        link = Link(iperf3_mbit_per_s or mbit_per_s, round_trip_ms, bool(iperf3_mbit_per_s))

        def scaled(size: float) -> tuple[RemoteJob, float]:
            local_s = local_ms / 1000 * size ** list(GROWTH)[growth]
            moved = 0 if is_cached else 1e6 * sent_mb * size, 1e6 * back_mb * size
            return RemoteJob(*moved, local_s / speed, tiles), local_s

        def judged(size: float, over: Link = link) -> Judged:
            job, local_s = scaled(size)
            return model.judge(job, Estimate(local_s, local_s, local_s), over, price)

        yours, full = judged(1), Link(link.payload_share * link.mbit_per_s, round_trip_ms, True)
        verdict, details = yours.verdict, ["times"]
        if verdict == "cannot tell":
            verdict = "likely" if yours.gain.value > price else "unlikely"
            details.insert(0, "iperf3" if judged(1, full).verdict == "pays" else "trial")
        elif verdict == "pays" and yours.gain.low < 1:
            details.insert(0, "cheaper")

        even_size = _least_size(lambda size: judged(size).gain.value > price)
        details.append({None: "no size", _SMALLEST: "every size"}.get(even_size, "even size"))
        even_link = model.break_even_link(*scaled(1), link, price)
        checked, cautions = (
            min(model.fastest_filled(link), model.fastest_mbit_per_s),
            yours.unchecked,
        )
        if math.isinf(even_link):
            details.append("no link")
        elif even_link < model.slowest_mbit_per_s:
            details.append("every link")
        else:
            details.append("even link")
            cautions += ["threshold"] if even_link > checked else []

        speeds = sorted({*MAP_LINKS, link.mbit_per_s})
        chart = [[Cell("Mbit/s\u00a0→\ndata\u00a0↓"), *(Cell(plain(each)) for each in speeds)]]
        for size in _MAP_SIZES:
            row = [judged(size, link._replace(mbit_per_s=each)) for each in speeds]
            cells = [Cell(f"{about(x.gain.value)}\u00a0{x.mark}", x.verdict) for x in row]
            chart.append([Cell("yours" if size == 1 else f"×\u00a0{plain(size)}"), *cells])
        values = {
            "local_s": local_ms / 1000,
            "remote_s": yours.remote_s,
            "within_s": local_ms / 1000 / price,
            **dict(zip(("gain", "least", "most"), yours.gain, strict=True)),
            "price": price,
            "enough": model.break_even_link(*scaled(1), full, price * model.doubt),
            "even_size": even_size,
            "even_mbit_per_s": even_link,
            "slowest": model.slowest_mbit_per_s,
            "fastest": model.fastest_mbit_per_s,
            "filled": model.fastest_filled(link),
            "checked": checked,
            "longest": model.longest_round_trip_ms,
            "shortest_s": model.shortest_s,
        }
        return Advice(verdict, details, cautions, values, chart)

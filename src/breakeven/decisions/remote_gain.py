"""Whether work is done sooner on a faster device across a link, from the link model.

How well the reader's code hides transfer behind compute is not known. So the verdict must hold both
with no overlap at all and with a perfect pipeline, and by the model's worst error too.
"""

import math
from dataclasses import dataclass
from pathlib import Path

from breakeven.decisions.advice import FAR, Advice, Field
from breakeven.decisions.link_model import LinkModel


@dataclass(frozen=True)
class RemoteGain:
    overlap: float  # that our own client reached
    doubt: float  # the worst factor by which a held-out time was missed
    # What was checked:
    slowest_mbit_per_s: float
    fastest_mbit_per_s: float
    longest_round_trip_ms: float
    most_mb: float
    shortest_s: float  # of a remote job

    script = Path(__file__).with_suffix(".js")
    phrases = {
        "pays": "Go remote: it should be {least:about} to {most:about} times as fast.",
        "does not pay": "Stay local: going remote would be slower.",
        "close": """We cannot tell: remote could be anything from {least:about} to {most:about}
            times as fast, and it pays only above 1.""",
        "far": """We cannot tell: on paper remote is {gain:about} times as fast, but your case is
            too unlike those that were checked.""",
        "times": """The job takes {local_s:duration} here. Remotely it takes about
            {remote_s:duration} if sending, computing and returning overlap as in our client, a gain
            of {gain:about}, and {in_turn_s:duration} if they take turns.""",
        "from": """Remote is the faster on links from about {from_mbit_per_s:about} Mbit/s, or from
            {safe_mbit_per_s:about} if nothing overlaps.""",
        "any link": "No data moves, so the speed of the link does not matter.",
        "no link": """No link is fast enough, since the far device's own time and one round trip
            already use up the local time.""",
        "link": """Your link is an extrapolation: we checked {slowest:plain} to {fastest:plain}
            Mbit/s.""",
        "threshold": """That break-even speed is an extrapolation: we checked {slowest:plain} to
            {fastest:plain} Mbit/s.""",
        "round trip": """Your round trip is an extrapolation: we checked up to {longest:about} ms,
            and on a long link TCP may not fill the line.""",
        "brief": """So short a remote time is an extrapolation: our shortest was
            {shortest_s:duration}, and the software at each end adds time that this leaves out.""",
        "bytes": "Your data is an extrapolation: we checked up to {most_mb:about} MB a job.",
    }

    def fields(self) -> list[Field]:
        return [
            Field("sent_mb", "Data sent, MB", "for one job", least=0),
            Field("back_mb", "Data returned, MB", "for one job", least=0),
            Field("local_ms", "Time on your machine, ms", "for one job"),
            Field("speed", "Speed of the far device", "5 is five times as fast as yours"),
            Field("mbit_per_s", "Speed of the link, Mbit/s", "gigabit is 1000"),
            Field("round_trip_ms", "Round trip, ms", "as ping gives it", least=0),
        ]

    def advise(
        self,
        sent_mb: float,
        back_mb: float,
        local_ms: float,
        speed: float,
        mbit_per_s: float,
        round_trip_ms: float,
    ) -> Advice:
        local_s, busier_mb = local_ms / 1000, max(sent_mb, back_mb)
        usual = LinkModel(1e6 * busier_mb, round_trip_ms / 1000, local_s / speed, self.overlap)
        in_turn = usual._replace(moved_bytes=1e6 * (sent_mb + back_mb), overlap=0)
        remote_s = float(usual.seconds(mbit_per_s))
        in_turn_s = float(in_turn.seconds(mbit_per_s))
        least = local_s / in_turn_s / self.doubt
        pipelined_s = float(usual._replace(overlap=1).seconds(mbit_per_s))
        without_transfer_s = usual.round_trip_s + usual.compute_s
        most = min(local_s / pipelined_s * self.doubt, local_s / without_transfer_s)
        from_mbit_per_s = usual.mbit_per_s(local_s)

        # The ways in which a case can be harder on remote than any that we saw.
        beyond = {
            "link": self.slowest_mbit_per_s / mbit_per_s if busier_mb else 0,
            "round trip": round_trip_ms / self.longest_round_trip_ms,
            "bytes": busier_mb / self.most_mb,
            "brief": self.shortest_s / remote_s,
        }
        if most < 1:
            recommendation = "does not pay"
        elif least <= 1:
            recommendation = "close"
        elif max(beyond.values()) > FAR or beyond["brief"] > 1:  # software may rule a brief job
            recommendation = "far"
        else:
            recommendation = "pays"

        details = ["times"]
        cautions = [name for name, factor in beyond.items() if factor > 1]
        if busier_mb and mbit_per_s > self.fastest_mbit_per_s:
            cautions.append("link")
        if math.isinf(from_mbit_per_s):
            details.append("no link")
        elif not busier_mb:
            details.append("any link")
        else:
            details.append("from")
            if not self.slowest_mbit_per_s <= from_mbit_per_s <= self.fastest_mbit_per_s:
                cautions.append("threshold")
        values = {
            "local_s": local_s,
            "remote_s": remote_s,
            "in_turn_s": in_turn_s,
            "gain": local_s / remote_s,
            "least": least,
            "most": most,
            "from_mbit_per_s": from_mbit_per_s,
            "safe_mbit_per_s": in_turn.mbit_per_s(local_s),
            "shortest_s": self.shortest_s,
            "slowest": self.slowest_mbit_per_s,
            "fastest": self.fastest_mbit_per_s,
            "longest": self.longest_round_trip_ms,
            "most_mb": self.most_mb,
        }
        return Advice(recommendation, details, cautions, values)

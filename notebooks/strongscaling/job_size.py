"""How many nodes a job should ask for, as the report's calculator. job_size.js is its twin."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

from breakeven import scaling
from breakeven.report import Advice, Cell, Field
from breakeven.scaling import Count, Curve, Doubt
from breakeven.words import about, percent_down, plain

SLOTS = (1, 2, 3, 4)
_STRANGE = 1.5  # an efficiency that is more often a slip of the keys


@dataclass(frozen=True)
class JobSize:
    doubts: dict[int, Doubt]  # as `scaling.learn` gives them

    script: ClassVar[Path] = Path(__file__).with_suffix(".js")
    phrases: ClassVar[dict[str, str]] = {
        "too few": "Enter the same job's time on at least two counts of nodes.",
        "half a row": "Row {slot} needs both its nodes and its time.",
        "beyond belief": """Check the times: scaling cannot explain the step from {fewer:plain} to
            {more:counted node}. Leave out any run that ended early.""",
        "too efficient": "Ask for an efficiency of at most 100%.",
        "efficient": "Ask for {nodes:counted node}, to keep {efficiency:plain}% efficiency.",
        "in time": """Ask for {nodes:counted node}, the cheapest count here that meets
            {deadline_s:plain} seconds.""",
        "late": "No count here is sure to meet {deadline_s:plain} seconds.",
        "run": """A run takes {seconds:duration} ({evidence}) at {kept} efficiency, and uses
            {node_hours:money} node-hours.""",
        "cost": "That costs {cost:money}.",
        "confirm": "Time that count before you commit an allocation to it.",
        "favoured": """The forecast favours {next:counted node}, but real codes too often fall short
            of one, so time that count next.""",
        "fewer": "That is the smallest count timed, and fewer may cost less.",
        "superlinear": """These times scale far better than linearly. Check them, unless the job
            outgrows the caches or memory of the fewest nodes.""",
        "no trend": "The counts are too close together to show a trend, so nothing is forecast.",
    }

    def fields(self) -> list[Field]:
        timings = [
            field
            for slot in SLOTS
            for field in (
                Field(f"nodes_{slot}", "Nodes", least=1, is_whole=True, is_optional=True, row=slot),
                Field(f"seconds_{slot}", "Time, s", is_optional=True, unit="s", row=slot),
            )
        ]
        return [
            *timings,
            Field("efficiency", "Efficiency to keep, %", "against the fewest nodes", 1, unit="%"),
            Field(
                "deadline_s", "Or a deadline, s", "used in its place", is_optional=True, unit="s"
            ),
            Field(
                "price", "Price of a node-hour", "in any currency", is_optional=True, unit="money"
            ),
        ]

    def advise(self, efficiency: float, deadline_s: float, price: float, **inputs: float) -> Advice:
        repeats: dict[int, list[float]] = {}
        for slot in SLOTS:
            nodes, seconds = int(inputs[f"nodes_{slot}"]), inputs[f"seconds_{slot}"]
            if bool(nodes) != bool(seconds):
                return Advice("half a row", [], [], {"slot": slot})
            if nodes:
                repeats.setdefault(nodes, []).append(seconds)
        if len(repeats) < 2:
            return Advice("too few", [], [], {})
        if efficiency > 100 and not deadline_s:
            return Advice("too efficient", [], [], {})

        def chosen(counts: list[Count]) -> Count | None:
            if deadline_s:
                return scaling.cheapest(counts, deadline_s)
            return scaling.most_nodes(counts, efficiency / 100)

        timed = sorted(Count.timed(nodes, *its) for nodes, its in repeats.items())
        for fewer, more in pairwise(timed):
            if more.efficiency(fewer) > scaling.BEYOND_BELIEF:
                return Advice("beyond belief", [], [], {"fewer": fewer.nodes, "more": more.nodes})
        curve = Curve(timed, self.doubts)
        rows = curve.at(curve.doublings())
        choice, likely = chosen(rows), chosen([row.exactly(row.seconds) for row in rows])
        details: list[str] = []
        values: dict[str, Any] = {}
        if choice:
            details += ["run", "cost"] if price else ["run"]
            values = {
                "nodes": choice.nodes,
                "seconds": choice.seconds,
                "evidence": "measured" if choice.is_timed else "modelled",
                "kept": percent_down(choice.efficiency(rows[0])),
                "node_hours": choice.node_hours,
                "cost": price * choice.node_hours,
            }
        if likely and likely.nodes not in repeats:
            details.append("confirm" if choice and choice.nodes == likely.nodes else "favoured")
            values["next"] = likely.nodes
        elif choice == rows[0] and rows[0].nodes > 1:
            details.append("fewer")
        cautions = ["no trend"] if curve.farthest == max(repeats) else []
        if any(count.efficiency(timed[0]) > _STRANGE for count in timed):
            cautions.append("superlinear")
        verdict = "late" if not choice else "in time" if deadline_s else "efficient"
        return Advice(verdict, details, cautions, values, _chart(rows))


def _chart(rows: list[Count]) -> list[list[Cell]]:
    chart = [list(map(Cell, ["nodes", "seconds", "90% range", "efficiency", "node-hours"]))]
    for row in rows:
        texts = [
            about(row.seconds, 3),
            "timed" if row.is_timed else f"{about(row.low_s, 3)} to {about(row.high_s, 3)}",
            percent_down(row.efficiency(rows[0])),
            about(row.node_hours, 3),
        ]
        kind = "timed" if row.is_timed else "forecast"
        chart.append([Cell(plain(row.nodes)), *(Cell(text, kind) for text in texts)])
    return chart

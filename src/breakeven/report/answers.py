"""A report's answer, as it is stored for the index and as it is shown."""

from collections.abc import Mapping
from typing import Any

from breakeven.data.run_folders import Measurement
from breakeven.report import markup
from breakeven.report._evidence import set_up_of

EVIDENCE = (
    "Each figure and table is labelled. **Quoted** is published by others, or arithmetic on their "
    "figures. **Measured** is timed by us. **Emulated** is real processes, with a device or link "
    "slowed on purpose. **Modelled** is the output of a formula or a simulator."
)


def runs_told(read: Mapping[str, Mapping[str, Measurement]]) -> list[str]:
    """What each run's name stands for. `read` holds, by experiment, the runs that are shown."""
    kinds: dict[tuple[str, str], list[str]] = {}
    for runs in read.values():
        for run, held in runs.items():
            name = f"{run}, made by hand in a notebook" if held.record.by_hand else run
            kinds.setdefault((name, set_up_of(held.record)), []).append(held.record.evidence)
    told = [
        f"Run {name}: {markup.listed(dict.fromkeys(its))} on {machine}."
        for (name, machine), its in kinds.items()
    ]
    return ["A run is a set of our own experiments, under one name.", *told] if told else []


def body(summary: Mapping[str, Any]) -> str:
    """Its paragraphs, and how sure it is."""
    parts = [markup.paragraph(text, "warning") for text in summary.get("warnings", [])]
    parts += map(markup.paragraph, summary["answer"])
    if summary.get("sure"):
        parts.append(markup.paragraph(f"**How sure:** {summary['sure']}"))
    return "".join(parts)


def whole(summary: Mapping[str, Any]) -> str:
    """The same, with where it comes from."""
    sources = [markup.paragraph(text, "origin") for text in (summary["origin"], EVIDENCE) if text]
    return body(summary) + markup.folded("Where the numbers come from", "".join(sources))


def headline(summary: Mapping[str, Any]) -> str:
    """The bold words of the first paragraph that has any, or else its opening."""
    bold = [text.split("**")[1] for text in summary["answer"] if text.count("**") > 1]
    return next(iter([*bold, *summary["answer"]]), "")

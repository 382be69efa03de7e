"""A report's answer, as it is stored for the index and as it is shown."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from breakeven.data.notebooks import anchor_of
from breakeven.data.run_folders import Measurement
from breakeven.report import markup
from breakeven.report._evidence import Origin, set_up_of

EVIDENCE = (
    "Each figure and table is labelled. **Quoted** is published by others, or arithmetic on their "
    "figures. **Measured** is timed by us. **Emulated** is real processes, with a device or link "
    "slowed on purpose. **Modelled** is the output of a formula or a simulator."
)


class KeyResult(NamedTuple):
    """A row of the table under the answer."""

    result: str
    section: str  # the heading of the one that derives it
    published: str
    ours: str
    finding: str  # whose evidence label the row carries
    our_section: str = ""  # if ours is derived in another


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


def whole(
    summary: Mapping[str, Any],
    key: Sequence[tuple[KeyResult, Origin]],
    beside: Mapping[str, Mapping[str, str | None]],
) -> str:
    """`beside` gives, by run and experiment, where those are shown that it does not rest on."""
    parts = [*map(markup.warning, summary["warnings"]), *map(markup.paragraph, summary["answer"])]
    if key:
        parts.append(_key_results(key))
    if summary["sure"]:
        parts.append(markup.paragraph(f"**How sure:** {summary['sure']}"))
    parts += [_other_run(run, places) for run, places in beside.items()]
    sources = [markup.paragraph(text, "origin") for text in (summary["origin"], EVIDENCE) if text]
    return "".join(parts) + markup.folded("Where the numbers come from", "".join(sources))


def _key_results(key: Sequence[tuple[KeyResult, Origin]]) -> str:
    columns = {
        "key result": [markup.within_page(anchor_of(x.section), x.result) for x, _ in key],
        "published": [markup.inline(x.published) for x, _ in key],
        "ours" if any(x.published for x, _ in key) else "found": [_ours(x) for x, _ in key],
        "evidence": [_evidence_of(origin) for _, origin in key],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    head = "".join(f'<th scope="col">{name}</th>' for name in columns)
    rows = "".join(
        "<tr>" + "".join(f"<td>{cell or '–'}</td>" for cell in row) + "</tr>"
        for row in zip(*columns.values(), strict=True)
    )
    table = f'<table class="key"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>'
    return f'<div class="scroll">{table}</div>'


def _ours(row: KeyResult) -> str:
    if row.our_section:
        return markup.within_page(anchor_of(row.our_section), row.ours)
    return markup.inline(row.ours)


def _evidence_of(origin: Origin) -> str:
    return markup.inline(
        f"{origin.evidence}, run `{origin.run}`" if origin.run else origin.evidence
    )


def _other_run(run: str, places: Mapping[str, str | None]) -> str:
    whose = "**Your run `by-hand`**" if run == "by-hand" else f"Run `{run}`"
    told = [markup.inline(f"{whose} is not archived, so it does not change this answer.")]
    if links := [markup.within_page(place, name) for name, place in places.items() if place]:
        told.append(f"It is shown beside the archived runs, for {markup.listed(links)}.")
    if unused := [f"`{name}`" for name, place in places.items() if not place]:
        why = "is not shown: it lacks the cells that this report compares."
        told.append(markup.inline(f"Its run of {markup.listed(unused)} {why}"))
    return f'<p class="origin">{" ".join(told)}</p>'


def headline(summary: Mapping[str, Any]) -> str:
    """The bold words of the first paragraph that has any, or else its opening."""
    bold = [text.split("**")[1] for text in summary["answer"] if text.count("**") > 1]
    return next(iter([*bold, *summary["answer"]]), "")

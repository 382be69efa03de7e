"""`pat_report` text. Its first block of counters is the whole program's, as means over ranks."""

import re
from collections.abc import Iterator

from helpers.counters.profile import LineError, Profile, number

_HEADER = re.compile(r"^Number of PEs \(MPI ranks\):")
_VALUE = re.compile(r"[\d,]+(\.\d+)?|--")
_RATE = re.compile(r"[\d,.]+ ?[a-zA-Z]*/sec")
_NO_COUNTS = ("Time%", "Imb. Time", "CrayPat Overhead", "Average Time per Call")


def recognises(text: str) -> bool:
    return "CrayPat" in text or bool(re.search(r"^ +PAPI_\w+ ", text, re.MULTILINE))


def read(lines: list[str]) -> list[Profile]:
    starts = [at for at, line in enumerate(lines) if _HEADER.match(line)] or [0]
    spans = zip(starts, [*starts[1:], len(lines)], strict=True)
    return [_report(lines[start:end], start + 1) for start, end in spans]


def _report(lines: list[str], first: int) -> Profile:
    profile, text = Profile(scope="mean_per_rank"), "\n".join(lines)
    for name, label in {
        "ranks": r"Number of PEs \(MPI ranks\)",
        "threads": "Threads per PE",
    }.items():
        if found := re.search(rf"{label}: +(\d[\d,]{{0,12}})", text):
            setattr(profile, name, int(found[1].replace(",", "")))
    rules = [at for at, line in enumerate(lines[:-2]) if line.startswith("=====")]
    blocks = [at for at in rules if lines[at + 2].startswith("-----") and "|" not in lines[at + 1]]
    if not blocks:
        raise LineError(
            first, "this report has no counters. Set PAT_RT_PERFCTR, and profile again."
        )
    ends = [at for at in range(blocks[0] + 3, len(lines)) if lines[at].startswith("=====")]
    if not ends and _HEADER.match(lines[0]):
        raise LineError(first + len(lines) - 1, "the report ends within its counters.")
    block = lines[blocks[0] + 3 : min(ends, default=None)]
    profile.events = dict(_events(block, first + blocks[0] + 3))
    wall = text.partition("Wall Clock Time, Memory High Water Mark")[2]
    if found := re.search(r"^ *([\d,.]+) \|.*\| (Total|Avg of PE values)", wall, re.MULTILINE):
        profile.elapsed_s = number(found[1].replace(",", ""), first)
    else:
        profile.elapsed_s = profile.events.get("Thread Time") or profile.events.get("Time")
    return profile


def _events(block: list[str], first: int) -> Iterator[tuple[str, float | None]]:
    begun = ""
    for at, line in enumerate(block, start=first):
        name, *cells = re.split(r" {2,}", _RATE.sub("  RATE  ", line).strip())
        if not cells:  # a long name goes on in the next line
            begun = f"{name} " if name and not name.endswith(":") else name
            continue
        name, begun = begun + name, ""
        words = [word for cell in cells for word in cell.split() if word != "RATE"]
        if words and _VALUE.fullmatch(words[0]):
            if not name.startswith(_NO_COUNTS):
                yield name, None if words[0] == "--" else number(words[0].replace(",", ""), at)
        elif words and re.fullmatch(r"[A-Z\d]+[_:][\w:]+", name) and not words[0].endswith("Hz"):
            raise LineError(at, f"{words[0]!r:.40} is not a count.")

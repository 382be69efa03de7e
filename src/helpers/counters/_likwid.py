"""likwid-perfctr and likwid-mpirun, as boxes or with -O. Counts sum over cores and channels."""

import re
from collections.abc import Iterator

from helpers.counters.profile import Count, LineError, Profile, number

_HEADS = re.compile(r"^(\| +Event +\| +Counter|Event,Counter,)", re.MULTILINE)
_TITLES = ("Event", "Metric", "Region Info")
_RUNTIMES = ("Runtime (RDTSC) [s]", "RDTSC Runtime [s]")
_ABSENT = ("-", "nil", "nan", "-nan", "")


def recognises(text: str) -> bool:
    return bool(_HEADS.search(text))


def read(lines: list[str]) -> list[Profile]:
    """Each raw table of events starts a run, so a group or a marked region is one too."""
    profiles: list[Profile] = []
    region_s = None
    for at, head, cells in _rows(lines):
        if cells is head:
            if head[0] == "Event":
                profiles.append(_begun(head[2:], region_s))
                region_s = None
        elif head[0] == "Region Info":
            region_s = _longest(cells[1:], at) if cells[0] in _RUNTIMES else region_s
        elif profiles and cells[0] in _RUNTIMES:
            times = cells[2:] if head[0] == "Event" else cells[1:]  # an event names its counter
            profiles[-1].elapsed_s = _longest(times, at)
        elif head[0] == "Event":
            events = profiles[-1].events
            total = _sum([events.get(cells[0], 0), *(_value(cell, at) for cell in cells[2:])])
            events[cells[0]] = total
    return profiles


def _rows(lines: list[str]) -> Iterator[tuple[int, list[str], list[str]]]:
    """Line number, header and cells for each row that we use. STAT tables are only rounded sums."""
    head: list[str] = []
    for at, line in enumerate(lines, start=1):
        if line.startswith("+-"):
            continue
        boxed = line.startswith("|")
        if not (boxed or "," in line) or line.startswith(("TABLE,", "STRUCT,")):
            head = []
        elif (title := _first_cell(line, boxed)) in _TITLES:
            head = _cells(line, boxed)
            head = [] if "Sum" in head[1:3] else head
            if head:
                yield at, head, head
        elif head and (head[0] == "Event" or title in _RUNTIMES):
            if len(cells := _cells(line, boxed)) != len(head):
                raise LineError(at, f"{len(cells)} cells under a header of {len(head)}.")
            yield at, head, cells
    if head and head[0] == "Event" and lines[-1].startswith("|"):
        raise LineError(len(lines), "the file ends within its table of events.")


def _first_cell(line: str, boxed: bool) -> str:
    """Without cutting up the rest, since most lines of a large log are passed over."""
    cell = line[1:80].partition("|")[0] if boxed else line[:80].partition(",")[0]
    return cell.strip()


def _cells(line: str, boxed: bool) -> list[str]:
    cells = line.split("|")[1:-1] if boxed else line.rstrip(", ").split(",")
    return [cell.strip() for cell in cells]


def _begun(columns: list[str], elapsed_s: float | None) -> Profile:
    """likwid-mpirun heads a column host:rank:cpu, and likwid-perfctr with the core alone."""
    ranks = len({tuple(name.split(":")[:2]) for name in columns if name.count(":") == 2}) or None
    return Profile(elapsed_s=elapsed_s, ranks=ranks, threads=len(columns) // (ranks or 1))


def _value(cell: str, at: int) -> Count:
    return None if cell in _ABSENT else number(cell.replace(",", "."), at)


def _sum(values: list[Count]) -> Count:
    """With a part missing, the sum is not known."""
    return None if None in values else sum(value or 0 for value in values)


def _longest(cells: list[str], at: int) -> float | None:
    return max((_value(cell, at) or 0 for cell in cells), default=0) or None

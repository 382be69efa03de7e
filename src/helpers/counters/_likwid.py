"""likwid-perfctr and likwid-mpirun, as boxes or with -O. Counts sum over cores and channels."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from helpers.counters._event_names import Count
from helpers.counters.profile import LineError, Profile, number

_HEADS = re.compile(r"^(\| ++Event ++\| ++Counter|Event,Counter,)", re.MULTILINE)
_TITLES = ("Event", "Metric", "Region Info")
_RUNTIME = re.compile(r"Runtime \(\w+\) \[s\]|\w+ Runtime \[s\]")  # by whichever clock
_VOLUME = "Memory data volume [GBytes]"
_REGION = re.compile(r"(?:TABLE,)?Region:? ([^,]+)(?:, ?Group.*)?")
_CHANNEL = re.compile(r"(\w{1,12}?)(\d{1,4})(?:C\d+|FIX\d*)(:.*)?")  # as in MBOX3C1:OPTION
_UNKNOWN = ("-", "nil", "nan", "-nan", "")


class _Row(NamedTuple):
    line: int
    region: str
    head: list[str]
    cells: list[str]  # `head` itself, where the row starts a table


@dataclass
class _Events:
    """Channels of one kind share out an event, so their rows add up. Any other second row of an
    event counts something else (edges, say, not cycles), and is named EVENT:COUNTER."""

    counts: dict[str, Count]
    _rows: Counter[tuple[str, ...]] = field(default_factory=Counter)  # of an event in a channel
    _names: dict[tuple[str, str, str, int], str] = field(default_factory=dict)
    _absent: set[str] = field(default_factory=set)  # events whose channels so far were not there

    def add(self, event: str, counter: str, cells: list[str], line: int) -> None:
        name = f"{event}:{counter}" if event in self.counts else event
        if not (channel := _CHANNEL.fullmatch(counter)):
            self.counts[name] = _sum([_value(cell, line) for cell in cells])
            return
        kind, place, options = channel.groups("")
        self._rows[event, kind, place, options] += 1
        nth = self._rows[event, kind, place, options]
        name = self._names.setdefault((event, kind, options, nth), name)
        self._add_channel(name, [_value(cell, line) for cell in cells if cell != "-"])

    def _add_channel(self, name: str, values: list[Count]) -> None:
        """A group lists every channel that such a CPU may have. Those that it lacks are blank."""
        if all(value is None for value in values):
            if name not in self.counts:
                self.counts[name] = None
                self._absent.add(name)
            return
        so_far = 0 if name in self._absent else self.counts.get(name, 0)
        self._absent.discard(name)
        self.counts[name] = _sum([so_far, *values])


def recognises(text: str) -> bool:
    return bool(_HEADS.search(text))


def read(lines: list[str]) -> list[Profile]:
    """Each raw table of events starts a run, so a group or a marked region is one too."""
    profiles: list[Profile] = []
    events, region_s = _Events({}), None
    for at, region, head, cells in _rows(lines):
        if cells is head:
            if head[0] == "Event":
                profiles.append(_begun(head[2:], region, region_s))
                events, region_s = _Events(profiles[-1].events), None
        elif head[0] == "Region Info":
            region_s = _longest(cells[1:], at) if _RUNTIME.fullmatch(cells[0]) else region_s
        elif profiles and _RUNTIME.fullmatch(cells[0]):
            times = cells[2:] if head[0] == "Event" else cells[1:]  # an event names its counter
            # A region's own table came first, and has more digits than this copy.
            profiles[-1].elapsed_s = profiles[-1].elapsed_s or _longest(times, at)
        elif head[0] == "Event":
            events.add(cells[0], cells[1], cells[2:], at)
        elif profiles and cells[0] == _VOLUME:
            volume = _sum([_value(cell, at) for cell in cells[1:] if cell != "-"])
            profiles[-1].metrics["Memory data volume GBytes"] = volume
    return profiles


def _rows(lines: list[str]) -> Iterator[_Row]:
    """The rows that we use. STAT tables are only rounded sums."""
    head: list[str] = []
    region = ""
    for at, line in enumerate(lines, start=1):
        if line.startswith("+-"):
            continue
        if line.startswith(("Region", "TABLE,", "Group")) and not line.startswith("Region Info"):
            if named := _REGION.fullmatch(line[:400]):
                region = named[1]
            elif not line.startswith("Group:"):  # under likwid-mpirun, that follows its region
                region = ""
            head = []
            continue
        boxed = line.startswith("|")
        if not (boxed or "," in line) or line.startswith("STRUCT,"):
            head = []
        elif (title := _first_cell(line, boxed)) in _TITLES:
            head = _cells(line, boxed)
            if "Sum" in head[1:3] or len(head) < (3 if title == "Event" else 2):
                head = []
            if head:
                yield _Row(at, region, head, head)
        elif head and (head[0] == "Event" or title == _VOLUME or _RUNTIME.fullmatch(title)):
            if len(cells := _cells(line, boxed)) != len(head):
                raise LineError(at, f"{len(cells)} cells under a header of {len(head)}.")
            yield _Row(at, region, head, cells)
    if head and head[0] == "Event" and lines[-1].startswith("|"):
        raise LineError(len(lines), "the file ends within its table of events.")


def _first_cell(line: str, boxed: bool) -> str:
    """Without cutting up the rest, since most lines of a large log are passed over."""
    cell = line[1:80].partition("|")[0] if boxed else line[:80].partition(",")[0]
    return cell.strip()


def _cells(line: str, boxed: bool) -> list[str]:
    cells = line.split("|")[1:-1] if boxed else line.rstrip(", ").split(",")
    return [cell.strip() for cell in cells]


def _begun(columns: list[str], region: str, elapsed_s: float | None) -> Profile:
    """likwid-mpirun heads a column host:rank:cpu, and likwid-perfctr with the core alone."""
    ranks = len({tuple(name.split(":")[:2]) for name in columns if name.count(":") == 2}) or None
    threads = len(columns) // (ranks or 1)
    return Profile(elapsed_s=elapsed_s, ranks=ranks, threads=threads, region=region)


def _value(cell: str, at: int) -> Count:
    return None if cell in _UNKNOWN else number(cell.replace(",", "."), at)


def _sum(values: list[Count]) -> Count:
    """With a part missing, the sum is not known."""
    return None if None in values or not values else sum(value or 0 for value in values)


def _longest(cells: list[str], at: int) -> float | None:
    return max((_value(cell, at) or 0 for cell in cells), default=0) or None

"""A sample sheet, which is joined to the data by id."""

import re
from collections import Counter
from typing import NamedTuple

from breakeven.readers.designs._layouts import Layout, SamplesInColumns
from breakeven.readers.designs._roles import counts_rows
from helpers.errors import InputError, listed
from helpers.formats.identifiers import named_as_ids
from helpers.formats.tables import Table
from helpers.formats.text import fold, is_number, matches


class Join(NamedTuple):
    samples: list[int]  # those of the data that the sheet lists
    rows: list[int]  # the sheet's row for each
    on: str  # the sheet's column
    left_out: dict[str, list[str]]


class _Pairing(NamedTuple):
    ours: str
    theirs: int
    rows: dict[int, int]  # by sample

    def our_place(self) -> str:
        return "header" if self.ours == "header" else repr(self.ours)

    def ids_shared(self) -> int:
        return len(set(self.rows.values()))

    def is_one_to_one(self) -> bool:
        return self.ids_shared() == len(self.rows)

    def contradicts(self, other: "_Pairing") -> bool:
        return any(other.rows.get(sample, row) != row for sample, row in self.rows.items())


def join(layout: Layout, sheet: Table, taken: list[str]) -> Join:
    """On the pair of columns that most surely hold the ids. Row numbers are no ids."""
    data = layout.table
    own = {
        title: cells
        for title, cells in layout.ids(sheet.header).items()
        if not counts_rows(title, cells)
    }
    labels = [column for name in taken for column in matches(name, sheet.header)]
    theirs = {i: sheet.column(i) for i in range(len(sheet.header)) if i not in labels}
    theirs = {i: cells for i, cells in theirs.items() if not counts_rows(sheet.header[i], cells)}
    pairings = [_Pairing(x, i, _paired(own[x], theirs[i])) for x in own for i in theirs]
    best = _best(pairings, sheet)
    if best is None:
        raise _nothing_in_common(data, sheet, own, theirs)
    if not isinstance(layout, SamplesInColumns):
        layout.holds_ids(layout.titles.index(best.ours))
    ids, listed_ids = own[best.ours], theirs[best.theirs]
    _refuse_repeats(data.name, ids, listed_ids, sheet, best.theirs)
    unlisted = [sample for sample in range(len(ids)) if sample not in best.rows]
    annotations = [sample for sample in unlisted if layout.is_annotation(sample)]
    strangers = [ids[sample] for sample in unlisted if sample not in annotations]
    used = set(best.rows.values())
    absent = [name for row, name in enumerate(listed_ids) if row not in used]
    if matches(data.header[0], list(filter(None, absent))):
        fix = "line must be a header. Add one."
        if isinstance(layout, SamplesInColumns):
            fix = "column must name the features. Put their names first."
        raise InputError(
            f"{data.header_place()}: {data.header[0]!r} is a sample in {sheet.name}, but this {fix}"
        )
    if strangers and absent:  # the same samples, most likely, spelt in two ways
        raise InputError(
            f"{sheet.name} lists {_quoted(absent)}, which {data.name} lacks; and {data.name} has "
            f"{_quoted(strangers)}, which the sheet lacks. Make the ids agree, or remove those "
            "rows from the sheet."
        )
    left_out = {
        "columns that describe the features": [ids[sample] for sample in annotations],
        f"not in {sheet.name}": strangers,
        f"in {sheet.name} alone": absent,
    }
    on = sheet.header[best.theirs] or f"column {best.theirs + 1}"
    return Join(list(best.rows), list(best.rows.values()), on, left_out)


def _paired(ours: list[str], theirs: list[str]) -> dict[int, int]:
    """Case and leading zeros count only where they tell two ids apart."""
    exact = {name: row for row, name in enumerate(theirs) if name}
    own = set(ours)
    loose = {loosely(name): row for name, row in exact.items() if name not in own}
    found = {i: exact.get(name, loose.get(loosely(name))) for i, name in enumerate(ours)}
    return {sample: row for sample, row in found.items() if row is not None}


def loosely(name: str) -> str:
    return name.lstrip("0") or "0" if name.isdecimal() else fold(name)


def _best(pairings: list[_Pairing], sheet: Table) -> _Pairing | None:
    """Numbers such as an order of processing match by chance, and may match better than ids with a
    slip in them. So what the cells and the titles look like counts before how many match."""
    id_titles = named_as_ids(sheet.header)

    def sureness(pairing: _Pairing) -> tuple[bool, ...]:
        cells = sheet.column(pairing.theirs)
        words = not all(is_number(cells[row]) for row in pairing.rows.values())
        same_title = fold(pairing.ours) == fold(sheet.header[pairing.theirs])
        # Beside `control_id`, which names each sample's partner, `sample` names the sample itself.
        of_samples = bool(re.fullmatch(r"sample[ _.-]?(id)?", fold(sheet.header[pairing.theirs])))
        return words, pairing.theirs in id_titles, same_title, of_samples

    likely = [x for x in pairings if any(sureness(x)) or (x.theirs == 0 and not id_titles)]
    most = max(map(_Pairing.ids_shared, likely), default=0)
    rivals = [each for each in likely if 2 * each.ids_shared() > most]
    # A donor may have several samples, so a column with repeats is the last resort.
    rivals = [each for each in rivals if each.is_one_to_one()] or rivals
    best = max(rivals, key=lambda each: (sureness(each), each.ids_shared()), default=None)
    for other in rivals:
        if best and sureness(other) == sureness(best) and other.contradicts(best):
            ways = (f"{x.our_place()} with its {sheet.header[x.theirs]!r}" for x in (best, other))
            raise InputError(
                f"{sheet.name}: the samples can be matched in two ways: the data's "
                f"{' or '.join(ways)}. Remove the column that does not hold their ids."
            )
    return best


def _refuse_repeats(
    name: str, ids: list[str], listed_ids: list[str], sheet: Table, column: int
) -> None:
    for repeated, count in Counter(filter(None, listed_ids)).items():
        if count > 1:
            row = listed_ids.index(repeated, listed_ids.index(repeated) + 1)
            raise sheet.error(row, column, f"{repeated!r} is listed twice. Keep one row for it.")
    for repeated, count in Counter(filter(None, ids)).items():
        if count > 1 and repeated in listed_ids:
            raise InputError(
                f"{name}: {count} samples have the id {repeated!r}. Give each its own."
            )


def _nothing_in_common(
    data: Table, sheet: Table, own: dict[str, list[str]], theirs: dict[int, list[str]]
) -> InputError:
    ours = next(iter(own.values()), [])
    if "header" not in own and any(matches(x[0], data.header) for x in theirs.values()):
        fix = "Its samples are columns, so add --features-in-rows."
        return InputError(f"{data.name}: no column holds the ids of {sheet.name}. {fix}")
    unheaded = "header" in own and any(map(is_number, ours))
    hint = " If those are measurements, add a header of ids." if unheaded else ""
    return InputError(
        f"{sheet.name} has no sample id in common with {data.name}: it lists "
        f"{_quoted(next(iter(theirs.values()), []))}, and the table has {_quoted(ours)}. Give both "
        "the same ids, in the sheet under a name such as `sample_id`; samples are never matched by "
        f"position.{hint}"
    )


def _quoted(names: list[str]) -> str:
    return listed(map(repr, names)) or "none"

"""GCT files and GEO series matrices: tables with a gene a row, inside a frame of their own.

GCT is described in GenePattern's file formats guide, and version 1.3 by the Connectivity Map.
"""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from breakeven.readers.designs._headers import with_header
from breakeven.readers.designs._request import Request
from breakeven.readers.designs._roles import HTSEQ_TALLIES
from helpers.errors import InputError
from helpers.formats.files import read_unzipped, shown
from helpers.formats.records import HEAD_ROWS, Limits, Record, Records
from helpers.formats.tables import MAX_BYTES, Table, records_of, tabulated, within

LIMITS = Limits(
    rows=2_000_000,
    columns=1_000_000,
    cells=MAX_BYTES // 2,  # as many as the bytes can hold
    fix="Save the numbers as .npy, which has no limit.",
)
_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_GCT_VERSIONS = ("#1.2", "#1.3")
GEO_TITLES = "!Sample_title"
_GCT_MISSING = -666.0  # in version 1.3 alone: the arrays of older files can measure just that


class Annotations(NamedTuple):
    """How many rows at the top describe samples, and how many columns after the first, genes."""

    rows: int
    columns: int


class Data(NamedTuple):
    table: Table
    annotations: Annotations | None = None  # a plain table does not state any
    missing: tuple[float, ...] = ()  # what the format writes for no value
    has_header: bool = True


def read_data(path: Path, request: Request, by_sheet: bool) -> Data:
    """The table in a file of any of these layouts."""
    expect = None if request.features_in_rows or by_sheet else request.group
    content = read_unzipped(path, MAX_BYTES, LIMITS.fix)
    is_htseq = HTSEQ_TALLIES[0].encode() in content
    found = records_of(shown(path), content, LIMITS, expect, request.sheet)
    del content  # it may be large, and the records hold its text
    first = next(found.rows, None)
    if first and first.cells[0] in _GCT_VERSIONS:
        return Data(*_gct(found), missing=(_GCT_MISSING,) if first.cells[0] == "#1.3" else ())
    if first and first.cells[0].startswith("!Series_"):
        return Data(*_series_matrix(found, first.line))
    rows = within(LIMITS, found._replace(rows=chain([first] if first else [], found.rows)))
    head = list(islice(rows, HEAD_ROWS))
    mended = with_header(found.name, head, request, is_htseq=is_htseq, by_sheet=by_sheet)
    found = found._replace(rows=chain(mended or head, rows))
    table = tabulated(found, LIMITS, expect, starts_at_header=bool(mended))
    return Data(table, has_header=not mended)


def _gct(found: Records) -> tuple[Table, Annotations]:
    line, cells = next(found.rows, Record(2, []))
    sizes = " ".join(cells).split()
    if len(sizes) not in (2, 4) or not all(map(str.isdecimal, sizes)):
        raise InputError(
            f"{found.name}, line {line}: a GCT file gives its numbers of rows and samples here, "
            "and then a header. Add them."
        )
    # Version 1.2 has one column of descriptions, and no rows of them.
    genes, samples, columns, described = map(int, [*sizes, "1", "0"][:4])
    table = tabulated(found, LIMITS, None, starts_at_header=True)
    held = len(table) - described, len(table.header) - 1 - columns
    if held != (genes, samples):
        raise InputError(
            f"{found.name}, line {line}: promises {genes:,} rows of {samples:,} samples, but "
            f"{held[0]:,} rows of {held[1]:,} follow. If the file is whole, correct this line."
        )
    return table, Annotations(described, columns)


def _series_matrix(found: Records, first_line: int) -> tuple[Table, Annotations]:
    rows = _before_the_end(found, first_line)
    described, line = [], first_line
    for row in rows:
        line = row.line
        if row.cells[0].lower() == _BEGIN:
            break
        if row.cells[0].startswith("!Sample_"):
            described.append(row)
    header, first_gene = next(rows, None), next(rows, None)
    if not (header and first_gene):
        raise InputError(
            f"{found.name}, line {line}: this series holds no values, as is usual for "
            "sequencing. Give its supplementary table of counts."
        )
    described += _characteristics(described)
    whole = found._replace(rows=chain([header], described, [first_gene], rows))
    return tabulated(whole, LIMITS, None, starts_at_header=True), Annotations(len(described), 0)


def _before_the_end(found: Records, line: int) -> Iterator[Record]:
    for row in found.rows:
        if row.cells[0].lower() == _END:
            return
        line = row.line
        yield row
    raise InputError(f"{found.name}, line {line}: the file ends before {_END}. Fetch all of it.")


def _characteristics(described: list[Record]) -> list[Record]:
    """A row for each key, such as `tissue` from "tissue: liver". A key need not keep to one line:
    where a sample lacks one characteristic, its others move up."""
    lines: dict[str, int] = {}
    values: dict[str, list[str]] = {}
    for line, (title, *cells) in described:
        for sample, cell in enumerate(cells if title.startswith("!Sample_characteristics") else []):
            key, colon, value = (part.strip() for part in cell.partition(":"))
            if key and colon:
                lines.setdefault(key, line)
                its = values.setdefault(key, [])
                its += [""] * (len(cells) - len(its))
                its[sample] = f"{its[sample]} and {value}" if its[sample] else value
    return [Record(lines[key], [key, *its]) for key, its in values.items()]

"""Whether a first line of numbers is a header. HTSeq and STAR write none."""

import re

from breakeven.readers.designs._missing import Missing
from breakeven.readers.designs._request import Request
from breakeven.readers.designs._roles import READ_TALLIES, counts_up
from helpers.errors import InputError, listed
from helpers.formats.identifiers import named_as_ids
from helpers.formats.records import Record
from helpers.formats.tables import from_header
from helpers.formats.text import fold, is_number, matches

_HEADING = re.compile(
    r"([ _.#/-]*(gene|probe|set|feature|protein|peptide|transcript|metabolite|compound|mirna"
    r"|otu|asv|taxon|taxa|species|marker|variable|symbol|hugo|ensembl|entrez|name|id|ref"
    r"|class|label|group|condition|time)s?){0,4}"
)


def with_header(
    file: str, head: list[Record], request: Request, *, is_htseq: bool, by_sheet: bool
) -> list[Record] | None:
    """A table's first rows below a header of column numbers; or None if it has its own."""
    if len(head) < 2 or request.header:
        return None
    first, *below = from_header(head, None)
    if request.header is None:
        if not below or _is_header(first.cells, below, request):
            return None
        if not _is_data(first.cells, below, is_htseq):
            if by_sheet:  # the join shows whether they are the ids
                return None
            raise InputError(
                f"{file}, line {first.line}: {listed(map(repr, first.cells), most=4)} may be a "
                "header or the first row of data. Say which with --header or --no-header."
            )
    if by_sheet and request.features_in_rows:
        raise InputError(
            f"{file}, line {first.line}: the table has no header, so its samples have no ids to "
            f"find in {request.samples}. Add a line of ids above it, or give --samples a CLS file."
        )
    # Rows with gaps may stand above the first full one, where they would pass for titles.
    start = next(at for at, row in enumerate(head) if row is first or _is_like(row, first))
    last = max(at for row in head[start:] for at, cell in enumerate(row.cells, start=1) if cell)
    titles = [f"column {at}" if at <= last else "" for at in range(1, len(first.cells) + 1)]
    return [Record(head[start].line, titles), *head[start:]]


def _is_header(cells: list[str], below: list[Record], request: Request) -> bool:
    """Whether it can be nothing else."""
    if _is_named(cells, below, request) or len(cells) < len(below[0].cells):  # R's is one short
        return True
    numbers = list(filter(is_number, cells))
    if not numbers and not _is_named_alike(cells[0], below[0].cells[0]):
        return True
    missing = Missing.of(request.missing)
    words_over_numbers = [
        at
        for at, cell in enumerate(cells)
        if missing.is_text([cell])
        and any(is_number(row.cells[at]) for row in below if at < len(row.cells))
    ]
    # A few words do not show a header, since data may hold some such as "< LOD".
    if 0 in words_over_numbers or len(words_over_numbers) > len(numbers):
        return True
    is_heading = _HEADING.fullmatch(fold(cells[0])) or named_as_ids(cells[:1]).get(0)
    return bool(is_heading) or counts_up(numbers)


def _is_named(cells: list[str], below: list[Record], request: Request) -> bool:
    """Whether an option names it, or the row of labels just below it."""
    names = request.label_names()
    if request.features_in_rows:
        return any(matches(name, [cells[0], below[0].cells[0]]) for name in names)
    if request.samples is None:  # the names can be nowhere else
        return bool(names)
    return any(matches(name, cells) for name in names)


def _is_data(cells: list[str], below: list[Record], is_htseq: bool) -> bool:
    """Whether it can be nothing else."""
    if cells[0] in READ_TALLIES or _is_named_alike(cells[0], below[0].cells[0]):
        return True
    counts = list(filter(is_number, cells))
    return is_htseq and len(set(counts)) < len(counts)  # samples' ids would not repeat


def _is_named_alike(name: str, next_name: str) -> bool:
    """As ENSG00000000003 and ENSG00000000005 are, or GENE_A and GENE_B."""
    if is_number(name):
        return False
    if re.search(r"\d", name):
        return re.sub(r"\d+", "0", name) == re.sub(r"\d+", "0", next_name)
    return len(name) > 3 and name[:-1] == next_name[:-1]


def _is_like(row: Record, first: Record) -> bool:
    if len(row.cells) != len(first.cells):
        return False
    return _is_named_alike(row.cells[0], first.cells[0]) or sum(map(is_number, row.cells)) > 1

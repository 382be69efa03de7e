"""An answer as text: the recommendation, the evidence, and small tables."""

from textwrap import fill

from breakeven.decisions.answer import Answer, Grid

_WIDTH = 96


def text_of(answer: Answer, caution: str = "Caution") -> str:
    paragraphs = [answer.recommendation, " ".join(answer.details), " ".join(answer.cost)]
    blocks = [wrapped(text) for text in paragraphs if text] + list(map(_table, answer.grids))
    blocks += [wrapped(f"{caution}: {text}") for text in answer.cautions]
    return "\n\n".join(blocks) + "\n"


def wrapped(text: str) -> str:
    return fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def _table(grid: Grid) -> str:
    lines = [grid.header, *grid.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]

    def line(cells: list[str]) -> str:
        padded = (
            cell.ljust(width) if column in grid.text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(cells, widths, strict=True))
        )
        return "  ".join(padded).rstrip()

    return "\n".join([wrapped(grid.caption), *map(line, lines)])

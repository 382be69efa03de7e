"""Tables with a rule of dashes under their header, as in Markdown and as sacct prints them."""

import html
import re
from collections.abc import Iterator
from itertools import takewhile

from helpers.errors import InputError

Row = tuple[int, list[str]]  # its line, and its cells

_MARKDOWN_RULE = re.compile(r"^ *+\|? *+:?-++:? *+(?:\| *+:?-++:? *+)++\|? *+$", re.MULTILINE)
_COLUMNS_RULE = re.compile(r"^-{2,}+(?: ++-{2,}+)++ *+$", re.MULTILINE)
_BAR = re.compile(r"(?<!\\)\|")
_HEAD = 2**20  # characters, within which the rule stands
_MARKS = "*` "  # of bold type and of code


def rows_of(name: str, text: str) -> Iterator[Row] | None:
    """None where the text has no rule."""
    rule = _MARKDOWN_RULE.search(text, 0, _HEAD) or _COLUMNS_RULE.search(text, 0, _HEAD)
    if not (rule and rule.start()):
        return None
    if second := rule.re.search(text, rule.end()):
        line = text.count("\n", 0, second.start())
        raise InputError(f"{name}, line {line}: a second table starts. Keep one in a file.")
    at = text.count("\n", 0, rule.start())
    lines = list(enumerate(text.split("\n"), start=1))
    lines = [lines[at - 1], *lines[at + 1 :]]
    if rule.re is _MARKDOWN_RULE:
        table = takewhile(lambda each: "|" in each[1], lines)  # prose may follow it
        return ((number, _between_bars(line)) for number, line in table)
    starts = [dashes.start() for dashes in re.finditer("-+", rule[0])]
    spans = [slice(*ends) for ends in zip(starts, [*starts[1:], None], strict=True)]
    return ((number, [line[span].strip() for span in spans]) for number, line in lines)


def _between_bars(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return [html.unescape(cell.strip(_MARKS)).replace("\\|", "|") for cell in _BAR.split(inner)]

"""Labels from a CLS file, which goes with a GCT table."""

import re
import warnings
from pathlib import Path

from breakeven.readers.designs._labels import Labels
from helpers.errors import InputError
from helpers.formats.files import read_unzipped, shown
from helpers.formats.tables import MAX_BYTES
from helpers.formats.text import decode
from helpers.formats.workbooks import is_workbook

_CLS_HEAD = re.compile(r"\s*(\d+)\s+(\d+)\s+1\s*\n\s*#(.*)")


def read_cls(path: Path) -> Labels | None:
    """None for any other file. The format has no ids: its labels follow the samples' order."""
    name, content = shown(path), read_unzipped(path, MAX_BYTES, "Give the sample sheet alone.")
    if is_workbook(content):
        return None
    text = "\n".join(decode(name, content).splitlines())
    if not (head := _CLS_HEAD.match(text)):
        if ".cls" in path.suffixes:
            raise InputError(
                f"{name}, line 1: a CLS file of classes starts with the number of samples, the "
                "number of classes and 1, and then a line of names after #. Write it so."
            )
        return None
    classes, words = head[3].split(), text[head.end() :].split()
    if (len(words), len(classes), len(set(words))) != (int(head[1]), int(head[2]), int(head[2])):
        raise InputError(
            f"{name}, line 1: promises {head[1]} samples in {head[2]} classes, but {len(classes)} "
            f"names follow, and {len(words)} labels of {len(set(words))} kinds. Make them agree."
        )
    meaning = _meaning(name, classes, list(dict.fromkeys(words)))
    return Labels(
        [meaning[word] for word in words], name, lambda i: f"{name}, line 3, label {i + 1}"
    )


def _meaning(name: str, classes: list[str], words: list[str]) -> dict[str, str]:
    """A label is a class's name, or its number from 0, or else takes the next unused name."""
    numbers = list(map(str, range(len(classes))))
    if set(words) == set(classes):
        return {word: word for word in words}
    if set(words) == set(numbers) and words != numbers:
        ours, theirs = next(x for x in zip(numbers, words, strict=True) if x[0] != x[1])
        warnings.warn(
            f"{name}: {ours} is read as {classes[int(ours)]!r}, as GenePattern does. GSEA would "
            f"give that name to {theirs}, which comes earlier. Write the names in place of the "
            "numbers to be sure.",
            stacklevel=1,
        )
        words = numbers
    return dict(zip(words, classes, strict=True))

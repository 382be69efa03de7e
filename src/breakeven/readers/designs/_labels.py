"""Each sample's label, and the two groups that the labels make."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from breakeven.readers.designs._missing import Missing, as_number
from helpers.errors import InputError, listed, suggest
from helpers.formats.npy import open_npy
from helpers.formats.tables import Table
from helpers.formats.text import decode, fold


@dataclass(frozen=True)
class Labels:
    texts: list[str]
    where: str  # all of them stand
    place: Callable[[int], str]  # where a sample's label stands
    if_blank: str = "Fill it in or remove the sample."
    separator: str = ""  # of their table, which hints at its decimal mark
    missing: Missing = field(default_factory=Missing)

    @classmethod
    def of_column(cls, table: Table, name: str, rows: Sequence[int], missing: Missing) -> "Labels":
        """`rows` has the table's row for each sample."""
        column = table.find(name)
        cells = table.column(column)
        texts = [unicodedata.normalize("NFC", cells[row]) for row in rows]  # case may matter
        fix = "Fill it in, or give --ignore that column." if table.flipped else cls.if_blank
        where = f"{table.name}, {table.across} {table.header[column]!r}"
        return cls(
            texts, where, lambda at: table.place(rows[at], column), fix, table.separator, missing
        )

    @classmethod
    def of_file(cls, name: str, missing: Missing) -> "Labels":
        """One label a line, or a .npy of them."""
        if name.lower().endswith(".npy"):
            texts = list(map(str, open_npy(Path(name)).tolist()))
        else:
            try:
                lines = decode(name, Path(name).read_bytes()).splitlines()
            except OSError as error:
                fix = "With a .npy, give a file of labels."
                raise InputError(f"{name}: {error.strerror}. {fix}") from None
            texts = [line.strip() for line in lines if line.strip()]
        return cls(texts, name, lambda sample: f"{name}, label {sample + 1}", missing=missing)

    def error(self, sample: int, problem: str) -> InputError:
        return InputError(f"{self.place(sample)}: {problem}")

    def is_blank(self, text: str) -> bool:
        return self.missing.is_no_label(text)

    def lacking(self, sample: int, what: str) -> InputError:
        written = f" ({self.texts[sample]!r})" if self.texts[sample] else ""
        return self.error(sample, f"the {what} is missing{written}. {self.if_blank}")

    def of(self, samples: Sequence[int]) -> list[str]:
        """The labels of those samples, none of which may be missing."""
        for sample in samples:
            if self.is_blank(self.texts[sample]):
                raise self.lacking(sample, "label")
        return [self.texts[sample] for sample in samples]


@dataclass(frozen=True)
class Groups:
    samples: list[int]  # those in either group
    labels: pd.Categorical  # theirs, ordered such that the statistic is the second minus the first
    left_out: str


def two_groups(labels: Labels, compare: tuple[str, str] | None) -> Groups:
    """The two that `compare` names, or else the only two, in sorted order."""
    if compare is None:
        labels.of(range(len(labels.texts)))
    key = key_for([text for text in labels.texts if not labels.is_blank(text)])
    keys = [None if labels.is_blank(text) else key(text) for text in labels.texts]
    spelling = dict(zip(reversed(keys), reversed(labels.texts), strict=True))  # the first one's
    spelling.pop(None, None)
    if compare is None:
        chosen = _the_only_two(labels, keys, spelling)
    else:
        chosen = _the_named_two(labels, compare, key, spelling)
    samples = [sample for sample, its in enumerate(keys) if its in chosen]
    others = Counter(spelling.get(its, "") for its in keys if its not in chosen)
    left_out = listed(f"{x!r} ({n})" if x else f"no label ({n})" for x, n in others.items())
    names = [spelling[keys[sample]] for sample in samples]
    order = [spelling[each] for each in chosen]
    return Groups(samples, pd.Categorical(names, order, ordered=True), left_out)


def key_for(texts: list[str]) -> Callable[[str], Any]:
    """Numbers where all are, so that 2 sorts before 10 and 1.0 is 1."""
    return as_number if all(isinstance(as_number(text), float) for text in set(texts)) else str


def _the_only_two(labels: Labels, keys: list[Any], spelling: dict[Any, str]) -> list[Any]:
    common = Counter(keys).most_common()
    if len(common) == 2:
        return sorted(spelling)
    found = listed((f"{spelling[key]!r} ({count})" for key, count in common), most=6)
    fix = "Mend the labels, or choose two with --compare A B."
    raise labels.error(
        keys.index(common[min(2, len(common) - 1)][0]),
        f"a test needs exactly two labels, and there are {len(common)}: {found}. "
        + (fix if len(common) > 2 else "Add the other group, or use --one-sample."),
    )


def _the_named_two(
    labels: Labels, compare: tuple[str, str], key: Callable[[str], Any], spelling: dict[Any, str]
) -> list[Any]:
    chosen = [key(unicodedata.normalize("NFC", name.strip())) for name in compare]
    for name, its in zip(compare, chosen, strict=True):
        if its not in spelling:
            fix = suggest(name, spelling.values())
            raise InputError(f"{labels.where}: no sample has --compare's label {name!r}. {fix}")
    if chosen[0] == chosen[1]:
        raise InputError(f"--compare names {compare[0]!r} twice. Give two different labels.")
    alike = {fold(spelling[its]): spelling[its] for its in chosen}
    for its, text in spelling.items():
        if its not in chosen and fold(text) in alike:  # a slip, which would drop the sample
            raise labels.error(
                labels.texts.index(text),
                f"{text!r} is nearly {alike[fold(text)]!r}. Spell them alike, or clearly apart.",
            )
    return chosen

"""What the files say about the pairs, where `--paired` comes without `--block`."""

import math
import operator
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from breakeven.readers.designs._layouts import Column
from breakeven.readers.designs._missing import Missing
from breakeven.readers.designs._roles import counts_up
from breakeven.readers.designs._sheets import loosely
from helpers.errors import InputError, listed, option
from helpers.formats.identifiers import named_as_ids, names_subjects
from helpers.formats.text import fold

_WORD_OR_NUMBER = re.compile(r"\d+|[^\W\d_]+")


@dataclass(frozen=True)
class Pairs:
    """One column's account of whose each sample is."""

    column: Column
    subjects: list[str]  # empty where it does not say
    sides: list[list[int]]  # the samples of each group, in order
    is_whole: bool = True  # or else a part of the samples' names
    is_sure: bool = False  # that these are subjects, and not lanes or wells

    @property
    def where(self) -> str:
        return self.column.where if self.is_whole else f"the names in {self.column.where}"

    def by_group(self) -> list[list[str]]:
        return [[self.subjects[sample] for sample in side] for side in self.sides]

    def shared(self) -> int:
        first, second = self.by_group()
        return len(set(first).intersection(second) - {""})

    def is_complete(self) -> bool:
        """Each subject is once in each group."""
        return self.shared() == len(self.sides[0]) == len(self.sides[1])

    def is_nearly_complete(self) -> bool:
        held = [list(filter(None, subjects)) for subjects in self.by_group()]
        has_repeats = any(len(set(subjects)) < len(subjects) for subjects in held)
        return not has_repeats and 2 * self.shared() > len(self.sides[0])

    def alone(self) -> list[str]:
        """The cells of the samples whose subject is not in the other group."""
        in_both = set.intersection(*map(set, self.by_group()))
        cells = zip(self.column.cells, self.subjects, strict=True)
        return [cell for cell, subject in cells if subject not in in_both]

    def partners(self) -> tuple[int, ...]:
        first, second = self.by_group()
        position = {subject: at for at, subject in enumerate(second)}
        return tuple(position[subject] for subject in first)

    def strangers(self) -> tuple[int, int] | None:
        """The first two samples of different subjects that their order would pair."""
        for one, other in zip(*self.sides, strict=True):
            if len({self.subjects[one], self.subjects[other]} - {""}) == 2:
                return one, other
        return None

    def contradicts_order(self) -> bool:
        return self.strangers() is not None


def pairs_by_ids(
    columns: Iterable[Column], groups: pd.Categorical, missing: Missing
) -> Pairs | None:
    """None where nothing speaks against the samples' order."""
    sides = [np.flatnonzero(groups == name).tolist() for name in groups.categories]
    found = [x for column in columns for x in _accounts(column, sides, groups, missing)]
    if len(sides[0]) != len(sides[1]):
        raise _unpaired(sides, found)
    of_subjects = [each for each in found if each.is_sure and each.is_whole]
    for accounts in (of_subjects, found):
        sure = [each for each in accounts if each.is_sure and each.is_complete()]
        if len({each.partners() for each in sure}) == 1:
            return sure[0]
        for account in accounts:
            if strangers := account.strangers():
                raise _refusal(account, strangers)
    return None


def check_one_order(sheet: str, sheet_rows: list[int], groups: pd.Categorical) -> None:
    """Pairing by order needs the data and the sheet to give the same pairs."""
    rows = np.array(sheet_rows)
    first, second = (rows[groups == name].argsort() for name in groups.categories)
    if len(first) == len(second) and (first != second).any():
        raise InputError(
            f"{sheet}: its order gives other pairs than the data's does. Give --block the column "
            "that names the pairs."
        )


def _accounts(
    column: Column, sides: list[list[int]], groups: pd.Categorical, missing: Missing
) -> Iterator[Pairs]:
    is_named = not column.is_measurement and names_subjects(column.title)
    if column.is_ignored and not is_named:
        return
    if not is_named and not missing.is_text(column.cells):
        numbers = Pairs(column, column.cells, sides)
        if numbers.is_complete() and not _may_be_chance(numbers):
            yield numbers
        return
    subjects = ["" if missing.is_no_value(cell) else loosely(cell) for cell in column.cells]
    whole = Pairs(column, subjects, sides, is_sure=is_named)
    if whole.is_nearly_complete() or (is_named and whole.shared()):
        yield whole
    elif len(set(subjects)) == len(subjects):
        yield from _within_names(whole, groups)


def _may_be_chance(numbers: Pairs) -> bool:
    """Among thousands of genes, some count has the same few values in both groups.

    That is likeliest with as many usual values as pairs. Ids tend to stand first, so a column is
    judged by the chance that it, or any before it, would match.
    """
    column = numbers.column
    if column.variable is None or (not column.is_measurement and named_as_ids([column.title])):
        return False
    count = len(numbers.sides[0])
    log_orders = math.lgamma(count + 1)
    log_chance = 2 * (log_orders - count * math.log(count))
    if counts_up(numbers.by_group()[0]):
        log_chance -= log_orders
    return (column.variable + 1) * math.exp(log_chance) > 0.05


def _within_names(names: Pairs, groups: pd.Categorical) -> Iterator[Pairs]:
    """Names such as P1_before and P1_after, or P1_pre_S7 and P1_post_S12."""
    words = list(map(_words, names.subjects))
    stems, hold_labels = [""] * len(words), True
    for side, label in zip(names.sides, groups.categories, strict=True):
        common = reduce(operator.and_, (Counter(words[sample]) for sample in side))
        hold_labels = hold_labels and bool(_words(label)) and Counter(_words(label)) <= common
        for sample in side:
            stems[sample] = " ".join((Counter(words[sample]) - common).elements())
    by_stems = replace(names, subjects=stems, is_whole=False, is_sure=hold_labels)
    if by_stems.is_nearly_complete():
        yield by_stems
        return
    fewest = min(map(len, words))
    for at in range(-fewest, fewest):
        by_word = replace(by_stems, subjects=[its[at] for its in words], is_sure=False)
        if by_word.is_complete():
            yield by_word


def _words(name: str) -> Sequence[str]:
    return list(map(loosely, _WORD_OR_NUMBER.findall(fold(name))))


def _unpaired(sides: list[list[int]], accounts: list[Pairs]) -> InputError:
    fault = f"Paired groups have {len(sides[0])} and {len(sides[1])} samples."
    for account in accounts:
        if account.is_sure and (alone := account.alone()):
            fault += f" By {account.where}, these have no partner: {listed(map(repr, alone))}."
            break
    return InputError(f"{fault} Drop the unpaired.")


def _refusal(account: Pairs, strangers: tuple[int, int]) -> InputError:
    one, other = (account.column.cells[sample] for sample in strangers)
    fix = "Name the pairs in a column of the table or of a sample sheet, and give it to --block."
    if account.is_whole and account.column.title:
        block = option("block", account.column.title)
        fix = f"If this names the pairs, add {block}. If not, give --block a column that does."
    return InputError(
        f"{account.column.where}: pairing by order would put {one!r} with {other!r}. {fix}"
    )

"""Labels and covariates, from the table or from its sample sheet."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from breakeven.readers.designs._covariates import without_their_unit
from breakeven.readers.designs._labels import Labels
from breakeven.readers.designs._layouts import Column, Layout
from breakeven.readers.designs._missing import as_number
from breakeven.readers.designs._request import Request
from helpers.errors import InputError, option, suggest
from helpers.formats.tables import Table
from helpers.formats.text import fold, matches


@dataclass
class Sources:
    layout: Layout
    request: Request
    samples: Sequence[int]  # those that have labels, as positions in the table
    sheet: Table | None = None
    rows: Sequence[int] = ()  # each one's row in the sheet
    notes: list[str] = field(default_factory=list)

    @classmethod
    def alone(cls, layout: Layout, request: Request) -> "Sources":
        layout.drop_annotations(request.label_names())
        return cls(layout, request, range(layout.count))

    def labels(self, name: str) -> Labels:
        """From whichever file has them. They are then no feature."""
        if self.sheet is None:
            return self._of_table(name)
        is_in_table = bool(matches(name, self.layout.titles))
        if not matches(name, self.sheet.header):
            if not is_in_table:
                fix = suggest(name, dict.fromkeys([*self.sheet.header, *self.layout.titles]))
                raise InputError(f"{self.sheet.header_place()}: no column {name!r}. {fix}")
            labels = self._of_table(name)
            self.notes.append(f"{name!r} is from {labels.where}.")
            return labels
        labels = Labels.of_column(self.sheet, name, self.rows, self.layout.missing)
        if is_in_table and not self.layout.is_settled(name):
            self._set_copy_aside(name, labels)
        return labels

    def columns(self, kept: Sequence[int]) -> Iterator[Column]:
        """All that both files hold on those of `samples`."""
        if self.sheet is not None:
            rows = [self.rows[each] for each in kept]
            for at, title in enumerate(self.sheet.header):
                where = f"{self.sheet.name}, column {repr(title) if title else at + 1}"
                yield Column(title, where, self.sheet.grid[rows, at].tolist())
        yield from self.layout.columns([self.samples[each] for each in kept])

    def _of_table(self, name: str) -> Labels:
        self.layout.set_aside(name)
        return self.layout.labels(name, self.samples)

    def _set_copy_aside(self, name: str, labels: Labels) -> None:
        copy = self.layout.labels(name, self.samples)
        ours, theirs = _values(copy), _values(labels)
        if name == self.request.group and len(set(ours.values())) > len(set(theirs.values())):
            return  # a gene may share its name with the groups, as with a mutation's status
        is_amount = name in self.request.adjust and name not in self.request.adjust_categories
        if (sample := _first_difference(ours, theirs, is_amount)) is not None:
            raise copy.error(
                sample,
                f"{copy.texts[sample]!r} disagrees with {labels.texts[sample]!r} in "
                f"{labels.place(sample)}. Mend one of them. Or go by the sheet, and add "
                f"{option('ignore', name)}; or {option('keep', name)} if this is a measurement.",
            )
        self.layout.set_aside(name, "a copy of the sheet's labels")


def _values(labels: Labels) -> dict[int, float | str]:
    """By sample, where it has one."""
    samples = [sample for sample, text in enumerate(labels.texts) if not labels.is_blank(text)]
    texts = without_their_unit([labels.texts[sample] for sample in samples])
    return {sample: as_number(fold(text)) for sample, text in zip(samples, texts, strict=True)}


def _first_difference(
    ours: dict[int, float | str], theirs: dict[int, float | str], is_amount: bool
) -> int | None:
    """Categories may be coded in two ways, as 0 and 1 for f and m."""
    both = {sample: (value, theirs[sample]) for sample, value in ours.items() if sample in theirs}
    are_numbers = all(isinstance(value, float) for pair in both.values() for value in pair)
    if (is_amount and are_numbers) or set(ours.values()) == set(theirs.values()):
        return next((sample for sample, (one, other) in both.items() if one != other), None)
    forth: dict[float | str, float | str] = {}
    back: dict[float | str, float | str] = {}
    for sample, (one, other) in both.items():
        if forth.setdefault(one, other) != other or back.setdefault(other, one) != one:
            return sample
    return None

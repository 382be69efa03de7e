"""What the user asked for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from breakeven.readers.designs._missing import as_number
from helpers.errors import InputError


@dataclass(frozen=True)
class Request:
    """The options of `breakeven permute` that say how to read its files."""

    group: str | None = None
    block: str | None = None
    paired: bool = False
    samples: Path | None = None
    compare: tuple[str, str] | None = None
    one_sample: bool = False
    ignore: Sequence[str] = ()
    features_in_rows: bool = False
    sheet: str | None = None
    decimal: str | None = None
    adjust: Sequence[str] = ()
    adjust_categories: Sequence[str] = ()
    keep: Sequence[str] = ()
    header: bool | None = None
    missing: Sequence[str] = ()
    log2: bool = False
    pseudocount: float | None = None

    def covariate_names(self) -> list[str]:
        return list(dict.fromkeys([*self.adjust, *self.adjust_categories]))

    def label_names(self) -> list[str]:
        names = (self.group, self.block, *self.covariate_names())
        return [name for name in names if name is not None]

    def check(self, has_classes: bool) -> None:
        """Refuse options that do not go together."""
        if has_classes and (self.group is not None or self.one_sample):
            raise InputError(
                f"{self.samples} gives the groups. Leave out --group and --one-sample."
            )
        if not has_classes and (self.group is None) != self.one_sample:
            raise InputError("Give either --group COLUMN or --one-sample.")
        if self.compare and self.one_sample:
            raise InputError("--compare chooses two groups. Give --group in place of --one-sample.")
        if self.covariate_names() and self.one_sample:
            raise InputError("--adjust needs two groups. Give --group in place of --one-sample.")
        if both := [name for name in self.keep if name in self.ignore]:
            raise InputError(f"--keep and --ignore both name {both[0]!r}. Leave out one of them.")
        if self.pseudocount is not None and not self.log2:
            raise InputError("--pseudocount is added before logs are taken. Give --log2 as well.")
        if self.pseudocount is not None and 0 in map(as_number, self.missing):
            raise InputError(
                "--pseudocount keeps zeros as counts, and --missing 0 leaves them out. Give one."
            )
        if self.pseudocount is not None and not 0 < self.pseudocount < math.inf:
            raise InputError(f"--pseudocount is {self.pseudocount:g}. Give a number above 0.")

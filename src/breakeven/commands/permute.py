"""`breakeven permute`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from breakeven.commands.common import emit, plainly
from helpers.errors import InputError


def permute(
    file: Annotated[Path, Argument(help="CSV, TSV or xlsx with a sample a row; or a .npy matrix.")],
    group: Annotated[
        str | None,
        Option(help="Column with the two labels. For .npy, a file with one label a line."),
    ] = None,
    one_sample: Annotated[
        bool,
        Option("--one-sample", help="Test against zero by flipping signs, in place of --group."),
    ] = False,
    resamples: Annotated[int, Option(help="Exact if this covers every relabelling.")] = 9999,
    seed: int = 0,
    statistic: Annotated[
        Literal["mean_diff", "t", "welch"], Option(help="Use a t where features differ in scale.")
    ] = "mean_diff",
    alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    block: Annotated[
        str | None, Option(help="Column within whose values labels are exchanged.")
    ] = None,
    paired: Annotated[bool, Option("--paired", help="Pair by --block, or else by order.")] = False,
    ignore: Annotated[
        list[str] | None, Option(help="Column to leave out; may be repeated.")
    ] = None,
    features_in_rows: Annotated[
        bool, Option("--features-in-rows", help="A sample a column; --group then names a row.")
    ] = False,
    sheet: Annotated[str | None, Option(help="Of a workbook.")] = None,
    decimal: Annotated[
        Literal[".", ","] | None, Option(help="Where the table leaves it open.")
    ] = None,
    backend: Literal["auto", "cpu", "numpy", "jax"] = "auto",
    threads: int | None = None,
) -> None:
    """Permutation test of every feature. Writes CSV to stdout."""
    from breakeven.data.designs import read_design
    from helpers.formats.files import csv_text
    from helpers.permutation import permutation_test

    with plainly():
        if (group is None) != one_sample:
            raise InputError("Give either --group COLUMN or --one-sample.")
        X, groups, blocks = read_design(
            file, group, block, ignore or [], features_in_rows, sheet, decimal
        )
        try:
            result = permutation_test(
                X,
                groups,
                statistic=statistic,
                alternative=alternative,
                n_resamples=resamples,
                seed=seed,
                backend=backend,
                blocks=blocks,
                paired=paired,
                threads=threads,
                progress=True,
            )
        except InputError as error:
            raise InputError(f"{file}: {error}".replace("n_resamples", "--resamples")) from None
        emit(csv_text(result.to_frame().reset_index()))

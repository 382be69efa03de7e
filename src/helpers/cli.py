"""The `breakeven` command: arguments in, tables out. Imports wait, so that it starts fast."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from helpers.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.callback()
def _about() -> None:
    """Will more hardware pay for this work?"""


@contextmanager
def _plainly() -> Iterator[None]:
    """Warnings and input errors as one line each on stderr."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(
            f"warning: {message}", file=sys.stderr
        )
        try:
            yield
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            raise typer.Exit(2) from None


def _emit(text: str) -> None:
    sys.stdout.buffer.write(text.encode())  # UTF-8 whatever the locale


@app.command()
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
    from helpers.files import csv_text
    from helpers.permutation import permutation_test
    from helpers.permutation._reading import read_design

    with _plainly():
        if (group is None) != one_sample:
            raise InputError("Give either --group COLUMN or --one-sample.")
        X, groups, blocks = read_design(
            file, group, block, ignore or [], features_in_rows, sheet, decimal
        )
        try:
            result = permutation_test(
                *(X, groups, statistic, alternative, resamples, seed, backend),
                blocks=blocks,
                paired=paired,
                threads=threads,
                progress=True,
            )
        except InputError as error:
            raise InputError(f"{file}: {error}".replace("n_resamples", "--resamples")) from None
        _emit(csv_text(result.to_frame().reset_index()))


@app.command()
def archive(
    run: Annotated[str, Argument(help="A protocol, such as quick, or a run folder's path.")],
    name: Annotated[str, Argument(help="Its name under data/raw/runs.")],
) -> None:
    """Copy a run to data/raw/runs/NAME, where every later build reports it."""
    from helpers import runs
    from helpers.files import project_root, shown

    with _plainly():
        source = Path(run) if Path(run).is_dir() else project_root() / "data/derived/runs" / run
        print(shown(runs.archive(source, name)))

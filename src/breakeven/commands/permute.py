"""`breakeven permute`."""

import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from breakeven.commands.common import emit, note, plainly
from helpers.errors import InputError


def permute(
    file: Annotated[
        Path,
        Argument(help="CSV, TSV, xlsx, GCT or a GEO series matrix, gzipped or not; or a .npy."),
    ],
    group: Annotated[
        str | None,
        Option(help="Column with the labels. For .npy, a file with one label a line."),
    ] = None,
    one_sample: Annotated[
        bool,
        Option("--one-sample", help="Test against zero by flipping signs, in place of --group."),
    ] = False,
    resamples: Annotated[int, Option(help="Exact if this covers every permutation.")] = 9999,
    seed: int = 0,
    statistic: Annotated[
        Literal["mean_diff", "t", "welch"] | None,
        Option(help="[default: welch; t with --paired or --adjust; mean_diff with --one-sample]"),
    ] = None,
    alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    block: Annotated[
        str | None, Option(help="Column within whose values labels are exchanged.")
    ] = None,
    paired: Annotated[
        bool,
        Option("--paired", help="Pair by --block, or else by the subjects' ids, or else by order."),
    ] = False,
    ignore: Annotated[
        list[str] | None, Option(help="Column to leave out, or a feature's row; may be repeated.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A measurement that looks like ids; may be repeated."),
    ] = None,
    features_in_rows: Annotated[
        bool, Option("--features-in-rows", help="A sample a column; --group then names a row.")
    ] = False,
    header: Annotated[
        bool | None,
        Option("--header/--no-header", help="Where a first line of numbers leaves it open."),
    ] = None,
    sheet: Annotated[str | None, Option(help="Of a workbook.")] = None,
    decimal: Annotated[
        Literal[".", ","] | None, Option(help="Where the table leaves it open.")
    ] = None,
    backend: Literal["auto", "cpu", "numpy", "jax"] = "auto",
    threads: int | None = None,
    samples: Annotated[
        Path | None,
        Option(
            metavar="SHEET",
            help="A table of samples, joined by id, whose columns --group, --block and --adjust "
            "may name too; or a CLS file.",
        ),
    ] = None,
    compare: Annotated[
        tuple[str, str] | None,
        Option(metavar="A B", help="Test B minus A, and leave out the other groups."),
    ] = None,
    adjust: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="A covariate, such as age or sex; may be repeated. Numbers are continuous, and "
            "text is categorical. For .npy, a file with one value a line.",
        ),
    ] = None,
    adjust_categories: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN", help="A covariate whose numbers are codes, such as batch 1, 2, 3."
        ),
    ] = None,
    missing: Annotated[
        list[str] | None,
        Option(
            metavar="VALUE",
            help="A number or word that stands for no value, such as 0 or -999; may be repeated.",
        ),
    ] = None,
    log2: Annotated[
        bool,
        Option("--log2", help="Test log2 of the measurements, for a log2 fold change."),
    ] = False,
    pseudocount: Annotated[
        float | None, Option(help="Added to every measurement before --log2.")
    ] = None,
) -> None:
    """Permutation test of every feature. Writes CSV to stdout, and says on stderr what it did."""
    from breakeven.readers.designs import Request, read_design
    from helpers.formats.files import csv_text
    from helpers.permutation import default_statistic, permutation_test

    with plainly("--decimal", "--sheet"), _ending_at_once():
        if paired and one_sample:
            raise InputError("--paired needs --group. For differences, give --one-sample alone.")
        adjusted = bool(adjust or adjust_categories)
        chosen = statistic or default_statistic(not one_sample, paired, adjusted)
        if adjusted and chosen != "t":
            raise InputError(
                f"--statistic {statistic} cannot be adjusted for covariates. Leave it out: the "
                "statistic is then the group's t in the linear model."
            )
        request = Request(
            group=group,
            block=block,
            paired=paired,
            samples=samples,
            compare=compare,
            one_sample=one_sample,
            ignore=ignore or [],
            features_in_rows=features_in_rows,
            sheet=sheet,
            decimal=decimal,
            adjust=adjust or [],
            adjust_categories=adjust_categories or [],
            keep=keep or [],
            header=header,
            missing=missing or [],
            log2=log2,
            pseudocount=pseudocount,
        )
        try:
            design = read_design(file, request)
        except InputError as error:
            if any("," in name and repr(name) in str(error) for name in request.covariate_names()):
                raise InputError(f"{error} For several covariates, repeat --adjust.") from None
            raise
        note("\n".join(design.told(chosen)))

        # The function goes by names alone. Here, what is an id has been settled.
        warnings.filterwarnings("ignore", "X: .* may hold ids")
        try:
            result = permutation_test(
                design.X,
                design.groups,
                statistic=chosen,
                alternative=alternative,
                n_resamples=resamples,
                seed=seed,
                backend=backend,
                blocks=design.blocks,
                paired=paired,
                covariates=design.covariates,
                threads=threads,
                progress=True,
            )
        except InputError as error:
            source = samples if samples and group and "covariate" in str(error) else file
            raise InputError(f"{source}: {_in_options(str(error))}") from None
        for said in result.notes:
            note(said)
        emit(csv_text(result.to_frame().reset_index()))


@contextmanager
def _ending_at_once() -> Iterator[None]:
    """On Ctrl-C, Python would wait for any thread that is compiling. No file is open to lose."""
    try:
        yield
    except KeyboardInterrupt:
        if threading.active_count() > 1:
            sys.stderr.flush()
            os._exit(130)
        raise


def _in_options(message: str) -> str:
    """The function's message, with this command's names for its arguments."""
    wording = {
        "n_resamples is": "--resamples is",
        "seed is": "--seed is",
        "threads is": "--threads is",
        "transpose it": "add --features-in-rows",
        "Use 't'.": "Use --statistic t.",
        "Use 'mean_diff'": "Use --statistic mean_diff",
    }
    for theirs, ours in wording.items():
        message = message.replace(theirs, ours)
    return message

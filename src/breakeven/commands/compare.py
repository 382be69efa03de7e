"""`breakeven compare`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from breakeven.commands.common import Currency, Json, Page, plainly
from helpers.errors import InputError


def _text(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


def compare(
    context: Context,
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            help="A table of times or rates, or the results of a benchmark tool or of sacct.",
        ),
    ],
    price: Annotated[
        list[str] | None, _text("NAME=PER_HOUR", "A contender's price; give one for each.")
    ] = None,
    price_column: Annotated[str | None, _text("COL", "The column of hourly prices.")] = None,
    baseline: Annotated[
        str | None, _text("NAME", "What the others are compared with. Default: the first.")
    ] = None,
    gain: Annotated[
        float | None,
        _text("G", "The speedup that is required. Without prices: 1.05."),
    ] = None,
    currency: Currency = None,
    page: Page = None,
    as_json: Json = False,
    size: Annotated[str | None, _text("COL", "The column or parameter with the size.")] = None,
    device: Annotated[
        list[str] | None, _text("COL", "The one that names the contenders, or `file`.")
    ] = None,
    time: Annotated[
        list[str] | None, _text("COL", "The column of times; one for each contender if wide.")
    ] = None,
    rate: Annotated[
        list[str] | None, _text("COL", "The same for rates, where more is faster.")
    ] = None,
    case: Annotated[
        list[str] | None, _text("COL", "Compare the rows of each of its values apart.")
    ] = None,
    unit: Annotated[
        str | None,
        _text(
            "ns|us|ms|s|min|h|day", "Of a time, or that a rate is per, if the table does not say."
        ),
    ] = None,
    only: Annotated[list[str] | None, _text("COL=VALUE", "Keep only such timings.")] = None,
    add: Annotated[
        list[str] | None, Option("--sum", metavar="COL", help="Add up the steps named in COL.")
    ] = None,
    pool: Annotated[
        list[str] | None, _text("COL", "Count timings that differ in COL as repeats.")
    ] = None,
    work: Annotated[
        str | None, _text("COL", "The amount of work that each time is for, such as tokens.")
    ] = None,
    failed: Annotated[
        list[str] | None, _text("COL[=VALUE]", "Marks failed runs; by default, all but 0 does.")
    ] = None,
    ignore: Annotated[list[str] | None, _text("COL", "A column that has no role.")] = None,
    runs: Annotated[
        int | None, Option(min=2, max=10**9, help="Behind each mean, if the file does not say.")
    ] = None,
    decimal: Annotated[str | None, _text(".|,", "The decimal mark, if it is in doubt.")] = None,
    sheet: Annotated[str | None, _text("NAME", "Of a workbook.")] = None,
) -> None:
    """From what size does the other machine pay? Reads the times or rates that you have."""
    import breakeven
    from breakeven.commands.answers import deliver, pairs

    with plainly(), _hints_as_commands(context):
        result = breakeven.compare(
            files,
            prices=pairs(price, "--price", "gpu=2.5"),
            price_column=price_column,
            baseline=baseline,
            gain=gain,
            currency=currency,
            size=size,
            device=device or (),
            time=time or (),
            rate=rate or (),
            case=case or (),
            unit=unit,
            only=only or (),
            sum=add or (),
            pool=pool or (),
            work=work,
            failed=failed or (),
            ignore=ignore or (),
            runs=runs,
            decimal=decimal,
            sheet=sheet,
        )
        deliver(result, as_json, page)


@contextmanager
def _hints_as_commands(context: Context) -> Iterator[None]:
    from breakeven.readers.timings import AmbiguousError

    try:
        yield
    except AmbiguousError as error:
        raise InputError(error.told(_as_typed(context))) from None


def _as_typed(context: Context) -> list[str]:
    words = ["breakeven", "compare", *map(str, context.params["files"])]
    for parameter in context.command.params:
        given = context.params.get(parameter.name or "")
        if given is True:
            words.append(parameter.opts[0])
        elif given and parameter.name != "files":
            for value in given if isinstance(given, list | tuple) else [given]:
                words += [parameter.opts[0], str(value)]
    return words

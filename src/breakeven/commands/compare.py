"""`breakeven compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context

from breakeven.commands import tables
from breakeven.commands.common import Currency, Json, Page, Title, plainly
from breakeven.commands.tables import text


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
        list[str] | None, text("NAME=PER_HOUR", "A contender's price; give one for each.")
    ] = None,
    price_column: Annotated[str | None, text("COL", "The column of hourly prices.")] = None,
    baseline: Annotated[
        str | None, text("NAME", "What the others are compared with. Default: the first.")
    ] = None,
    gain: Annotated[
        float | None,
        text("G", "The speedup that is required. Without prices: 1.05."),
    ] = None,
    currency: Currency = None,
    page: Page = None,
    title: Title = "",
    as_json: Json = False,
    size: Annotated[str | None, text("COL", "The column or parameter with the size.")] = None,
    device: Annotated[
        list[str] | None, text("COL", "The one that names the contenders, or `file`.")
    ] = None,
    time: tables.Time = None,
    rate: tables.Rate = None,
    case: Annotated[
        list[str] | None, text("COL", "Compare the rows of each of its values apart.")
    ] = None,
    unit: tables.Unit = None,
    only: tables.Only = None,
    add: tables.Sum = None,
    pool: tables.Pool = None,
    work: tables.Work = None,
    failed: tables.Failed = None,
    ignore: tables.Ignore = None,
    runs: tables.Runs = None,
    decimal: tables.Decimal = None,
    sheet: tables.Sheet = None,
) -> None:
    """From what size does the other machine pay? Reads the times or rates that you have."""
    import breakeven
    from breakeven.commands.answers import deliver, pairs

    with plainly(), tables.hints_as_commands(context):
        result = breakeven.compare(
            files,
            prices=pairs(price, "--price", "gpu=2.5"),
            price_column=price_column,
            baseline=baseline,
            gain=gain,
            currency=currency,
            size=size,
            device=device,
            time=time,
            rate=rate,
            case=case,
            unit=unit,
            only=only,
            sum=add,
            pool=pool,
            work=work,
            failed=failed,
            ignore=ignore,
            runs=runs,
            decimal=decimal,
            sheet=sheet,
        )
        deliver(result, as_json, page, title)

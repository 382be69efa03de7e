"""`breakeven compare`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from breakeven.commands.common import Currency, Json, Page, plainly


def _text(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


def compare(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            help="From hyperfine, Google Benchmark, pytest-benchmark or pyperf, or a table.",
        ),
    ],
    price: Annotated[
        list[str] | None, _text("NAME=PER_HOUR", "A contender's price; give one for each.")
    ] = None,
    baseline: Annotated[
        str | None, _text("NAME", "What the others are compared with. Default: the first.")
    ] = None,
    gain: Annotated[
        float | None,
        _text("G", "How many times as fast a contender must be. Without prices: 1.05."),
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
    unit: Annotated[
        str | None, _text("ns|us|ms|s|min|h", "Of times whose column does not say.")
    ] = None,
    only: Annotated[list[str] | None, _text("COL=VALUE", "Keep only such timings.")] = None,
    add: Annotated[
        list[str] | None, Option("--sum", metavar="COL", help="Add up the steps named in COL.")
    ] = None,
    pool: Annotated[
        list[str] | None, _text("COL", "Count timings that differ in COL as repeats.")
    ] = None,
    runs: Annotated[
        int | None, Option(min=2, max=10**9, help="Behind each mean, if the file does not say.")
    ] = None,
    decimal: Annotated[str | None, _text(".|,", "The decimal mark, if it is in doubt.")] = None,
    sheet: Annotated[str | None, _text("NAME", "Of a workbook.")] = None,
) -> None:
    """From what size does the other machine pay? Reads the timings that you have."""
    import breakeven
    from breakeven.commands.answers import deliver, pairs

    with plainly():
        result = breakeven.compare(
            files,
            prices=pairs(price, "--price", "gpu=2.5"),
            baseline=baseline,
            gain=gain,
            currency=currency,
            size=size,
            device=device or (),
            time=time or (),
            unit=unit,
            only=only or (),
            sum=add or (),
            pool=pool or (),
            runs=runs,
            decimal=decimal,
            sheet=sheet,
        )
        deliver(result, as_json, page)

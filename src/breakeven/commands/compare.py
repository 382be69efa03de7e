"""`breakeven compare`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from breakeven.commands.common import Currency, Json, Page, plainly
from helpers.errors import InputError, listed

if TYPE_CHECKING:
    from breakeven.decisions.comparison import Comparison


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
    from breakeven.commands.answers import currency_of, deliver, pair_in, price_in
    from breakeven.data import timings
    from breakeven.data.timings.vocabulary import UNITS_S, unit_named
    from breakeven.decisions.comparison import Comparison
    from breakeven.decisions.comparison_answer import answer
    from breakeven.handouts.page import Figure, check_target

    with plainly("--decimal", "--sheet"):
        if gain is not None and not 0 < gain < math.inf:
            raise InputError(f"--gain {gain:g}: a gain is above zero. Give one such as 1.2")
        if unit is not None and not unit_named(unit):
            raise InputError(f"--unit {unit}: no unit of time. Use one of {listed(UNITS_S)}.")
        if decimal not in (None, ".", ","):
            raise InputError(f"--decimal {decimal}: no decimal mark. Use a point or a comma.")
        if page:
            check_target(page, files)
        named = [pair_in(text, "--price", "gpu=2.5", last=True) for text in price or []]
        prices = [(name, price_in(text, f"--price {name}={text}")) for name, text in named]
        choices = timings.Choices(
            size=size,
            device=tuple(device or ()),
            time=tuple(time or ()),
            unit=unit and unit_named(unit),
            only=tuple(pair_in(text, "--only", "step=train") for text in only or []),
            pool=tuple(pool or ()),
            sum=tuple(add or ()),
            runs=runs,
            decimal=decimal,
            sheet=sheet,
        )
        found = Comparison.of(timings.read(files, choices), baseline, gain, prices)

        def draw() -> Figure:
            from breakeven.handouts.figures import of_comparison  # slow to import

            return of_comparison(found)

        said = answer(found, currency_of(currency, price or []))
        deliver(said, _figures(found) if as_json else None, page, draw)


def _figures(found: "Comparison") -> dict[str, Any]:
    rows = [
        {
            "device": row.device,
            "size": row.job.size,
            "case": row.job.case or None,
            "baseline_s": row.baseline.mean_s,
            "seconds": row.times.mean_s,
            "gain": row.gain.value,
            "low": row.gain.low,
            "high": row.gain.high,
            "gain_needed": row.needed,
            "verdict": row.verdict,
            "repeats": row.repeats,
            "repeats_needed": row.repeats_needed,
            "baseline_cost": found.cost(found.baseline, row.baseline),
            "cost": found.cost(row.device, row.times),
            "faster": found.faster(row),
            "cheaper": found.cheaper(row),
        }
        for row in found.rows
    ]
    pays_from = {device: found.pays_from(device) for device in found.contenders}
    return {"baseline": found.baseline, "rows": rows, "pays_from": pays_from}

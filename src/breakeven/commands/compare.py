"""`breakeven compare`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context

from breakeven.commands import tables
from breakeven.commands.common import Currency, Json, Page, Title, plainly
from breakeven.commands.tables import Texts, text


@tables.with_reading_options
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
        Texts, text("NAME=PER_HOUR", "A contender's price; give one for each.")
    ] = None,
    price_column: Annotated[str | None, text("COL", "The column of hourly prices.")] = None,
    baseline: Annotated[
        str | None, text("NAME", "What the others are compared with. Default: the first.")
    ] = None,
    gain: Annotated[
        float | None, text("G", "The speedup that is required. Without prices: 1.05.")
    ] = None,
    currency: Currency = None,
    page: Page = None,
    title: Title = "",
    as_json: Json = False,
    size: Annotated[str | None, text("COL", "The column or parameter with the size.")] = None,
    device: Annotated[Texts, text("COL", "The one that names the contenders, or `file`.")] = None,
    case: Annotated[Texts, text("COL", "Compare the rows of each of its values apart.")] = None,
    **reading: Any,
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
            case=case,
            **reading,
        )
        deliver(result, as_json, page, title)

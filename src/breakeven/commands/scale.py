"""`breakeven scale`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context

from breakeven.commands import tables
from breakeven.commands.common import Currency, Json, Page, Title, plainly
from breakeven.commands.tables import Texts, text
from helpers.errors import InputError


@tables.with_reading_options
def scale(
    context: Context,
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE]...", help="Times or rates by nodes: a table, or sacct's output."),
    ] = None,
    timed: Annotated[
        Texts, text("NODES=SECONDS...", "In place of a file. Name a count again for a repeat.")
    ] = None,
    nodes: Annotated[Texts, text("N...", "Further counts to forecast, and to choose from.")] = None,
    efficiency: Annotated[
        str | None, text("E", "To keep, against the smallest count timed. Default: 0.7.")
    ] = None,
    deadline: Annotated[
        str | None, text("T", "Choose the cheapest count that takes no longer, such as 90s or 2h.")
    ] = None,
    price: Annotated[str | None, text("PER_NODE_HOUR", "To give each count's cost.")] = None,
    currency: Currency = None,
    page: Page = None,
    title: Title = "",
    as_json: Json = False,
    count: Annotated[str | None, text("COL", "The column that counts the nodes.")] = None,
    **reading: Any,
) -> None:
    """How many nodes should a job ask for? From its times on two counts or more.

    \b
    breakeven scale --timed 1=412 2=215 4=118 8=71
    breakeven scale jobs.txt --deadline 2h --price 0.2
    """
    import breakeven
    from breakeven.commands.answers import deliver, spaced_pairs

    with plainly(), tables.hints_as_commands(context):
        if bool(files) == bool(timed):
            raise InputError("Give a FILE, or else times as in --timed 1=412 2=215; but not both.")
        repeats: dict[str, list[str]] = {}
        for name, value in spaced_pairs(timed, "--timed", "4=118"):
            repeats.setdefault(name, []).append(value)
        result = breakeven.scale(
            files or repeats,
            nodes=nodes or (),
            efficiency=efficiency,
            deadline=deadline,
            price=price,
            currency=currency,
            count=count,
            **reading,
        )
        deliver(result, as_json, page, title)

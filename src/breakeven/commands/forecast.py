"""`breakeven forecast`: its options, and which of its two kinds they ask for."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from breakeven.commands.common import Currency, Json, Page, Title, emit, note, plainly, rounded_csv
from helpers.errors import InputError
from helpers.formats.files import csv_text


def forecast(
    profile: Annotated[
        Path | None, Argument(help="To forecast from counters: a profile from the source machine.")
    ] = None,
    timed: Annotated[
        list[str] | None,
        Option(metavar="MACHINE=SECONDS...", help="Your program's time on one machine or more."),
    ] = None,
    train: Annotated[
        Path | None,
        Option(metavar="RUNS", help="A table of other programs' runs. Default: our catalogue."),
    ] = None,
    machines: Annotated[
        bool, Option("--machines", help="List the machines, and the best four to time.")
    ] = False,
    price: Annotated[
        list[str] | None,
        Option(metavar="MACHINE=PER_HOUR...", help="With --timed: rank these by a run's cost."),
    ] = None,
    among: Annotated[
        list[str] | None,
        Option(metavar="MACHINE...", help="Those that you could time. No other is suggested."),
    ] = None,
    currency: Currency = None,
    page: Page = None,
    title: Title = "",
    as_json: Json = False,
    source: Annotated[
        str | None, Option(help="With PROFILE. Default: the first platform in RUNS.")
    ] = None,
    target: Annotated[str | None, Option(help="With PROFILE. Default: the other one.")] = None,
    cores: Annotated[
        int | None, Option(min=1, help="Of PROFILE's runs; rules over the file.")
    ] = None,
) -> None:
    """How fast will it be on the next machine? From a few times, or from counters.

    Writes CSV to stdout, and the advice to stderr.

    \b
    breakeven forecast --timed AMD_EPYC_7742=310 AWS_Graviton_5=160
    breakeven forecast PROFILE --train RUNS
    """
    import breakeven
    from breakeven.advice.forecast.inputs import refuse
    from breakeven.commands.answers import deliver, page_afterwards, spaced_pairs

    with plainly():
        if profile and (timed or machines):
            raise InputError("PROFILE does not go with --timed or --machines. Leave one out.")
        if machines:
            asked = {"timed": timed, "price": price, "currency": currency, "page": page}
            more = {"json": as_json or None, "source": source, "target": target, "cores": cores}
            refuse({**asked, **more}, "--machines")
            _list_machines(train, among or [])
            return
        if not (timed or (profile and train)):
            raise InputError(
                "Give your program's times, as in --timed AMD_EPYC_7742=310; --machines lists the "
                "names. Or give both PROFILE and --train RUNS, to forecast from counters."
            )
        result = breakeven.forecast(
            profile or spaced_pairs(timed, "--timed", "AMD_EPYC_7742=120"),
            train=train,
            prices=spaced_pairs(price, "--price", "AMD_EPYC_7742=0.05") or None,
            among=among or (),
            currency=currency,
            source=source,
            target=target,
            cores=cores,
        )
        if as_json:
            deliver(result, as_json, page, title)
            return
        with page_afterwards(result, page, title):
            (_print_runs if profile else _print_machines)(result)


def _list_machines(train: Path | None, among: list[str]) -> None:
    from breakeven.advice.forecast.inputs import worth_timing
    from breakeven.report.handout import wrapped

    every, best = worth_timing(train, among)
    emit(csv_text(every))
    if among:
        which = "Of those"
    elif train:
        which = "--among names those that you could time. Of them all"
    else:
        which = (
            "These are single cores; for counts of nodes, use `breakeven scale`. --among names "
            "those that you could time. Of those that can be rented"
        )
    note("\n" + wrapped(f"{which}, these tell the most about the others: {', '.join(best)}."))


def _print_machines(result: Any) -> None:
    """A timed machine is in the CSV only if it has a price, since it may then be the cheapest."""
    import pandas as pd

    from breakeven.report.handout import as_text

    table = result.to_frame()
    table = table[(table.evidence == "modelled") | table.cost.notna()]
    table = pd.concat([table, pd.DataFrame({"machine": result.outlook.unlinked}, dtype=str)])
    if not result.outlook.priced():
        table = table[["machine", "seconds", "low_s", "high_s"]]
    emit(rounded_csv(table, digits=5))
    note("\n" + as_text(result.words, result.grids()[:-1], "warning").rstrip())


def _print_runs(result: Any) -> None:
    for text in result.words.details:
        note(f"note: {text}")
    for text in result.words.cautions:
        note(f"warning: {text}")
    emit(rounded_csv(result.to_frame(), digits=6))

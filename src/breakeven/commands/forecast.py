"""`breakeven forecast`: its options, and which of its two kinds they ask for."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from breakeven.commands.common import Currency, Json, Page, plainly
from helpers.errors import InputError


class ManyValues(TyperCommand):
    """Reads `--timed A=1 B=2` as `--timed A=1 --timed B=2`, and so `--price` and `--among`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelt_out: list[str] = []
        option = ""
        for word in args:
            if word.startswith("-"):
                option = word.partition("=")[0]
            elif option in ("--timed", "--price", "--among") and spelt_out[-1] != option:
                spelt_out.append(option)
            spelt_out.append(word)
        return super().parse_args(ctx, spelt_out)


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

    Writes CSV to stdout, and the advice to stderr. --json and --page go with --timed.

    \b
    breakeven forecast --timed AMD_EPYC_7742=310 AWS_Graviton_5=160
    breakeven forecast PROFILE --train RUNS
    """
    of_timed = {"--timed": timed, "--price": price, "--currency": currency}
    of_timed_output = {"--page": page, "--json": as_json}
    of_profile = {"PROFILE": profile, "--source": source, "--target": target, "--cores": cores}
    with plainly():
        if machines:
            from breakeven.commands.forecast_timed import list_machines

            _refuse(of_timed | of_timed_output | of_profile, "--machines")
            list_machines(train, among or [])
        elif timed:
            from breakeven.commands.forecast_timed import answer

            _refuse(of_profile, "--timed")
            answer(timed, train, price or [], among or [], currency, page, as_json)
        elif profile and train:
            from breakeven.commands import forecast_profile

            _refuse(of_timed | of_timed_output | {"--among": among}, "PROFILE")
            forecast_profile.answer(profile, train, source, target, cores)
        else:
            raise InputError(
                "Give your program's times, as in --timed AMD_EPYC_7742=310; --machines lists the "
                "names. Or give both PROFILE and --train RUNS, to forecast from counters."
            )


def _refuse(options: dict[str, Any], kind: str) -> None:
    if given := [name for name, value in options.items() if value]:
        raise InputError(f"{given[0]} does not go with {kind}. Leave one of them out.")

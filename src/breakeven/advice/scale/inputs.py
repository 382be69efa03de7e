"""`breakeven.scale`: its options, checked."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import pandas as pd

from breakeven import scaling
from breakeven.advice.prices import Price, currency_of, pairs_in, price_in
from breakeven.advice.scale.job import Job, time_or_rate
from breakeven.advice.scale.result import ScaleResult
from breakeven.advice.scale.table import Scales
from breakeven.advice.tables import Columns, Timed, choices_of, sources_in
from breakeven.data import published
from breakeven.data.root import shipped_root
from breakeven.readers.timings import Choices, read_counts
from breakeven.readers.timings.counts import whole_count
from breakeven.readers.timings.headings import item_of
from helpers.errors import ChoiceError, InputError, option
from helpers.formats.durations import Time
from helpers.formats.text import number_in

_KNOWN = "data/raw/published/strongscaling"
_MOST_ASKED = 200  # further counts


def scale(
    timed: Mapping[Any, Time | Sequence[Time]] | Timed | Iterable[Timed],
    *,
    nodes: int | Iterable[int | str] = (),
    efficiency: float | str | None = None,
    deadline: Time | None = None,
    price: Price | None = None,
    currency: str | None = None,
    count: str | None = None,
    time: Columns = (),
    rate: Columns = (),
    unit: str | None = None,
    only: Mapping[str, Any] | Columns = (),
    sum: Columns = (),  # noqa: A002 (as the command names it)
    pool: Columns = (),
    work: str | None = None,
    failed: Mapping[str, Any] | Columns = (),
    ignore: Columns = (),
    runs: int | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> ScaleResult:
    """How many nodes should a job ask for?

    `timed` gives one job's seconds by count of nodes, with a list for repeats. Or it is a
    DataFrame, a file such as sacct's output, or several of those. `price` is of a node for an hour.
    The keywords are the options of `breakeven scale`, which docs/scale.md describes.
    """
    if efficiency is not None and deadline is not None:
        raise InputError(f"{option('efficiency')} and {option('deadline')} each choose. Keep one.")
    asked = list(nodes) if pd.api.types.is_list_like(nodes) else [nodes]  # type: ignore[arg-type]
    if len(asked) > _MOST_ASKED:
        raise InputError(f"{option('nodes')}: give at most {_MOST_ASKED} counts.")
    choices = choices_of(
        count=count,
        time=time,
        rate=rate,
        unit=unit,
        only=only,
        sum=sum,
        pool=pool,
        work=work,
        failed=failed,
        ignore=ignore,
        runs=runs,
        decimal=decimal,
        sheet=sheet,
    )
    job = _job(timed, choices)
    return ScaleResult(
        job,
        scaling.Curve(job.timed, _doubts()),
        asked=sorted({whole_count(each, option("nodes")) for each in asked}),
        efficiency=scaling.EFFICIENCY if efficiency is None else _share(efficiency),
        deadline_s=None if deadline is None else _deadline_s(deadline, job),
        scales=Scales(
            job.rate_unit or Scales.unit_for(min(count.seconds for count in job.timed)),
            job.noun,
            None if price is None else price_in(price, "The price"),
            currency_of(currency, [price]),
        ),
    )


def _job(timed: Any, choices: Choices) -> Job:
    if isinstance(timed, Mapping | pd.Series):
        if given := [name for name, value in vars(choices).items() if value]:
            raise InputError(
                f"{option(given[0])} is for a table. Leave it out, and write any unit after each "
                "value, as in 3.5min or 12ns/day."
            )
        return Job.typed(pairs_in(timed, "timed"))
    sources = sources_in(timed, "a dict of seconds by count of nodes")
    try:
        return Job.read(read_counts(sources, choices.plus({"price_column": ""})))
    except ChoiceError as error:
        raise InputError(error.with_option) from None


def _deadline_s(given: Time, job: Job) -> float:
    """For rates it may be the rate to reach."""
    seconds, unit = time_or_rate(given, option("deadline"))
    if unit and item_of(unit) != item_of(job.rate_unit):
        kind = job.rate_unit or "seconds"
        raise InputError(f"{option('deadline', given)}: the job is in {kind}. Give it in those.")
    return seconds


def _share(given: float | str) -> float:
    """0.7, 70 and 70% are alike. A bare 1.2 may be meant as 120%, and is refused."""
    text = str(given).strip()
    value = number_in(text.removesuffix("%").strip(), ".") or 0
    share = value / 100 if text.endswith("%") or value >= 10 else value
    if not 0 < share <= 1:
        raise InputError(
            f"{option('efficiency', given)}: give a share up to 1, such as 0.7 or 70%."
        )
    return share


@cache
def _doubts() -> dict[int, scaling.Doubt]:
    return scaling.learn(published.read_all(shipped_root() / _KNOWN, "curves")["curves"])

"""The options with which `compare` and `scale` read a table, and their hints as whole commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Context, Option

from helpers.errors import InputError


def text(metavar: str, help_text: str) -> Any:
    return Option(metavar=metavar, help=help_text)


Texts = list[str] | None
_READING = {
    "time": Annotated[Texts, text("COL", "The column of times; several if the table is wide.")],
    "rate": Annotated[Texts, text("COL", "The same for rates, where more is faster.")],
    "unit": Annotated[
        str | None,
        text(
            "ns|us|ms|s|min|h|day", "Of a time, or that a rate is per, if the table does not say."
        ),
    ],
    "only": Annotated[Texts, text("COL=VALUE", "Keep only such timings.")],
    "sum": Annotated[Texts, text("COL", "Add up the steps named in COL.")],
    "pool": Annotated[Texts, text("COL", "Count timings that differ in COL as repeats.")],
    "work": Annotated[
        str | None, text("COL", "The amount of work that each time is for, such as tokens.")
    ],
    "failed": Annotated[
        Texts, text("COL[=VALUE]", "Marks failed runs; by default, all but 0 does.")
    ],
    "ignore": Annotated[Texts, text("COL", "A column that has no role.")],
    "runs": Annotated[
        int | None, Option(min=2, max=10**9, help="Behind each mean, if the file does not say.")
    ],
    "decimal": Annotated[str | None, text(".|,", "The decimal mark, if it is in doubt.")],
    "sheet": Annotated[str | None, text("NAME", "Of a workbook.")],
}


def with_reading_options(command: Any) -> Any:
    """Spells out its `**reading` in the signature, from which Typer takes the options."""
    *own, _ = signature(command).parameters.values()
    shared = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in _READING.items()
    ]
    command.__signature__ = Signature([*own, *shared])
    return command


@contextmanager
def hints_as_commands(context: Context) -> Iterator[None]:
    from breakeven.readers.timings import AmbiguousError

    try:
        yield
    except AmbiguousError as error:
        raise InputError(error.told(_as_typed(context, error.asker.name))) from None


def _as_typed(context: Context, name: str) -> list[str]:
    words = ["breakeven", name, *map(str, context.params["files"])]
    for parameter in context.command.params:
        given = context.params.get(parameter.name or "")
        if given is True:
            words.append(parameter.opts[0])
        elif given and parameter.name != "files":
            for value in given if isinstance(given, list | tuple) else [given]:
                words += [parameter.opts[0], str(value)]
    return words

"""What the commands share: plain errors, output, and the options of a server."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option
from typer.core import TyperCommand

from helpers.errors import InputError, WireError, called_from, told
from helpers.formats.files import csv_text
from helpers.formats.text import harmless
from helpers.system.processes import die_with_starter

if TYPE_CHECKING:
    import pandas as pd


class ManyValues(TyperCommand):
    """Reads `--timed A=1 B=2` as `--timed A=1 --timed B=2`, and so each option whose metavar ends
    in dots. In a command that takes many files, a file's name is no such value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        many = {x.opts[0] for x in self.params if (x.metavar or "").endswith("...")}
        takes_files = any(x.nargs == -1 for x in self.params)
        spelt_out: list[str] = []
        option = ""
        for word in args:
            is_a_file = takes_files and Path(word[:255]).is_file()
            if word.startswith("-"):
                option = word.partition("=")[0]
            elif option in many and spelt_out[-1] != option and not is_a_file:
                spelt_out.append(option)
            spelt_out.append(word)
        return super().parse_args(ctx, spelt_out)


def _writable(page: Path | None) -> Path | None:
    """Before the work, so that none is wasted."""
    if page:
        from breakeven.report.handout import check_target

        with plainly():
            check_target(page)
    return page


def refuse_stray_words(context: typer.Context) -> None:
    """Typer would quote them, and they may be the key of a header that lacks its quotes."""
    if context.args:
        raise InputError("Too many words. Quote a value with spaces: --header 'NAME: VALUE'.")


Title = Annotated[str, Option(help="With --page: what the work is, in your words.")]
TokenFile = Annotated[Path | None, Option(help="Holds the shared token; or set BREAKEVEN_TOKEN.")]
Ca = Annotated[Path | None, Option(help="Certificate to trust, as PEM; or set BREAKEVEN_CA.")]
Cert = Annotated[Path | None, Option(help="This server's TLS certificate, as PEM.")]
Key = Annotated[Path | None, Option(help="Its private key, as PEM.")]
MaxMib = Annotated[int, Option(min=1, max=2000, help="Largest request.")]
StallS = Annotated[float, Option(min=0.01, max=3600, help="Longest pause within a request.")]
ForS = Annotated[float | None, Option(min=0, max=1e9, help="Stop after this many seconds.")]
Shapes = Annotated[
    list[str] | None,
    Option(metavar="INPUT=1x128", help="The shape of a model's input; may be repeated."),
]
Inputs = Annotated[
    Path | None, Option(metavar="FILE.npz", help="The arrays to send a model, by input.")
]
BodiesFile = Annotated[
    Path | None,
    Option(metavar="FILE.jsonl", help="Your own requests: each line is POSTed as JSON."),
]
Headers = Annotated[
    list[str] | None,
    Option(
        metavar="'NAME: VALUE'", help="Sent with each request, and never shown. May be repeated."
    ),
]
TtftMs = Annotated[
    float | None, Option(metavar="T", help="A limit on the first token of a streamed reply too.")
]
Currency = Annotated[str | None, Option(metavar="NAME", help="Of the prices, such as EUR.")]
Page = Annotated[
    Path | None,
    Option(
        metavar="FILE.html",
        callback=_writable,
        help="Also write one page, to hand to whoever pays.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


def new_app() -> typer.Typer:
    return typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def run_alone(command: Callable[..., None]) -> None:
    """One command as a child process, which loads none of the others."""
    die_with_starter()
    app = new_app()
    app.command()(command)
    app()


@contextmanager
def plainly(*options: str) -> Iterator[None]:
    """Warnings and errors as one line each on stderr. Bad input exits with 2, and a lost peer or
    a file that cannot be written with 1. `options` are those that an error may offer as its fix.
    """
    with warnings.catch_warnings(), called_from("command"):
        warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
        try:
            yield
        except BrokenPipeError:
            raise  # as under `head`; Typer ends quietly
        except (InputError, WireError, OSError) as error:
            note(f"error: {told(error, options)}")
            raise typer.Exit(2 if isinstance(error, InputError) else 1) from None


def rounded_csv(table: "pd.DataFrame", digits: int) -> str:
    """With each float to so many significant digits."""
    return csv_text(table.map(lambda x: float(f"{x:.{digits}g}") if isinstance(x, float) else x))


def note(text: str) -> None:
    """To standard error. It may hold a user's names, as may what `emit` writes."""
    print(harmless(text), file=sys.stderr)


def emit(text: str) -> None:
    """To standard output, as UTF-8 whatever the locale."""
    rest = memoryview(harmless(text).encode(errors="replace"))
    try:
        while rest:  # without a buffer, a write may take only a part
            rest = rest[sys.stdout.buffer.write(rest) or 0 :]
        sys.stdout.buffer.flush()
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # or Python would try again as it exits, with a traceback
        raise OSError(error.errno, error.strerror, "standard output") from None

"""The `breakeven` command: arguments in, tables out."""

from importlib import metadata
from typing import Annotated

from typer import Exit, Option

from breakeven.commands import (
    common,
    compare,
    folders,
    forecast,
    gpu,
    load,
    permute,
    profiles,
    run,
    scale,
    scheduler,
    size,
    worker,
)

app = common.new_app()


def _show_version(asked: bool) -> None:
    if asked:
        print(f"breakeven {metadata.version('breakeven')}")
        raise Exit


@app.callback(no_args_is_help=True)
def _about(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Print the release.")
    ] = False,
) -> None:
    """Will more hardware pay for this work?"""


for _command in (
    compare.compare,
    size.size,
    scale.scale,
    forecast.forecast,
    permute.permute,
    worker.worker,
    run.run,
    scheduler.scheduler,
    load.load,
    profiles.counters,
    gpu.gpu,
    folders.archive,
    folders.init,
    folders.new,
    folders.upgrade,
):
    app.command(
        cls=common.ManyValues if _command in (forecast.forecast, scale.scale) else None,
        context_settings={"allow_extra_args": _command in (size.size, load.load)},
    )(_command)

"""The `breakeven` command: arguments in, tables out."""

from breakeven.commands import common, folders, load, permute, profiles, run, scheduler, worker

app = common.new_app()


@app.callback(no_args_is_help=True)
def _about() -> None:
    """Will more hardware pay for this work?"""


for _command in (
    permute.permute,
    worker.worker,
    run.run,
    scheduler.scheduler,
    load.load,
    profiles.counters,
    profiles.forecast,
    folders.archive,
    folders.init,
    folders.new,
    folders.upgrade,
):
    app.command()(_command)

"""`breakeven gpu`: the experiments of config/gpu.yaml, in calls of a limited length."""

from typing import Annotated

from typer import Exit, Option

from breakeven.commands.common import plainly

UNFINISHED = 3


def gpu(
    minutes: Annotated[float, Option(min=0, max=1e6, help="Stop after this long.")] = 9.5,
    smoke: Annotated[
        bool, Option("--smoke", help="Only check the command, at tiny sizes. It needs no GPU.")
    ] = False,
) -> None:
    """Measure the published grid and the other experiments of config/gpu.yaml on this GPU.

    Every finished cell is saved under data/derived/runs, in a folder named for the card, and the
    same command goes on from there. It exits with 3 while work is left.
    """
    from breakeven.build.gpu_run import GpuRun

    with plainly():
        run = GpuRun(60 * minutes, smoke)
        print(run.opening(), flush=True)
        if left := run.measure():
            print(run.unfinished(left))
            raise Exit(UNFINISHED)
        print(run.finished())

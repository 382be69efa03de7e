"""`breakeven archive` and `breakeven init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from helpers.commands.common import plainly


def archive(
    run: Annotated[str, Argument(help="A protocol, such as quick, or a run folder's path.")],
    name: Annotated[str, Argument(help="Its name under data/raw/runs.")],
) -> None:
    """Copy a run to data/raw/runs/NAME, where every later build reports it."""
    from helpers import runs
    from helpers.files import project_root, shown

    with plainly():
        source = Path(run) if Path(run).is_dir() else project_root() / "data/derived/runs" / run
        print(shown(runs.archive(source, name)))


def init(folder: Annotated[Path, Argument(help="Made if it is not there.")]) -> None:
    """Write a working compendium into FOLDER. Nothing that is there is overwritten."""
    from helpers.workflow.template import copy_to

    with plainly():
        count = copy_to(folder)
        print(f"Wrote {count} files. Next, in {folder}: snakemake --cores 8")

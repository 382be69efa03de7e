"""The commands that write a compendium's folders: `archive`, `init`, `new` and `upgrade`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from breakeven.commands.common import plainly


def archive(
    run: Annotated[str, Argument(help="A protocol such as quick, by-hand, or a folder's path.")],
    name: Annotated[str, Argument(help="Its name under data/raw/runs.")],
) -> None:
    """Copy a run to data/raw/runs/NAME, where every later build reports it."""
    from breakeven.data import run_folders
    from helpers.formats.files import shown

    with plainly():
        source = Path(run) if Path(run).is_dir() else run_folders.find(run)
        print(shown(run_folders.archive(source, name)))


def init(folder: Annotated[Path, Argument(help="Made if it is not there.")]) -> None:
    """Write a working compendium into FOLDER. Nothing that is there is overwritten."""
    from breakeven.compendium.shipped import copy_to

    with plainly():
        count = copy_to(folder)
        print(f"Wrote {count} files. Next, in {folder}: snakemake --cores 8")


def new(study: Annotated[str, Argument(help="Small letters, digits, - and _.")]) -> None:
    """Add a small working study, notebooks/STUDY, to this compendium."""
    from breakeven.compendium.new_study import write_study
    from breakeven.data.root import typed

    with plainly():
        names = ", ".join(write_study(study))
        print(f"Wrote notebooks/{study}: {names}")
        print(f"Build it:  {typed(f'snakemake reports/{study}.html')}")
        print(f"Open it:   {typed('jupyter lab')}, then notebooks/{study}/sweep.ipynb")
        print("docs/studies.md says how to make it your own.")


def upgrade(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="Default: this one.")] = None,
) -> None:
    """Bring a folder that an earlier `init` wrote up to this release. Nothing of yours is lost."""
    from breakeven.compendium.upgrade import upgrade_folder
    from breakeven.data.root import project_root

    with plainly():
        print(upgrade_folder(folder or project_root()).told())

"""Finding the compendium, and naming its files and commands as its user would."""

from pathlib import Path

from helpers.errors import InputError


def project_root() -> Path:
    """The nearest folder, from here upwards, that holds the compendium."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "Snakefile").is_file() and (folder / "notebooks").is_dir():
            return folder
    raise InputError(f"{here} is not inside a compendium. Change to the Snakefile's folder.")


def shipped_root() -> Path:
    """The compendium that an installed package carries, or else the clone that this runs from."""
    package = Path(__file__).parents[1]
    packed = package / "_compendium"
    return packed if packed.is_dir() else package.parents[1]


def from_root(path: Path) -> str:
    """`path` as the config and a notebook's parameters would give it."""
    root = project_root()
    return str(path.relative_to(root) if path.is_relative_to(root) else path)


def typed(command: str) -> str:
    """`command` as it is typed here. Only a clone has the script that sets up its environment."""
    return f"./run {command}" if (project_root() / "run").is_file() else command

"""A study is a folder under notebooks/ that holds a settings.py and a report.ipynb."""

import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from breakeven.data.root import from_root, project_root
from breakeven.studies.study import Study
from helpers.errors import InputError, suggest

# Files and folders that the build writes have these names already.
_TAKEN = ("index", "models", "notebooks", "published", "reference", "runs", "tables")


def all_studies() -> list[Study]:
    """In the index's order."""
    found = map(_load, _folders().values())
    return sorted(found, key=lambda study: (study.order, study.name))


def study_named(name: str) -> Study:
    folders = _folders()
    if name not in folders:
        raise InputError(
            f"notebooks/{name}: no study, which needs a settings.py and a report.ipynb. "
            + (suggest(name, folders) if folders else "Add one with `breakeven new`.")
        )
    here = Path.cwd()
    if here in folders.values() and here != folders[name]:  # as in a copy of another study
        raise InputError(
            f"This notebook is in {from_root(here)}, but it names the study {name!r}. Change the "
            "name that it gives to Experiment, Results or Report."
        )
    return _load(folders[name])


def study_of(experiment: str) -> Study | None:
    """The study that <study>-<experiment> belongs to. A study's own name may hold a hyphen."""
    owners = [name for name in _folders() if experiment.startswith(f"{name}-")]
    return study_named(max(owners, key=len)) if owners else None


def check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]*(-[a-z0-9_]+)*", name) or len(name) > 40:
        raise InputError(
            f"{name!r} cannot name a study. Use up to 40 small letters, digits, - and _, "
            "starting with a letter, as in 'my-study'."
        )
    if name in _TAKEN:
        raise InputError(f"{name!r} cannot name a study, since the build uses it. Choose another.")


def _folders() -> dict[str, Path]:
    found = sorted((project_root() / "notebooks").glob("[!.]*/settings.py"))
    return {x.parent.name: x.parent for x in found if x.with_name("report.ipynb").is_file()}


def _load(folder: Path) -> Study:
    """The file is run anew each time, so an edit counts without a restart of the kernel."""
    file = folder / "settings.py"
    check_name(folder.name)
    module = ModuleType(f"breakeven_study_{folder.name}")
    module.__file__, sys.modules[module.__name__] = str(file), module
    try:
        with _importing_from(folder):
            exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise InputError(
            f"{from_root(file)}, line {line}: {type(error).__name__}: {error}. Mend it."
        ) from None
    kinds = [each for each in vars(module).values() if isinstance(each, type)]
    studies = [kind for kind in kinds if issubclass(kind, Study) and kind is not Study]
    if len(studies) != 1:
        raise InputError(
            f"{from_root(file)}: defines {len(studies)} subclasses of breakeven.studies.Study. "
            "Define one; see docs/studies.md."
        )
    return studies[0](folder)


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Its modules are forgotten afterwards, since another study may have one of the same name."""
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in set(sys.modules) - before:
            if (folder / f"{name}.py").is_file():
                del sys.modules[name]

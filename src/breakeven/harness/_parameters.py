"""What a notebook gives its `Experiment`, checked against the study's settings.py."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from breakeven.data.documents import notebook_values
from breakeven.data.root import typed
from breakeven.studies.config import checked_parameters
from breakeven.studies.discovery import study_of
from breakeven.studies.study import Study
from helpers.errors import InputError
from helpers.system import machine


class Parameters:
    """`expected` is the name that the build waits for, if this is a build.

    An experiment that belongs to no study has nothing to be checked against.
    """

    def __init__(self, name: str, given: dict[str, Any], expected: str) -> None:
        study = study_of(name)
        expected = expected or _open_in_jupyter(study)
        if expected and name != expected:  # a copy would overwrite the samples of its original
            raise InputError(
                f"This notebook is the experiment {expected!r}, but it names {name!r}. Change the "
                "name that it gives to Experiment and to Results."
            )
        values, self.recorded = given, given
        self.packages: tuple[str, ...] = ()
        if study:
            experiment = name.removeprefix(f"{study.name}-")
            declared = study.settings_of(experiment)
            given = notebook_values([*declared.model_fields, *declared.takes]) | given
            settings = checked_parameters(study, experiment, given)
            values, self.recorded = settings.model_dump(), settings.recorded()
            self.packages = settings.packages
        self.checked = SimpleNamespace(**values)
        self._seen = {x: repr(value) for x, value in notebook_values(given).items()}

    def name_missing_packages(self) -> None:
        if missing := [name for name in self.packages if not machine.versions(name)]:
            install = typed(f"pip install {' '.join(missing)}")
            print(f"Not installed, so left out: {', '.join(missing)}. To add: {install}")

    def warn_if_stale(self) -> None:
        """A person may edit the parameters cell, and go straight on to the sweep."""
        variables = notebook_values(self._seen)
        if changed := [x for x, seen in self._seen.items() if repr(variables.get(x)) != seen]:
            print(
                f"warning: {', '.join(changed)} changed after the Experiment was made, so this "
                "sweep has the old settings. Run the cells again from the parameters down.",
                file=sys.stderr,
            )


def _open_in_jupyter(study: Study | None) -> str:
    """The experiment whose notebook this kernel was started for, where Jupyter says so."""
    stem = Path(os.environ.get("JPY_SESSION_NAME", "")).stem
    return f"{study.name}-{stem}" if study and stem in study.experiments else ""

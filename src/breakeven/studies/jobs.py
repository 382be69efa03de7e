"""What a study asks the build to do. Paths start at the compendium's root."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

MODELS = "data/derived/models"


@dataclass(frozen=True)
class ExperimentJob:
    """A notebook that is timed alone, and writes `name` to the run folder."""

    name: str  # <study>-<experiment>
    notebook: str
    settings: Any  # a Settings
    # Where several share a notebook: the parameters that tell them apart, which head its page.
    identity: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelJob:
    """A notebook that fits something slow to stored data, so that a report need not.

    If it leaves a figure.csv in its folder, its page can link to that.
    """

    name: str
    notebook: str
    parameters: Mapping[str, Any]
    inputs: Sequence[str] = ()
    stamp: str = ""  # stands for inputs that are too many to watch one by one

    @property
    def folder(self) -> str:
        return f"{MODELS}/{self.name}"


@dataclass(frozen=True)
class ReportJob:
    """A notebook that becomes reports/`name`.html."""

    name: str  # the study's, or <study>/<part>
    notebook: str
    experiments: Sequence[str]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    inputs: Sequence[str] = ()

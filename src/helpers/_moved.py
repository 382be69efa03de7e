"""The names that modules had in an earlier release, and where each module is now.

Nothing in this project imports an old name. They are kept for other people's programs, and only
then does `helpers` import `breakeven`.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

# A module that was split lists its parts. One under `notebooks` now belongs to a single study.
MOVED: dict[str, str | tuple[str, ...]] = {
    "helpers.child": "breakeven.harness.child",
    "helpers.cli": "breakeven.commands.cli",
    "helpers.cluster.trial": "notebooks.scaleout.rig",
    "helpers.commands": (),
    "helpers.commands.common": "breakeven.commands.common",
    "helpers.commands.folders": "breakeven.commands.folders",
    "helpers.commands.load": "breakeven.commands.load",
    "helpers.commands.permute": "breakeven.commands.permute",
    "helpers.commands.profiles": "breakeven.commands.profiles",
    "helpers.commands.run": "breakeven.commands.run",
    "helpers.commands.scheduler": "breakeven.commands.scheduler",
    "helpers.commands.worker": "breakeven.commands.worker",
    "helpers.config": "breakeven.studies.config",
    "helpers.documents": "breakeven.data.documents",
    "helpers.experiment": "breakeven.harness.experiment",
    "helpers.files": ("helpers.formats.files", "breakeven.data.root"),
    "helpers.machine": "helpers.system.machine",
    "helpers.numerals": "helpers.formats.numerals",
    "helpers.permutation.trial": "notebooks.permutation.rig",
    "helpers.placement.link_model": "breakeven.decisions.link_model",
    "helpers.placement.trial": "breakeven.harness.worker_rig",
    "helpers.processes": "helpers.system.processes",
    "helpers.published": "breakeven.data.published",
    "helpers.report": ("breakeven.report",),
    "helpers.report.claims": "breakeven.report.claims",
    "helpers.report.markup": "breakeven.report.markup",
    "helpers.report.study": "breakeven.report.report",
    "helpers.report.style": "breakeven.report.style",
    "helpers.runs": "breakeven.data.run_folders",
    "helpers.schema": "breakeven.data.schema",
    "helpers.stats": "breakeven.stats",
    "helpers.tables": "helpers.formats.tables",
    "helpers.timing": ("breakeven.harness.timing", "helpers.system.stages"),
    "helpers.transfer": (),
    "helpers.transfer.forecast": "breakeven.decisions.forecast",
    "helpers.transfer.runs": (
        "breakeven.decisions.profiled_runs",
        "breakeven.decisions.run_features",
    ),
    "helpers.transfer.scoring": "notebooks.crossplatform.scoring",
    "helpers.transfer.spechpc": "notebooks.crossplatform.spechpc",
    "helpers.transfer.suite": "notebooks.crossplatform.suite_runs",
    "helpers.workflow": (),
    "helpers.workflow.execute": "breakeven.build.execute",
    "helpers.workflow.plan": "breakeven.compendium.old_rules",
    "helpers.workflow.render": "breakeven.build.render",
    "helpers.workflow.site": "breakeven.build.site",
    "helpers.workflow.sources": "breakeven.build.sources",
    "helpers.workflow.template": "breakeven.compendium.shipped",
    "helpers.workloads.timings": "breakeven.data.timings",
    "helpers.workloads.trial": "breakeven.harness.platforms",
}
_SHIPPED = "helpers._notebooks"


class _OldNames:
    """Both a finder and a loader, in the terms of Python's import system."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name == _SHIPPED:
            spec = ModuleSpec(name, None, is_package=True)
            root = import_module("breakeven.compendium.shipped").root()
            spec.submodule_search_locations = [str(root / "notebooks")]
            return spec
        if name not in MOVED:
            return None
        loader: Any = self
        return ModuleSpec(name, loader, is_package=isinstance(MOVED[name], tuple))

    def create_module(self, spec: ModuleSpec) -> None:
        return None  # the default one will do

    def exec_module(self, module: ModuleType) -> None:
        now = MOVED[module.__name__]
        if isinstance(now, str):
            sys.modules[module.__name__] = _imported(now)
        else:
            _gather(module, now)

    def get_code(self, name: str) -> CodeType:
        """For `python -m OLD_NAME`."""
        now = _reachable(str(MOVED[name]))
        program = f"import runpy; runpy.run_module({now!r}, run_name='__main__', alter_sys=True)"
        return compile(program, name, "exec")


def _gather(module: ModuleType, parts: Sequence[str]) -> None:
    for part in parts:
        for name, value in vars(_imported(part)).items():
            if not name.startswith("_") or name == "__all__":
                setattr(module, name, value)


def _imported(name: str) -> ModuleType:
    return import_module(_reachable(name))


def _reachable(name: str) -> str:
    """A study's module is taken from the copy of the compendium that the package carries."""
    return _SHIPPED + name.removeprefix("notebooks") if name.startswith("notebooks.") else name


def keep_importable() -> None:
    sys.meta_path.append(_OldNames())

"""The kernels that the build runs notebooks in."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TextIO

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager

from breakeven.build import GC_THRESHOLD
from breakeven.data.notebooks import IN_BUILD

LAUNCH = f"""
import gc, runpy
gc.set_threshold({GC_THRESHOLD})
runpy.run_module("ipykernel_launcher", run_name="__main__")
"""


def private_manager(
    private: str, log: TextIO, folder: Path, env: Mapping[str, str]
) -> type[AsyncKernelManager]:
    """Kernels that talk over sockets in a private folder: TCP ports race between parallel jobs.

    They run this interpreter, from `folder`, and with the variables `env`.
    """

    class Private(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options)
            self.transport, self.ip = "ipc", f"{private}/k"
            self.connection_file = f"{private}/kernel.json"

        @property
        def kernel_spec(self) -> KernelSpec:
            command = [sys.executable, "-c", LAUNCH, "-f", "{connection_file}"]
            return KernelSpec(argv=command, language="python", env={"IPYTHONDIR": private})

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            variables = {**os.environ, **env, IN_BUILD: "1"}
            ours = {"stdout": log, "stderr": log, "cwd": folder, "env": variables}
            await super().start_kernel(**options | ours)

    return Private

"""Running a workload here, on workers, on all of them, or wherever proves fastest.

The client's side starts at `_session`. It has a `_device` for this machine and for each worker,
which `_remote` keeps in touch with. `_dispatch` runs a pass, `_rule` places each tile by the
devices' `_pace`, and `_auto` stores those paces. The server's side is `worker`, with its `_lanes`.
"""

from helpers.placement._local_worker import LocalWorker
from helpers.placement._session import Pass, Session

__all__ = ["LocalWorker", "Pass", "Session"]

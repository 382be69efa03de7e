"""Running a workload here, on workers, on all of them, or wherever proves fastest."""

from helpers.placement._local_worker import LocalWorker
from helpers.placement._session import Pass, Session

__all__ = ["LocalWorker", "Pass", "Session"]

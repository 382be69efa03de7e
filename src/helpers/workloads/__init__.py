"""The `Workload` protocol, and `load`, which finds one by name."""

from helpers.workloads._loading import WorkloadError, load
from helpers.workloads._protocol import Arrays, Workload

__all__ = ["Arrays", "Workload", "WorkloadError", "load"]

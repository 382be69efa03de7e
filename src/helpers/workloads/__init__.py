"""The `Workload` protocol, and `load`, which finds one by name."""

from helpers.workloads._protocol import Arrays, Workload
from helpers.workloads.loading import WorkloadError, load

__all__ = ["Arrays", "Workload", "WorkloadError", "load"]

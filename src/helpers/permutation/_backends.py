"""Which code does a job."""

from typing import NamedTuple

import numpy as np

from helpers.permutation import _dense
from helpers.permutation._job import Job, Tally
from helpers.permutation._samples import Samples
from helpers.permutation._stream import Stream
from helpers.system.machine import gpu_name

# Loading the compiled kernels takes most of a second, and compiling them several. So a job that
# plain NumPy can do in less does without, until a process has done enough of them to pay for that.
_SMALL_S, _ALLOWANCE_S = 0.5, 2.0
_spent_s = 0.0


class Backend(NamedTuple):
    name: str
    compiled: bool = True

    def tally(self, job: Job, first: int, count: int) -> Tally:
        """A device takes no gaps."""
        if not self.compiled:
            # The table kernel's sums are exact, so in float64 a product gives the same counts.
            return _dense.tally(job, first, count, precision=np.float64)
        if self.name == "numpy" or _needs_the_product(job):
            return _dense.tally(job, first, count)
        if self.name == "jax" and not job.score.gaps:
            from helpers.permutation._jax import tally
        else:
            from helpers.permutation._cpu.backend import tally
        return tally(job, first, count)


def _needs_the_product(job: Job) -> bool:
    is_shuffled = job.samples.adjustment and job.samples.adjustment.shuffled
    return bool(is_shuffled or job.score.own_divisors or (job.score.gaps and job.stream.exact))


def choose(name: str, samples: Samples, stream: Stream, statistic: str) -> Backend:
    global _spent_s
    if name == "auto":
        needed_s = _uncompiled_s(samples, stream, statistic)
        is_small = needed_s < _SMALL_S
        if is_small and _spent_s < _ALLOWANCE_S and not np.isnan(samples.matrix).any():
            _spent_s += needed_s
            return Backend("cpu", compiled=False)
        name = "jax" if not is_small and gpu_name() else "cpu"
    return Backend(name)


def _uncompiled_s(samples: Samples, stream: Stream, statistic: str) -> float:
    """A rough time on two AVX2 cores, from round figures. It picks the code, and is never shown."""
    n, p, count = samples.n, samples.p, stream.length
    terms = len(samples.adjustment.basis) if samples.adjustment else 0
    blocks = 0 if stream.marks is None else len(stream.marks)
    product_s = p * count * (n + 60) * (3 if statistic == "welch" else 1) / 4e10
    survey_s = n * p * (2 + terms) / 6e7
    drawing_s = (count + 2000) * (n + 30 * blocks) / 1e8
    return 0.005 + product_s + survey_s + drawing_s

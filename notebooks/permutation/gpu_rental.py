"""Whether a permutation test is cheaper on a GPU or on a CPU, from the cost model of each."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from breakeven.report.decision import FAR, Advice, Field

from cost_model import Cost

Shape = tuple[float, float, float]  # samples, features and permutations
_NOUNS = ("samples", "features", "permutations")
# What we allow for a rented machine to start and to compile. It is billed for that time.
START_S = 60


def least_cpu_s(gain: float, price_ratio: float) -> float:
    """The work, in seconds on the CPU, at which `GpuRental` finds the two costs equal."""
    return START_S * price_ratio / (1 - price_ratio / gain) if gain > price_ratio else math.inf


@dataclass(frozen=True)
class Device:
    """A cost model, with the least and most of each size that was timed, and the most n p R."""

    cost: Cost
    least: Shape
    most: Shape
    most_work: float


@dataclass(frozen=True)
class Machine:
    name: str
    cpu: Device
    gpu: Device
    doubt: float  # the worst factor by which a time or the gain was missed, on held-out sizes
    out_of_memory: Shape | None = None  # the GPU failed from this shape on


class _Beyond(NamedTuple):
    """How far a size lies outside what was timed. The factor is 1 or less within it."""

    factor: float
    noun: str
    size: float
    edge: float


@dataclass(frozen=True)
class GpuRental:
    machines: list[Machine]

    script = Path(__file__).with_suffix(".js")
    phrases = {
        "brief": """Rent nothing: the CPU is done in about {all_cpu_s:duration}, before a rented
            machine would have started.""",
        "briefer": """Rent nothing: even larger tests would take the CPU only about
            {all_larger_s:duration}.""",
        "gpu": "Use the GPU: at these prices it is the cheaper.",
        "cpu": "Stay on the CPU: at these prices it is the cheaper.",
        "close": """We cannot tell which is cheaper: the costs differ by less than the model's
            error, which reached a factor of {doubt:about}.""",
        "out of memory": """Stay on the CPU: this GPU ran out of memory on a test no larger than
            yours.""",
        "far": """We cannot tell: {size:plain} {noun} is too far from the nearest that was timed,
            which is {edge:plain}.""",
        "far work": "We cannot tell: your test is {work:about} times the largest that was timed.",
        "gpu faster": """By the model, one test takes {cpu_s:duration} on the CPU and
            {gpu_s:duration} on the GPU, so the GPU is {gain:about} times as fast.""",
        "cpu faster": """By the model, one test takes {cpu_s:duration} on the CPU and
            {gpu_s:duration} on the GPU, so the CPU is {loss:about} times as fast.""",
        "costs": """For {tests:counted test}, the CPU costs {cpu_cost:money} and the GPU
            {gpu_cost:money}, with its time to start.""",
        "time it": """Time your own size: notebooks/permutation/map.ipynb takes any, and adds it
            to this report.""",
        "too small": "Yours are too far below the sizes that were timed to give each side's time.",
        "extrapolated": """This is an extrapolation: you ask for {size:plain} {noun}, and the
            nearest that was timed is {edge:plain}.""",
        "more work": """This is an extrapolation: your test is {work:about} times the largest that
            was timed.""",
    }

    def fields(self) -> list[Field]:
        return [
            Field("machine", "Machine", choices=[each.name for each in self.machines]),
            Field("n", "Samples (n)", "rows, such as patients", least=2, is_whole=True),
            Field("p", "Features (p)", "columns, such as genes", least=1, is_whole=True),
            Field("resamples", "Permutations (R)", "of the group labels", least=1, is_whole=True),
            Field("tests", "Tests to run", "of this size", least=1, is_whole=True),
            Field("cpu_price", "Price of the CPU for an hour", "yours, in any currency", least=0),
            Field("gpu_price", "Price of the GPU for an hour", "with its host", least=0),
        ]

    def advise(
        self,
        machine: int,
        n: float,
        p: float,
        resamples: float,
        tests: float,
        cpu_price: float,
        gpu_price: float,
    ) -> Advice:
        chosen, shape = self.machines[machine], (n, p, resamples)
        beyond = max(_beyond(chosen.cpu, shape), _beyond(chosen.gpu, shape), key=_by_factor)
        work = math.prod(shape) / min(chosen.cpu.most_work, chosen.gpu.most_work)
        # A smaller test is never slower, so a size below those timed can be bounded from above.
        larger = [max(pair) for pair in zip(shape, chosen.cpu.least, strict=True)]
        all_larger_s = tests * float(chosen.cpu.cost.seconds(*larger))
        is_bounded = _beyond(chosen.cpu, larger).factor <= FAR
        is_brief = is_bounded and all_larger_s * chosen.doubt < START_S
        values: dict[str, Any] = beyond._asdict() | {"work": work, "all_larger_s": all_larger_s}
        if beyond.factor > FAR and is_brief:
            return Advice("briefer", [], ["too small"], values)
        if beyond.factor > FAR:
            return Advice("far", ["time it"], [], values)
        failed = chosen.out_of_memory
        if failed and all(size >= limit for size, limit in zip(shape, failed, strict=True)):
            return Advice("out of memory", [], [], values)
        if work > FAR:
            return Advice("far work", ["time it"], [], values)

        cpu_s, gpu_s = (float(side.cost.seconds(*shape)) for side in (chosen.cpu, chosen.gpu))
        cpu_cost = tests * cpu_s * cpu_price / 3600
        gpu_cost = (START_S + tests * gpu_s) * gpu_price / 3600
        values |= {"cpu_s": cpu_s, "gpu_s": gpu_s, "gain": cpu_s / gpu_s, "loss": gpu_s / cpu_s}
        values |= {"all_cpu_s": tests * cpu_s, "doubt": chosen.doubt}
        values |= {"cpu_cost": cpu_cost, "gpu_cost": gpu_cost}
        if is_brief:
            recommendation = "brief"
        elif gpu_cost * chosen.doubt < cpu_cost:
            recommendation = "gpu"
        elif cpu_cost * chosen.doubt < gpu_cost:
            recommendation = "cpu"
        else:
            recommendation = "close"
        outside = {"extrapolated": beyond.factor, "more work": work}
        cautions = [name for name, factor in outside.items() if factor > 1][:1]
        details = ["gpu faster" if gpu_s < cpu_s else "cpu faster", "costs"]
        return Advice(recommendation, details, cautions, values)


def _beyond(device: Device, shape: Any) -> _Beyond:
    """For the size that lies furthest out."""
    found = []
    for noun, size, least, most in zip(_NOUNS, shape, device.least, device.most, strict=True):
        found += [_Beyond(least / size, noun, size, least), _Beyond(size / most, noun, size, most)]
    return max(found, key=_by_factor)


def _by_factor(beyond: _Beyond) -> float:
    return beyond.factor

"""Whether a permutation test is cheaper on a GPU or on a CPU, from the cost model of each."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from breakeven.report.decision import FAR, Advice, Field

from cost_model import Cost, Line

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

    def longest_s(self, shape: Shape) -> float:
        """A smaller test is never slower, so a size below those timed is bounded by them."""
        return float(self.cost.seconds(*map(max, shape, self.least)))


@dataclass(frozen=True)
class Memory:
    """Of code that keeps X and a batch of its sums on the GPU. Ours cuts X into tiles that fit."""

    batch: float  # permutations
    most_values: float  # in a test that ran

    def share_of(self, n: float, p: float, resamples: float) -> float:
        return p * (n + min(resamples, self.batch)) / self.most_values


@dataclass(frozen=True)
class Machine:
    name: str
    cpu: Device
    gpu: Device
    doubt: float  # the worst factor by which a time or the gain was missed, on held-out sizes
    memory: Memory | None = None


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
        "brief": """Rent nothing: the CPU is done within {most_cpu_s:duration}, before a rented
            machine would have started.""",
        "too large": """Stay on the CPU, or split the features into {parts:plain} tests: yours needs
            {share:about} times the GPU memory of the largest test that this code could run.""",
        "gpu": "Use the GPU: it costs {gpu_cost:money}, against {cpu_cost:money} on the CPU.",
        "cpu": "Stay on the CPU: it costs {cpu_cost:money}, against {gpu_cost:money} on the GPU.",
        "likely gpu": """The GPU is probably the cheaper, at {gpu_cost:money} against
            {cpu_cost:money}, but the model may be out by more than that gap.""",
        "likely cpu": """The CPU is probably the cheaper, at {cpu_cost:money} against
            {gpu_cost:money}, but the model may be out by more than that gap.""",
        "bound": """On the CPU, {tests:counted test} should take at most {most_cpu_s:duration} and
            cost at most {most_cpu_cost:money}, so no GPU can save more than that.""",
        "gpu faster": """One test takes about {cpu_s:duration} on the CPU and {gpu_s:duration} on
            the GPU, so the GPU is {gain:about} times as fast.""",
        "cpu faster": """One test takes about {cpu_s:duration} on the CPU and {gpu_s:duration} on
            the GPU, so the CPU is {loss:about} times as fast.""",
        "faster from": "At your n and R, the GPU breaks even in time at {faster_p:about} features.",
        "faster always": "At your n and R, the GPU is the faster with any number of features.",
        "faster never": "At your n and R, more features do not make the GPU the faster.",
        "cheaper from": """For your tests and prices, it breaks even in cost at
            {cheaper_p:about} features.""",
        "cheaper always": "For your tests and prices, it is the cheaper with any number.",
        "cheaper never": "For your tests and prices, more features do not make it pay.",
        "even price": "At your size, a GPU at {even_price:money} an hour would cost the same.",
        "time it": "To settle it, time your size with notebooks/permutation/map.ipynb.",
        "extrapolated": """This is an extrapolation: you ask for {size:plain} {noun}, and the
            nearest that was timed is {edge:plain}.""",
        "more work": """This is an extrapolation: your test is {work:about} times the largest that
            was timed.""",
        "outer break-even": """A break-even outside the {least_p:plain} to {most_p:plain} features
            that were timed is an extrapolation.""",
    }

    def fields(self) -> list[Field]:
        return [
            Field("machine", "Machine", choices=[each.name for each in self.machines]),
            Field("n", "Samples (n)", "rows, such as patients", least=2, is_whole=True),
            Field("p", "Features (p)", "columns, such as genes", least=1, is_whole=True),
            Field("resamples", "Permutations (R)", "of the group labels", least=1, is_whole=True),
            Field("tests", "Tests to run", "of this size", least=1, is_whole=True),
            Field("cpu_price", "Price of the CPU for an hour", "in any currency", 0, unit="money"),
            Field("gpu_price", "Price of the GPU for an hour", "with its host", unit="money"),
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
        cpu, gpu = chosen.cpu, chosen.gpu
        share = chosen.memory.share_of(*shape) if chosen.memory else 0
        cpu_s, gpu_s = float(cpu.cost.seconds(*shape)), float(gpu.cost.seconds(*shape))
        cpu_cost = tests * cpu_s * cpu_price / 3600
        gpu_cost = (START_S + tests * gpu_s) * gpu_price / 3600
        most_cpu_s = chosen.doubt * tests * cpu.longest_s(shape)
        most_cpu_cost = most_cpu_s * cpu_price / 3600
        most_gpu_cost = chosen.doubt * (START_S + tests * gpu.longest_s(shape)) * gpu_price / 3600

        below, above = _beyond([cpu, gpu], shape)
        work = math.prod(shape) / min(cpu.most_work, gpu.most_work)
        is_near = max(above.factor, work) <= FAR
        if is_near and most_cpu_s < START_S:
            verdict = "brief"
        elif share > 1:
            return Advice("too large", [], [], {"share": share, "parts": math.ceil(share)})
        elif is_near and most_gpu_cost < cpu_cost:
            verdict = "gpu"
        elif is_near and most_cpu_cost < gpu_cost:
            verdict = "cpu"
        else:
            verdict = "likely gpu" if gpu_cost < cpu_cost else "likely cpu"

        on_cpu, on_gpu = cpu.cost.line(n, resamples), gpu.cost.line(n, resamples)
        faster_p = on_gpu.break_even(on_cpu)
        cheaper_p = _bill(on_gpu, tests, gpu_price, START_S).break_even(
            _bill(on_cpu, tests, cpu_price, 0)
        )
        is_open = verdict.startswith("likely")
        details = ["bound"] if is_open and is_near else []
        details += ["gpu faster" if gpu_s < cpu_s else "cpu faster"]
        details += [f"faster {_extent(faster_p)}", f"cheaper {_extent(cheaper_p)}", "even price"]
        details += ["time it"] if is_open else []

        beyond = above if above.factor >= below.factor else below
        least_p, most_p = max(cpu.least[1], gpu.least[1]), min(cpu.most[1], gpu.most[1])
        stated = [x for x in (faster_p, cheaper_p) if _extent(x) == "from"]
        outside = {
            "extrapolated": beyond.factor > 1,
            "more work": work > 1,
            "outer break-even": any(not least_p <= x <= most_p for x in stated),
        }
        values: dict[str, Any] = beyond._asdict() | {
            "cpu_s": cpu_s,
            "gpu_s": gpu_s,
            "gain": cpu_s / gpu_s,
            "loss": gpu_s / cpu_s,
            "cpu_cost": cpu_cost,
            "gpu_cost": gpu_cost,
            "most_cpu_s": most_cpu_s,
            "most_cpu_cost": most_cpu_cost,
            "faster_p": faster_p,
            "cheaper_p": cheaper_p,
            "even_price": gpu_price * cpu_cost / gpu_cost,
            "work": work,
            "least_p": least_p,
            "most_p": most_p,
        }
        return Advice(verdict, details, [name for name, it in outside.items() if it][:1], values)


def _bill(seconds: Line, tests: float, price: float, start_s: float) -> Line:
    return Line(price * (start_s + tests * seconds.start), price * tests * seconds.each)


def _extent(break_even_p: float) -> str:
    if math.isinf(break_even_p):
        return "never"
    return "always" if break_even_p < 1 else "from"


def _beyond(devices: list[Device], shape: Shape) -> tuple[_Beyond, _Beyond]:
    """The size that lies furthest below those timed, and the one furthest above."""
    below, above = [], []
    for device in devices:
        for noun, size, least, most in zip(_NOUNS, shape, device.least, device.most, strict=True):
            below.append(_Beyond(least / size, noun, size, least))
            above.append(_Beyond(size / most, noun, size, most))
    return max(below, key=lambda x: x.factor), max(above, key=lambda x: x.factor)

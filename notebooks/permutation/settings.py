"""The settings of the permutation experiments."""

from typing import Annotated, Literal

from pydantic import Field

from breakeven.data.documents import Strict
from breakeven.studies import Count, Counts, Settings, Study
from breakeven.studies.fields import Amount, Listed

SampleCount = Annotated[Count, Field(ge=40, le=10**6)]  # with fewer, a test may become exact
_DENSE_PER_CORE_S = 3e10  # multiply-adds; a round figure for one AVX2 core, used for estimates only


class Shape(Strict):
    n: SampleCount
    p: Count
    resamples: Count

    def costing(self, dense_calls: float, threads: int) -> tuple[float, float]:
        work = self.n * self.p * (self.resamples + 500)  # 500 stands for the passes over X
        return dense_calls * work / _DENSE_PER_CORE_S / threads, 4 * self.n * self.p + 2**30


def _together(costs: list[tuple[float, float]]) -> tuple[float, float]:
    return sum(seconds for seconds, _ in costs), max(memory for _, memory in costs)


class _Timed(Settings):
    takes = ("seed",)
    uses_gpu = True


class Map(_Timed):
    n: Annotated[list[SampleCount], *Listed]
    p: Counts
    resamples: Counts
    repeats: Count
    numpy_up_to: Amount | None = None

    def cost(self, threads: int) -> tuple[float, float]:
        shapes = [
            Shape(n=n, p=p, resamples=r) for n in self.n for p in self.p for r in self.resamples
        ]
        return _together([shape.costing(2.5 * (self.repeats + 1), threads) for shape in shapes])


class SeveralShapes(_Timed):
    shapes: Annotated[list[Shape], *Listed]
    repeats: Count

    def cost(self, threads: int) -> tuple[float, float]:
        return _together([shape.costing(3 * (self.repeats + 1), threads) for shape in self.shapes])


class Stages(SeveralShapes):
    first_calls: list[Literal["cpu", "jax"]] = ["cpu", "jax"]


class OneShape(_Timed):
    shape: Shape
    repeats: Count

    def cost(self, threads: int) -> tuple[float, float]:
        return self.shape.costing(10 * self.repeats, threads)


class Batches(OneShape):
    batches: Counts

    def cost(self, threads: int) -> tuple[float, float]:
        return self.shape.costing(2.5 * (self.repeats + 1) * len(self.batches), threads)


class Growth(OneShape):
    def cost(self, threads: int) -> tuple[float, float]:
        seconds, memory = self.shape.costing(5 * self.repeats, threads)
        return seconds, memory + 9 * 4 * self.shape.n * self.shape.p


class Talk(_Timed):
    target = "talk"

    # Each has a default, so that a settings.yaml without this experiment still builds.
    shapes: Annotated[list[Shape], *Listed] = [Shape(n=100, p=400, resamples=200)]
    device_only: list[Shape] = []
    batch_shape: Shape = Shape(n=100, p=400, resamples=256)
    batches: Counts = [64, 256]
    repeats: Count = 3

    def cost(self, threads: int) -> tuple[float, float]:
        costs = [shape.costing(2 * self.repeats + 1, threads) for shape in self.shapes]
        costs += [shape.costing(1, threads) for shape in self.device_only]
        costs.append(self.batch_shape.costing((self.repeats + 1) * len(self.batches), threads))
        seconds, memory = _together(costs)
        return seconds, 5 * memory  # its blocks of sums are larger than the input


class Peers(OneShape):
    target = "peers"
    packages = ("mne", "nilearn")


class Covariates(Settings):
    takes = ("seed",)
    target = "peers"
    packages = ("nilearn",)

    n: Annotated[list[Annotated[Count, Field(ge=20, le=10**4)]], *Listed]
    correlations: Annotated[list[Annotated[float, Field(ge=0, le=0.9)]], *Listed]
    p: Count
    resamples: Annotated[Count, Field(ge=19, le=10**5)]  # with fewer, no p-value reaches 5%
    studies: Annotated[Count, Field(ge=20)]
    wide: Shape
    agreement: Shape

    def cost(self, threads: int) -> tuple[float, float]:
        narrow = [Shape(n=max(n, 40), p=self.p, resamples=self.resamples) for n in self.n]
        named_s = 0.02 + self.wide.costing(100, 1)[0] + narrow[0].costing(100, 1)[0]
        aged_s = sum(0.02 + shape.costing(100, 1)[0] for shape in narrow)
        seconds = 30 + self.studies * (25 * named_s + 3 * len(self.correlations) * aged_s)
        return seconds, 2**30 + 64 * self.resamples * (max(self.n) + self.p)


class Permutation(Study):
    order = 2
    experiments = {
        "map": Map,
        "talk": Talk,
        "batches": Batches,
        "stages": Stages,
        "benchmark": SeveralShapes,
        "growth": Growth,
        "peers": Peers,
        "covariates": Covariates,
    }

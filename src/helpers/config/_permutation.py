"""The settings of the permutation experiments."""

from typing import Annotated

from helpers.config._fields import Count, Counts, Listed, SampleCount, Settings
from helpers.documents import Strict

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


class PermutationMap(Settings):
    n: Annotated[list[SampleCount], *Listed]
    p: Counts
    resamples: Counts
    repeats: Count

    def cost(self, threads: int) -> tuple[float, float]:
        shapes = [
            Shape(n=n, p=p, resamples=r) for n in self.n for p in self.p for r in self.resamples
        ]
        return _together([shape.costing(2.5 * (self.repeats + 1), threads) for shape in shapes])


class PermutationShapes(Settings):
    shapes: Annotated[list[Shape], *Listed]
    repeats: Count

    def cost(self, threads: int) -> tuple[float, float]:
        return _together([shape.costing(3 * (self.repeats + 1), threads) for shape in self.shapes])


class PermutationShape(Settings):
    shape: Shape
    repeats: Count

    def cost(self, threads: int) -> tuple[float, float]:
        return self.shape.costing(10 * self.repeats, threads)


class PermutationBatches(PermutationShape):
    batches: Counts

    def cost(self, threads: int) -> tuple[float, float]:
        return self.shape.costing(2.5 * (self.repeats + 1) * len(self.batches), threads)


class PermutationGrowth(PermutationShape):
    def cost(self, threads: int) -> tuple[float, float]:
        seconds, memory = self.shape.costing(5 * self.repeats, threads)
        return seconds, memory + 9 * 4 * self.shape.n * self.shape.p


class Permutation(Strict):
    map: PermutationMap
    batches: PermutationBatches
    stages: PermutationShapes
    benchmark: PermutationShapes
    growth: PermutationGrowth
    peers: PermutationShape

"""The settings of the remote experiments."""

from typing import Annotated

from pydantic import Field

from breakeven.data.documents import Strict
from breakeven.studies import Amount, Amounts, Count, Settings, Study
from breakeven.studies.fields import Sizes, Slowdown

_ITEM_S = {
    "mandel_deep": 1e-6,
    "permutation": 3e-5,
}  # round figures for one core, used for estimates only


class _Kernels(Settings):
    takes = ("workers",)
    uses_gpu = True
    sizes: Sizes
    slowdown: Slowdown

    def costing(self, passes: float, threads: int) -> tuple[float, float]:
        one_s = sum(size * _ITEM_S.get(name, 3e-8) for name, size in self.sizes.items())
        return passes * one_s / max(1, threads // 2), 100 * max(self.sizes.values()) + 2**30


class Modes(_Kernels):
    passes: Annotated[Count, Field(ge=2)]
    races: Count = 1

    def cost(self, threads: int) -> tuple[float, float]:
        return self.costing(self.passes * (2 + self.races * (9 + self.slowdown)), threads)


class Links(_Kernels):
    mbit_per_s: Annotated[Amounts, Field(min_length=3)]
    round_trip_ms: Amount
    repeats: Count

    def cost(self, threads: int) -> tuple[float, float]:
        passes = (self.repeats + 1) * (len(self.mbit_per_s) + 1 + self.slowdown)
        return self.costing(passes, threads)


class Wires(Settings):
    takes = ("workers", "seed")
    mib: Annotated[Count, Field(lt=128)]  # a worker's limit for one request
    repeats: Count
    dask: bool = False

    def cost(self, threads: int) -> tuple[float, float]:
        return self.repeats * (1 + self.mib / 64), 12 * self.mib * 2**20 + 2**30


class Peers(Wires):
    target = "peers"
    packages = ("distributed",)


class Shape(Strict):
    """One kernel-shaped link. A round trip of 0 leaves out the program that delays packets."""

    mbit_per_s: Annotated[Amount, Field(ge=1, le=10_000)]
    round_trip_ms: Annotated[float, Field(ge=0, le=500)]
    loss_pct: Annotated[float, Field(ge=0, le=5)] = 0


class RealLinks(Settings):
    target = "real_links"
    uses_gpu = True
    design: list[Shape] = []
    unseen: Annotated[list[Shape], Field(min_length=1)]
    sizes: Sizes
    repeats: Count
    race_links: list[Shape] = []
    raced: Sizes
    slowdown: Slowdown
    passes: Annotated[Count, Field(ge=2)]
    races: Count

    def cost(self, threads: int) -> tuple[float, float]:
        timing_s = (len(self.design) + len(self.unseen)) * (15 + 2 * self.repeats)
        racing_s = len(self.race_links) * len(self.raced) * self.races * self.passes * 2
        return timing_s + racing_s + 60, 2**31


class Remote(Study):
    order = 3
    experiments = {
        "modes": Modes,
        "links": Links,
        "real_links": RealLinks,
        "wires": Wires,
        "peers": Peers,
    }

"""The settings of the remote experiments."""

from typing import Annotated, ClassVar

from pydantic import Field

from helpers.config._fields import Amount, Amounts, Count, Settings, Sizes
from helpers.documents import Strict

Slowdown = Annotated[Amount, Field(gt=1, le=1000)]
_ITEM_S = {"mandel_deep": 1e-6}  # round figures for one core, used for estimates only


class _Kernels(Settings):
    takes: ClassVar = ("workers",)
    sizes: Sizes
    slowdown: Slowdown

    def costing(self, passes: float, threads: int) -> tuple[float, float]:
        one_s = sum(size * _ITEM_S.get(name, 3e-8) for name, size in self.sizes.items())
        return passes * one_s / max(1, threads // 2), 100 * max(self.sizes.values()) + 2**30


class Modes(_Kernels):
    passes: Annotated[Count, Field(ge=2)]

    def cost(self, threads: int) -> tuple[float, float]:
        return self.costing((self.passes + 1) * (9 + self.slowdown), threads)


class Links(_Kernels):
    mbit_per_s: Annotated[Amounts, Field(min_length=3)]
    round_trip_ms: Amount
    repeats: Count

    def cost(self, threads: int) -> tuple[float, float]:
        passes = (self.repeats + 1) * (len(self.mbit_per_s) + 1 + self.slowdown)
        return self.costing(passes, threads)


class Wires(Settings):
    notebook: ClassVar = "wires"
    uses_gpu: ClassVar = False
    takes: ClassVar = ("workers",)
    mib: Annotated[Count, Field(lt=128)]  # a worker's limit for one request
    repeats: Count
    dask: bool = False

    def cost(self, threads: int) -> tuple[float, float]:
        return self.repeats * (1 + self.mib / 64), 12 * self.mib * 2**20 + 2**30


class Remote(Strict):
    modes: Modes
    links: Links
    wires: Wires
    peers: Wires

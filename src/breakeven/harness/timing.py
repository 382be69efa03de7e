"""The one timing routine."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple


class Timing(NamedTuple):
    name: str
    repeat: int  # 0 is the first call, which pays for compilation and cold caches
    seconds: float
    result: Any


def interleaved(
    contenders: Mapping[str, Callable[[], Any]],
    repeats: int,
    *,
    warm_up: bool = True,
    settle_s: float = 0.0,
    clock: Callable[[], float] = time.perf_counter,
) -> Iterator[Timing]:
    """Time every contender once a round, in rotating order, after a first round to warm up.

    A contender must not return before its work is done. `settle_s` is an untimed pause before
    each call, in which the last contender's threads stop spinning.
    """
    names = list(contenders)
    for repeat in range(0 if warm_up else 1, repeats + 1):
        turn = repeat % len(names)
        for name in names[turn:] + names[:turn]:
            time.sleep(settle_s)
            start = clock()
            result = contenders[name]()
            yield Timing(name, repeat, clock() - start, result)

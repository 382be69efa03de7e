"""A seeded simulation of `compare` on lognormal repeats. Run it for the manual's table."""

from typing import NamedTuple

import numpy as np

from breakeven.advice.compare.comparison import Comparison
from breakeven.readers.timings import Job, Repeats, Timings


class Design(NamedTuple):
    repeats: int
    noise: float
    correlation: float = 0
    speedup: float = 1  # of the last contender
    is_priced: bool = False


def rows(design, contenders, rng):
    """With prices, a contender is as much faster as it is dearer, so none is cheaper."""
    noise = rng.normal(size=(contenders, design.repeats))
    for at in range(1, design.repeats):
        fresh = np.sqrt(1 - design.correlation**2) * noise[:, at]
        noise[:, at] = design.correlation * noise[:, at - 1] + fresh
    prices = rng.uniform(1, 4, contenders) if design.is_priced else np.ones(contenders)
    seconds = np.exp(design.noise * noise) / prices[:, None]
    seconds[-1] /= design.speedup
    steps = {str(name): {Job(): [Repeats.of(its)]} for name, its in enumerate(seconds)}
    given = zip(steps, prices, strict=True) if design.is_priced else ()
    return Comparison.of(Timings(["simulated"], steps), prices=given).rows


def shares(design, contenders, trials):
    """Of trials: any contender pays; the last one does; the last one's interval holds."""
    rng = np.random.default_rng([contenders, design.repeats, 2027])
    found = []
    for _ in range(trials):
        *_, last = every = rows(design, contenders, rng)
        holds = last.gain.low < last.even * design.speedup < last.gain.high
        found.append([any(x.verdict == "pays" for x in every), last.verdict == "pays", holds])
    return np.mean(found, axis=0)


if __name__ == "__main__":
    designs = [Design(*x) for x in [(10, 0.1), (3, 0.3), (30, 0.1, 0.8), (30, 0.3, 0.8)]]
    for each in [*designs, Design(10, 0.1, speedup=1.3)]:
        for priced in (False, True):
            table = [shares(each._replace(is_priced=priced), k, 4000) for k in (2, 5, 10, 20, 50)]
            cells = (f"{x[0 if each.speedup == 1 else 1]:.1%}" for x in table)
            print(each._replace(is_priced=priced), *cells, f"holds of two: {table[0][2]:.1%}")

"""The permutations that a call draws, so that its counts can be checked by other means."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._covariate_values import read
from helpers.permutation._covariates import adjusted
from helpers.permutation._samples import arrange


def permutations(
    groups: Any,
    count: int,
    seed: int,
    batch: int,
    *,
    blocks: Any = None,
    covariates: Any = None,
    present: NDArray[np.bool_] | None = None,
) -> Iterator[NDArray[Any]]:
    """For two groups: batches of rows, with a 1 for each sample of the smaller group.

    `present` gives those of a column that has only these samples. Where covariates make the test
    shuffle the labels' residuals, the rows hold those.
    """
    n = len(groups)
    samples = arrange(np.zeros(n), groups, blocks, paired=False)
    if covariates is not None:
        samples = adjusted(samples, read(covariates, None, groups, n))
    stream = samples.stream(count, seed)
    order = np.arange(n) if samples.order is None else samples.order
    assert samples.marked is not None
    for first in range(0, stream.length, batch):  # fewer than `count` where that covers them all
        size = min(batch, stream.length - first)
        rows: NDArray[Any]
        if samples.adjustment and samples.adjustment.shuffled:
            rows = stream.shuffles(first, size, samples.adjustment.labels)
        elif present is None:
            rows = stream.rows(first, size)
        else:
            picked = stream.picked(first, stream.bits(first, size), np.arange(n))
            rows = _first_present(picked, present[order], samples.marked, samples.edges)
        yield rows[:, np.argsort(order)]


def _first_present(picked: Any, present: Any, marked: Any, edges: Any) -> NDArray[np.uint8]:
    """In each block, as many of the first that are present as the true labels mark."""
    rows = np.zeros(picked.shape, np.uint8)
    for block in map(slice, edges[:-1], edges[1:]):
        is_there = present[picked[:, block]]
        chosen = is_there & (is_there.cumsum(axis=1) <= np.sum(present[block] & marked[block]))
        np.put_along_axis(rows, picked[:, block], chosen, axis=1)
    return rows

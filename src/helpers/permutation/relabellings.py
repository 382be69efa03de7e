"""The relabellings that a call draws, so that its counts can be checked by other means."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.permutation._samples import arrange
from helpers.permutation._stream import Stream


def relabellings(groups: Any, count: int, seed: int, batch: int) -> Iterator[NDArray[np.uint8]]:
    """For two groups and no blocks: batches of rows, with a 1 for each of the smaller group."""
    samples = arrange(np.zeros(len(groups)), groups, blocks=None, paired=False)
    stream = Stream.of(samples.edges, samples.marks(), count, seed)
    for first in range(0, stream.length, batch):  # fewer than `count` where that covers them all
        yield stream.rows(first, min(batch, stream.length - first))

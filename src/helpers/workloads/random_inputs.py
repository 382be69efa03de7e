"""Seeded arrays for a model of which only the signature is known."""

from collections.abc import Sequence

import numpy as np

from helpers.workloads._protocol import Arrays


def random_inputs(
    inputs: Sequence[tuple[str, str, Sequence[int]]], size: int, seed: int, *, batch_only: bool
) -> Arrays:
    """An array for each name, dtype and shape. In a shape, -1 is an open dimension.

    The first open dimension gets `size`, and any other gets 1. With `batch_only`, it gets `size`
    only where it is the leading dimension.
    """
    rng, arrays = np.random.default_rng(seed), {}
    for name, dtype, shape in inputs:
        lengths = [1 if length < 0 else length for length in shape]
        first_open = next((axis for axis, length in enumerate(shape) if length < 0), None)
        if first_open is not None and (first_open == 0 or not batch_only):
            lengths[first_open] = size
        top = 256 if dtype == "uint8" else 1
        arrays[name] = np.asarray(top * rng.random(lengths)).astype(dtype)
    return arrays

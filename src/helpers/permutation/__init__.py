"""A permutation test for many features at once.

To read it, follow a call. `_api` checks the options. `_samples` puts the data in order, and
`_stream` numbers the relabellings. `_survey` finds each column's observed score, which a
relabelling has to beat. `_backends` picks the code that counts those that do, for each `_job`:

- `_dense` is the plain product, and the place to start. `_jax` does the same on a device.
- `_cpu/` is the table kernel.

Covariates are read by `_covariate_values`, become a model in `_covariates`, and are taken out by
`_adjustment`. `_loops/` holds the loops that every backend runs on the host. Both folders are
compiled through `_compiling`, and get their vectors from `_simd`.
"""

from helpers.permutation._api import PermutationResult, permutation_test

__all__ = ["PermutationResult", "permutation_test"]

"""A permutation test for many features at once.

To read it, follow a call. `_api` checks the options. `_samples` puts the data in order, and
`_stream` numbers the permutations. `_survey` finds each column's observed score, which a
permutation has to beat. `_counting` makes a `_job` of like columns, and `_backends` picks the code
that counts the permutations that do:

- `_dense` is the plain product, and the place to start. `_jax` does the same on a device.
- `_cpu/` is the table kernel.

`_pvalues` turns counts into the `_result`, with the help of `_spreads` where the groups differ in
spread.

Covariates are read by `_covariate_values`, become a model in `_covariates`, steer the permutations
through `_conditioning`, and are taken out by `_adjustment`. `_loops/` holds the loops that every
backend runs on the host. Both folders are compiled through `_compiling`, and get their vectors
from `_simd`.
"""

from helpers.permutation._api import default_statistic, permutation_test
from helpers.permutation._result import PermutationResult

__all__ = ["PermutationResult", "default_statistic", "permutation_test"]

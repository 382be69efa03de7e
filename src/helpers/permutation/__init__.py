"""A permutation test for many features at once."""

from helpers.permutation._api import PermutationResult, permutation_test

__all__ = ["PermutationResult", "permutation_test"]

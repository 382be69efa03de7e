"""The `cpu` backend's kernel, which only `backend` calls.

`quantise` rounds a tile's columns, `tables` adds them up for each permutation, `gaps` mends the
sums of columns that have any, and `screen` and `screen_welch` make exact those near a threshold.
"""

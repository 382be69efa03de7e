"""The `cpu` backend's kernel, which only `backend` calls.

`quantise` rounds a tile's columns, `tables` adds them up for each relabelling, and `screen` and
`screen_welch` make exact the sums that lie near a threshold.
"""

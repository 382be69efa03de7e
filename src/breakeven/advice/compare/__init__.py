"""From what size does the other machine pay? docs/compare.md gives the method.

`means` finds how well each mean time is known, `comparison` each speedup and its verdict, and
`result` chooses among the contenders.
"""

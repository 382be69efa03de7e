"""From what size does the other machine pay? docs/compare.md gives the method.

`comparison` works out each gain and its verdict, and `result` chooses among the contenders.
"""

"""How many nodes should a job ask for? docs/scale.md gives the method.

`breakeven.scaling` holds the forecast and the two rules of choice, since a study scores them.
`inputs` turns what the user has into a `Job`, and `result` chooses a count and the next to time.
"""

"""How many nodes, and which kind is cheapest? docs/size.md gives the method.

`nodes` reaches each node, and `search` chooses the loads that it is sent, from a first guess by
`model`, unless `caches` finds that they would measure one.
`record` is what came of them, and `trials` the test that each must pass. `counts` says
which count they settle, whether they were made just now or `saved`, and `purchase` prices it.
`verdict` checks the finished cluster, for `breakeven load`.
"""

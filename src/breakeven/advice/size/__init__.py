"""How many nodes, and which kind is cheapest? docs/size.md gives the method.

`nodes` reaches each node, and `probe` loads it. `fit` turns its timings into a model, `checks`
tests that on loads it never saw, `counts` simulates clusters of it, and `purchase` prices them.
"""

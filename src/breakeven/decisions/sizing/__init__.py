"""How many nodes a rate needs, from one node that was measured. docs/size.md gives the method.

`fit` turns timings into a model of the node, `checks` tests that on loads it never saw, and
`counts` simulates clusters of it. `decisions.purchase` turns the counts into costs.
"""

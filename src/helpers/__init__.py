"""What is measured: kernels, workloads, wires, placement, the cluster and counter readers.

docs/layout.md lists the public names; the rest is private.
"""

import os

# By default each JAX process takes 75% of a GPU's memory, so a client and a worker could not share
# a card.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

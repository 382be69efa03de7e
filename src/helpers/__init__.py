"""What is measured: kernels, workloads, wires, placement, the cluster and counter readers.

docs/layout.md lists the public names; the rest is private.
"""

from helpers import _moved

_moved.keep_importable()

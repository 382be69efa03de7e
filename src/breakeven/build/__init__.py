"""What the Snakefile and its jobs use. Private.

The rules ask `plan` which jobs there are, over which `runs`, and `pages` what reports/ holds.
A notebook's job is `execute`, in one of the `kernels`. It runs again when its own `sources` change,
or a file that it `used`. `render` and `experiment_pages` make pages, with their `links` mended, and
`site` gathers the tables beside them. `gpu_run` calls the build from outside, for `breakeven gpu`.
"""

import gc
import sys

# A job is short, and most of it is imports. At Python's own threshold, a sixth of that time goes on
# looking for garbage among them. The processes that measure keep Python's threshold.
GC_THRESHOLD = 50_000
gc.set_threshold(GC_THRESHOLD)

# nbformat imports jsonschema, which spends seconds on an optional IRI grammar that JupyterLab
# installs and no notebook needs. Every job would pay that, so jobs go without it.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

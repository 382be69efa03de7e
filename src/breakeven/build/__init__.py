"""What the Snakefile and its jobs use. Private."""

import gc
import sys

# A job is short, and most of it is imports. At Python's own threshold, a sixth of that time goes on
# looking for garbage among them. The processes that measure keep Python's threshold.
GC_THRESHOLD = 50_000
gc.set_threshold(GC_THRESHOLD)

# nbformat imports jsonschema, which spends seconds on an optional IRI grammar that JupyterLab
# installs and no notebook needs. Every job would pay that, so jobs go without it.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

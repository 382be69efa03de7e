"""What the Snakefile and its jobs use. Private."""

import sys

# nbformat imports jsonschema, which spends seconds on an optional IRI grammar that JupyterLab
# installs and no notebook needs. Every job would pay that, so jobs go without it.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

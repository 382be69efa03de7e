"""What measures and reports: the harness, the report tools, the build and the command line.

docs/layout.md lists the public names; the rest is private.
"""

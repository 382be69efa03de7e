"""What the notebooks call. docs/layout.md lists the public names; the rest is private."""

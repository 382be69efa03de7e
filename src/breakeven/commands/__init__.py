"""The commands, which cli.py gathers. Private. Imports wait, so that each starts fast."""

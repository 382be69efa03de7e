"""A program's time on many machines, from its time on a few. See docs/forecast.md.

`runtimes` lays known programs out by machine. `model` learns from them which machines rise and fall
together. `forecaster` leaves each program out in turn, which gives the fallback and the range.
`answer` and `calculator` put a forecast into words, for the command and for the report.
"""

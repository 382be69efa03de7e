"""Does a device across a link pay? Two studies ask it. docs/remote.md gives the method.

`job` is the time that a job takes over a link, `gain` the verdict, and `calculator` the form.
"""

"""How fast will it be on the next machine? docs/forecast.md gives both methods.

From a few times: `runtimes` lays known programs out by machine, and `machine_model` learns which
machines rise and fall together. `from_times` leaves each program out in turn, which gives the
fallback and the range, and `outlook` ranks the machines.

From counters: `run_features` makes ratios of them, `from_counters` fits those, and `profile_result`
applies the fit to the user's runs.
"""

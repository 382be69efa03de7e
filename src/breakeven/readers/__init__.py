"""Users' files, by what they are for: `timings` to compare, `designs` to permute, and
`profiled_runs` to forecast from. Each gets its tables from `helpers.formats.tables`. Private."""

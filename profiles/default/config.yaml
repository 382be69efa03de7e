cores: 8
# With these two, a killed build resumes on the same command. The Snakefile takes a lock of its own.
rerun-incomplete: true
nolock: true

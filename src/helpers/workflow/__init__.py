"""What the Snakefile and its jobs use. Private."""

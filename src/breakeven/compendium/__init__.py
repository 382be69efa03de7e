"""Writing a compendium's own files: `init`, `new` and `upgrade`. Private."""

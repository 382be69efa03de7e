"""The compendium's own files: run folders, published tables, YAML and notebooks. Private."""

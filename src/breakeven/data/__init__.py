"""The compendium's own files: run folders, published tables, YAML and notebooks. Private.

`run_folders` and `published` read the two kinds of evidence, and `shelf` hands both to users.
`documents` reads every YAML file, and `root` finds the compendium.
"""

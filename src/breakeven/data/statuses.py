"""What can become of a sample. A measuring process needs this, and not pandas."""

STATUSES = [
    "ok",
    "wrong_answer",
    "timeout",
    "out_of_memory",
    "cannot_fit",
    "not_installed",
    "error",
]

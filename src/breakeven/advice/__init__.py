"""A folder for each question. Each goes one way: `inputs` are checked and read, a `result` holds
every decision, and `words.j2` says it. Private, but for the functions that `breakeven` exports."""

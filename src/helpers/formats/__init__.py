"""Files in and out: tables, numbers, stored formats and safe writes. Private."""

"""Reading and storing: run folders, published tables and users' files. Private."""

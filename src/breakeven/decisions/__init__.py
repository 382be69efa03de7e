"""The models that turn measurements into advice, for reports and commands alike. Private."""

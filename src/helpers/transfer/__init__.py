"""Predicting runtime across platforms: runs, features, the two kinds of model. Private."""

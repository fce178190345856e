"""Classifiers learn from features and score them."""

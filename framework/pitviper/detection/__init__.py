"""Detectors: a recipe with its weights."""

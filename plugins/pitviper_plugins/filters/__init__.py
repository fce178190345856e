"""Filters change a frame before it is searched."""

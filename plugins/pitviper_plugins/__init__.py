"""The built-in algorithms and devices."""

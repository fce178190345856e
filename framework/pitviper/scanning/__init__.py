"""Dense scanning: window grids, and features that are computed on demand."""

"""Video, through PyAV: opening it, its pictures, and its frames by number."""

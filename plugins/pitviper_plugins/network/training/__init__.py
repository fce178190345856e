"""Training a network. Only `sampler` and `frame_cache` work without PyTorch."""

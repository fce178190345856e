"""Data augmentation: what lets a few thousand frames carry over to other cameras."""

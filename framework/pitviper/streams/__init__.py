"""Running a detector over recordings and cameras."""

"""Sensors yield the frames of one band."""

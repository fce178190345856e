"""Fusers make one result from several detectors."""

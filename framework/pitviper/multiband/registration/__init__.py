"""Bringing two cameras into one frame."""

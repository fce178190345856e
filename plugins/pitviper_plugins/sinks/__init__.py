"""Sinks take results in order."""

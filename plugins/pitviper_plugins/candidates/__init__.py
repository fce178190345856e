"""Candidates say where people may be."""

"""Pixels: reading pictures, tone mapping and false colour."""

"""Writing results: records, tables and pictures."""

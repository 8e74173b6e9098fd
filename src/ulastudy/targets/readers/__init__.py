"""Readers of the data and matrix files that users supply; see docs/data-files.md."""

"""Cells as typed columns, and which of them training uses."""

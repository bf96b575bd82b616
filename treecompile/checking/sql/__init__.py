"""Runs a SQL file as it is written."""

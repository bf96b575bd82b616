"""Rows built from a model, on which code that differs from it answers differently."""

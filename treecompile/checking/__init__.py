"""Runs generated code and compares it with the interpreter."""

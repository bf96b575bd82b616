"""A Model as predict.py."""

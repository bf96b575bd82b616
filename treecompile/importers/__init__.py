"""Other libraries' models as a Model."""

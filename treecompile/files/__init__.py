"""Opening, parsing and writing tables."""

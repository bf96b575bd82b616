"""A model, or a change to one, laid out for a person to read."""

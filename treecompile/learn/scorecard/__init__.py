"""A sum of a few small trees."""

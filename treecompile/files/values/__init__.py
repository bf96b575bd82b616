"""From cells as they were stored to numbers and distinct texts."""

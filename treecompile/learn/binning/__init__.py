"""Step 1: put each cell in a bin."""

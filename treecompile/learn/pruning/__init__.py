"""Step 5: cut the grown tree back to what held-out rows support."""

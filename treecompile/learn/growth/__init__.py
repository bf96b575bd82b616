"""Step 4: split node after node."""

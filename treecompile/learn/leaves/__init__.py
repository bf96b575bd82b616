"""Step 6: give each leaf its answer, and make the model's tree."""

"""Which rows are held out, and what they say of the model."""

"""Starting from a base model."""

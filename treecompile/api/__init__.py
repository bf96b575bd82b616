"""The functions that `import treecompile` offers, and the commands call."""

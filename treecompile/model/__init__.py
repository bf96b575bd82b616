"""The tree as a flat table of nodes, its interpreter, its rules and its file."""

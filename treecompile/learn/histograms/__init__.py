"""Step 2: add up a node's rows by bin."""

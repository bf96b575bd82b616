"""Step 3: choose a node's split from its histograms."""

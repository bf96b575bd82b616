"""ID3: counting, choosing a split, growing and pruning."""

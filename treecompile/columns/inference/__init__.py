"""What the cells of a training table are: numbers, booleans, dates or categories."""

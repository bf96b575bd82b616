"""Whether new rows are like those that a model was trained on."""

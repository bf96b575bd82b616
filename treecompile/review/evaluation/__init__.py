"""How a model does on rows whose true answers are known."""

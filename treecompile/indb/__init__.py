"""Training and scoring inside a database."""

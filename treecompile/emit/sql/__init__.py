"""A model as a SQL query or expression."""

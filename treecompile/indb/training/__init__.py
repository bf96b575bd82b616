"""The backend for a table in a database, which adds up its rows and gives out only sums."""

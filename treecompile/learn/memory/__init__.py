"""The backend for a table in memory."""

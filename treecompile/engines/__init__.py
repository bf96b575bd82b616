"""What each database is: its address, connection, types, spelling and limits."""

"""What each database is: its address, connection, types, spelling and limits.

Each has a module, which `registry.py` lists. A driver is imported only when it is to connect.
"""

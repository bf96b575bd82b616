"""Files, DataFrames and databases as typed columns."""

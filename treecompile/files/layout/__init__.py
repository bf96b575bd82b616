"""Where the table sits in a file of rows: below a title, among empty rows, above a total."""

"""A Model as C, Java or JavaScript."""

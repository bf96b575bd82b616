"""A Model as source code: one lowering, and a template for each target."""

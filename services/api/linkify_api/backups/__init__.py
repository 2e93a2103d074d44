"""A whole install as one file, which either database can read."""

"""What resources and concepts have in common: one table, addresses, text search, deletion."""

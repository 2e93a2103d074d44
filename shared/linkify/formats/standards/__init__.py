"""Standards in and out: CASE, SKOS, and the tables of learning platforms."""

"""Tables of NumPy columns, in memory and on the wire."""

"""Links, and single votes on them."""

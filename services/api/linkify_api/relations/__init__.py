"""Relations: the types of link."""

"""Related-object search and similar resources."""

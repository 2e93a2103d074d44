"""What the graph lacks."""

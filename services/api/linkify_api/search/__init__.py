"""Text search over resources and concepts."""

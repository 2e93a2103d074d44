"""Votes by name, as callers hand them over."""

"""Signed calls that tell a site when a consensus has changed."""

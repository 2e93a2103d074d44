"""Scopes: their status, their tensor, and the consensus that a combiner publishes."""

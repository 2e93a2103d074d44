"""Linkify's combiner: the consensus engine, and the worker that runs it for a server."""

from linkify_combiner.combining import combine

__all__ = ["combine"]

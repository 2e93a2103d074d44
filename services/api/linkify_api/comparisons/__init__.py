"""Comparing two versions of a tagger."""

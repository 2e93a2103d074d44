"""Concepts: the topics of a vocabulary."""

"""Vocabularies: controlled sets of concepts."""

"""Vocabularies and resources in other systems' formats."""

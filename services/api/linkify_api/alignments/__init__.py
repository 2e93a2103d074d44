"""Alignments: the grades or strands of a vocabulary that a collection is meant for."""

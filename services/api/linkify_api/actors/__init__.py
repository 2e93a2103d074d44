"""Actors and their keys."""

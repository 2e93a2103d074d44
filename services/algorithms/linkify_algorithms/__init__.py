"""Taggers and response models. Each is an ordinary client of the public API."""

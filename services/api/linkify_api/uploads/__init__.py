"""Bulk upload of votes and coverage."""

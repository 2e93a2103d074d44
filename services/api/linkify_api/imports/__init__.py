"""Bulk import of concepts, resources and links."""

"""The API service. It alone owns the database."""

"""The schema, connections, and what differs between SQLite and PostgreSQL."""

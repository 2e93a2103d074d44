"""Durable jobs: their records, leases and files, and the imports and exports that the API runs itself."""

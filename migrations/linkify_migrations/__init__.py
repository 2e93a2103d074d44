"""Alembic migrations. `linkify serve`, `linkify api` and `linkify migrate` apply them."""

"""Batches note their scope's version, so that a combiner can rescore what has changed since its last run."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    for name in ("rescored_version", "combined_revision"):
        op.add_column("scopes", sa.Column(name, sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("batches", sa.Column("version", sa.BigInteger()))
    known = sa.text("version IS NOT NULL")
    op.create_index(
        "ix_batches_version", "batches", ["scope_id", "version"], sqlite_where=known, postgresql_where=known
    )

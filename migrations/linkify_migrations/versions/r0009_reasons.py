"""A vote may carry a reason."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "reasons",
        sa.Column("id", Id, nullable=False),
        sa.Column("digest", Name, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_reasons"),
        sa.UniqueConstraint("digest", name="uq_reasons_digest"),
        sqlite_autoincrement=True,
    )
    op.add_column("votes", sa.Column("reason_id", Id))
    where = sa.text("reason_id IS NOT NULL")
    op.create_index("ix_votes_reason", "votes", ["reason_id"], sqlite_where=where, postgresql_where=where)

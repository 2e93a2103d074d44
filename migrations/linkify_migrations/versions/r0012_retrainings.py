"""Tagging runs that are repeated after reviews."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _owner(name: str, kind: Any, target: str, *, nullable: bool = False) -> sa.Column[Any]:
    key = sa.ForeignKey(target, name=f"fk_retrainings_{name}", ondelete="CASCADE")
    return sa.Column(name, kind, key, nullable=nullable)


def upgrade() -> None:
    op.create_table(
        "retrainings",
        sa.Column("id", Id, nullable=False),
        _owner("creator_id", Id, "actors.id"),
        _owner("vocabulary", Name, "vocabularies.name"),
        _owner("collection_id", Id, "collections.id", nullable=True),
        sa.Column("key_id", Id, nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("parameters", sa.JSON(), nullable=False),
        sa.Column("trained_at", sa.Double(), nullable=False),
        sa.Column("job_id", Id),
        sa.PrimaryKeyConstraint("id", name="pk_retrainings"),
        sqlite_autoincrement=True,
    )

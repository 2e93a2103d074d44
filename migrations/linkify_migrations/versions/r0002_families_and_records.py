"""Actors' families and records. Results of the earlier model are combined anew."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    _add_families()
    _add_records()
    _outdate_results()


def _add_families() -> None:
    op.add_column("actors", sa.Column("family", sa.Text()))
    op.execute(
        "UPDATE actors SET family = 'linkify-taggers' "
        "WHERE kind = 'algorithm' AND description LIKE 'Run by Linkify: %' "
        "AND name IN ('lexical', 'linear', 'neighbours', 'lda', 'rules', 'graph', 'embeddings', 'hybrid')"
    )


def _add_records() -> None:
    op.create_table(
        "records",
        sa.Column("scope_id", Id, nullable=False),
        sa.Column("actor_id", Id, nullable=False),
        *(
            sa.Column(name, sa.BigInteger(), nullable=False)
            for name in ("tested", "upheld", "untested", "seen_tested", "seen_upheld")
        ),
        sa.ForeignKeyConstraint(["scope_id"], ["scopes.id"], name="fk_records_scope_id"),
        sa.ForeignKeyConstraint(["actor_id"], ["actors.id"], name="fk_records_actor_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("scope_id", "actor_id", name="pk_records"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_records_actor", "records", ["actor_id"])
    op.create_table(
        "record_totals",
        sa.Column("actor_id", Id, autoincrement=False, nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("tested", "upheld", "checked")),
        sa.ForeignKeyConstraint(
            ["actor_id"], ["actors.id"], name="fk_record_totals_actor_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("actor_id", name="pk_record_totals"),
    )


def _outdate_results() -> None:
    """The weights have another layout now. The consensus is served until a combiner has replaced it."""
    op.execute("DELETE FROM findings WHERE kind = 'weights'")
    op.execute(
        sa.text(
            "UPDATE scopes SET version = version + 1, stale_since = :now WHERE name IS NOT NULL"
        ).bindparams(now=time.time())
    )

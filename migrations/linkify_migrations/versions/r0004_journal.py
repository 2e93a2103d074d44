"""The journal that an undo replays. Each earlier batch gets an entry, since only its changes are known."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.add_column("uploads", sa.Column("undoes", Id))
    op.create_table(
        "journal",
        sa.Column("id", Id, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        *(sa.Column(name, Id) for name in ("scope_id", "actor_id", "staging_id")),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("undone", sa.Boolean(), nullable=False),
        sa.Column("turned", sa.BigInteger()),
        sa.Column("turned_at", sa.Double()),
        sa.Column("data", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id", name="pk_journal"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_journal_position", "journal", ["position"])
    for name, column in (("staging", "staging_id"), ("turned", "turned")):
        where = sa.text(f"{column} IS NOT NULL")
        op.create_index(f"ix_journal_{name}", "journal", [column], sqlite_where=where, postgresql_where=where)
    op.execute(
        sa.text(
            "INSERT INTO journal (kind, position, scope_id, actor_id, staging_id, at, undone, data) "
            "SELECT 'batch', id, scope_id, actor_id, staging_id, at, false, :data FROM batches "
            "WHERE number IS NOT NULL AND actor_id <> 1 ORDER BY id"
        ).bindparams(sa.bindparam("data", b"", sa.LargeBinary))
    )

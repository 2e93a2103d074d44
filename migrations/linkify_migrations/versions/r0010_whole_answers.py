"""Experts' answers for wholes."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "whole_answers",
        *(
            sa.Column(name, Id, nullable=False)
            for name in ("id", "scope_id", "actor_id", "node_id", "span_id")
        ),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("group_key", sa.JSON()),
        *(sa.Column(name, sa.JSON(), nullable=False) for name in ("listed", "excepted", "concepts")),
        sa.PrimaryKeyConstraint("id", name="pk_whole_answers"),
        sa.ForeignKeyConstraint(["scope_id"], ["scopes.id"], name="fk_whole_answers_scope_id"),
        sa.ForeignKeyConstraint(
            ["actor_id"], ["actors.id"], name="fk_whole_answers_actor_id", ondelete="CASCADE"
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_whole_answers_scope", "whole_answers", ["scope_id"])

"""An index that finds a concept's few lessons and `same_as` links among its many exercises."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    where = sa.text("actor_id = 1 AND yes = 1")
    columns: list[str | sa.TextClause] = [
        "target_id",
        "scope_id",
        sa.text("score DESC"),
        "source_id",
        "added",
        "removed",
        "yes",
    ]
    op.create_index("ix_accepted_by_scope", "votes", columns, sqlite_where=where, postgresql_where=where)

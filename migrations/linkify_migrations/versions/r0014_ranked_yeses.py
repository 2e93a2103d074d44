"""An index of each actor's yeses on a node, best first."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    where = sa.text("actor_id != 1 AND yes = 1")
    op.create_index(
        "ix_yeses_in",
        "votes",
        ["target_id", "actor_id", sa.text("coalesce(score, 1000000000) DESC"), "source_id", "scope_id"],
        sqlite_where=where,
        postgresql_where=where,
    )

"""An alignment notes when its grades or strands changed, and an upload which vocabularies it went into."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("alignments", sa.Column("changed_at", sa.Double()))
    op.add_column("uploads", sa.Column("vocabularies", sa.JSON(none_as_null=True)))

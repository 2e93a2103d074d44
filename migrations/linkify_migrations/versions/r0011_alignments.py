"""The vocabularies that a collection is aligned to."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "alignments",
        sa.Column("collection", Name, nullable=False),
        sa.Column("vocabulary", Name, nullable=False),
        sa.Column("limits", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("collection", "vocabulary", name="pk_alignments"),
    )

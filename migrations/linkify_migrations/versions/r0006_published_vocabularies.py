"""A vocabulary may be published to CASE clients that have no key."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column(
        "vocabularies", sa.Column("published", sa.Boolean(), nullable=False, server_default=sa.false())
    )

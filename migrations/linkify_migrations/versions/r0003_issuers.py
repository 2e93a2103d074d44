"""Who issued each key and sign-in link, and whose name each failed sign-in gave."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.add_column("keys", sa.Column("issuer_id", Id))
    op.add_column("invitations", sa.Column("issuer_id", Id))
    op.execute("DELETE FROM attempts")  # Without a name, no new link could lift them.
    op.add_column("attempts", sa.Column("name_digest", sa.Text()))

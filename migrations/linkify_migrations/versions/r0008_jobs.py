"""Jobs and their files; the keys of workers, and those that end with a job's lease."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("keys", sa.Column("for_worker", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("keys", sa.Column("lease", sa.Text()))
    op.create_table(
        "jobs",
        sa.Column("id", Id, nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("kind", "state", "origin")),
        sa.Column("in_api", sa.Boolean(), nullable=False),
        sa.Column("creator_id", Id, nullable=False),
        *(sa.Column(name, Id) for name in ("key_id", "session_id")),
        *(
            sa.Column(name, sa.BigInteger(), nullable=False, server_default="0")
            for name in ("attempts", "turn")
        ),
        sa.Column("lease", sa.Text()),
        sa.Column("held_until", sa.Double(), nullable=False, server_default="0"),
        sa.Column("created_at", sa.Double(), nullable=False),
        *(sa.Column(name, sa.Double()) for name in ("started_at", "ended_at")),
        sa.Column("file", Name),
        sa.Column("progress", sa.Text()),
        *(sa.Column(name, sa.JSON()) for name in ("parameters", "result", "error")),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sa.ForeignKeyConstraint(["creator_id"], ["actors.id"], name="fk_jobs_creator_id", ondelete="CASCADE"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_creator", "jobs", ["creator_id"])
    where = sa.text("ended_at IS NULL")
    op.create_index("ix_jobs_unfinished", "jobs", ["id"], sqlite_where=where, postgresql_where=where)
    op.create_table(
        "job_files",
        sa.Column("name", Name, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name", "position", name="pk_job_files"),
    )

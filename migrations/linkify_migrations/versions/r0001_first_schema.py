"""The first schema, with the built-in relations and the actor `consensus`."""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

RELATIONS = [
    ("about", "is about", "is the subject of", False, "resource", "concept"),
    ("teaches", "teaches", "is taught by", False, "resource", "concept"),
    ("assesses", "assesses", "is assessed by", False, "resource", "concept"),
    ("requires", "requires", "is required by", False, "resource", "concept"),
    ("prerequisite_of", "is a prerequisite of", "builds on", False, "any", "any"),
    ("part_of", "is part of", "contains", False, "any", "any"),
    ("easier_than", "is easier than", "is harder than", False, "any", "any"),
    ("related_to", "is related to", "is related to", True, "any", "any"),
    ("same_as", "is the same as", "is the same as", True, "any", "any"),
]


def upgrade() -> None:
    _create_tables()
    _index_accepted()
    _index_words()
    columns = ["name", "label", "inverse_label", "symmetric", "source", "target", "built_in"]
    rows = [dict(zip(columns, (*row, True), strict=True)) for row in RELATIONS]
    op.bulk_insert(sa.table("relations", *map(sa.column, columns)), rows)
    consensus = {
        "name": "consensus",
        "kind": "algorithm",
        "admin": False,
        "expert": False,
        "muted": False,
        "created_at": time.time(),
    }
    op.bulk_insert(sa.table("actors", *map(sa.column, consensus)), [consensus])


def _index_accepted() -> None:
    for name, near, far in (("out", "source_id", "target_id"), ("in", "target_id", "source_id")):
        op.execute(
            f"CREATE INDEX ix_accepted_{name} ON votes ({near}, score DESC, {far}, scope_id, added, removed, yes)"
            " WHERE actor_id = 1 AND yes = 1"
        )


def _index_words() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE INDEX ix_node_words ON nodes USING gin (array_to_tsvector(string_to_array(words, ' ')))"
        )
        return
    op.execute(
        "CREATE VIRTUAL TABLE node_words USING fts5"
        "(words, content='nodes', content_rowid='id', tokenize='ascii', detail='none', columnsize=0)"
    )
    add = "INSERT INTO node_words(rowid, words) VALUES (new.id, new.words);"
    remove = "INSERT INTO node_words(node_words, rowid, words) VALUES ('delete', old.id, old.words);"
    for event, body in (("INSERT", add), ("DELETE", remove), ("UPDATE OF words", remove + add)):
        op.execute(f"CREATE TRIGGER node_words_{event[:6].lower()} AFTER {event} ON nodes BEGIN {body} END")


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


def _create_tables() -> None:
    op.create_table(
        "actors",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", Name, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("admin", sa.Boolean(), nullable=False),
        sa.Column("expert", sa.Boolean(), nullable=False),
        sa.Column("muted", sa.Boolean(), nullable=False),
        sa.Column("counter", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("forgotten", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("owner_id", Id),
        sa.Column("password", sa.Text()),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("description", sa.Text()),
        sa.ForeignKeyConstraint(["owner_id"], ["actors.id"], name="fk_actors_owner_id", ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id", name="pk_actors"),
        sa.UniqueConstraint("name", name="uq_actors_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "addresses",
        sa.Column("address", Name, nullable=False),
        sa.Column("node_id", Id, nullable=False),
        sa.Column("borrowed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("address", name="pk_addresses"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_addresses_node", "addresses", ["node_id"])
    op.create_table(
        "attempts",
        sa.Column("id", Id, nullable=False),
        sa.Column("subject", Name, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_attempts"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_attempts_subject", "attempts", ["subject"])
    op.create_table(
        "audit",
        sa.Column("id", Id, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("status", sa.Integer()),
        sa.Column("request_id", sa.Text()),
        sa.Column("body", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_audit"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "claims",
        sa.Column("scope_id", Id, nullable=False),
        sa.Column("actor_id", Id, nullable=False),
        sa.Column("resource_id", Id, nullable=False),
        sa.Column("skipped", sa.Boolean(), nullable=False),
        sa.Column("until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("scope_id", "actor_id", "resource_id", name="pk_claims"),
    )
    op.create_table(
        "coverage",
        sa.Column("scope_id", Id, nullable=False),
        sa.Column("source_id", Id, nullable=False),
        sa.Column("actor_id", Id, nullable=False),
        sa.Column("added", Id, nullable=False),
        sa.Column("removed", Id),
        sa.Column("span_id", Id, nullable=False),
        sa.PrimaryKeyConstraint("scope_id", "source_id", "actor_id", "added", name="pk_coverage"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_coverage_added", "coverage", ["added", "source_id"])
    op.create_index(
        "ix_coverage_removed", "coverage", ["removed", "source_id"], **_where("removed IS NOT NULL")
    )
    op.create_table(
        "labels",
        sa.Column("digest", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("node_id", Id, nullable=False),
        sa.PrimaryKeyConstraint("digest", "node_id", name="pk_labels"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_labels_node", "labels", ["node_id"])
    op.create_table(
        "links",
        sa.Column("id", Id, nullable=False),
        sa.Column("scope_id", Id, nullable=False),
        sa.Column("source_id", Id, nullable=False),
        sa.Column("target_id", Id, nullable=False),
        sa.Column("creator_id", Id, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_links"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_links_in", "links", ["target_id", "source_id", "scope_id"])
    op.create_index("ix_links_out", "links", ["source_id", "target_id", "scope_id"], unique=True)
    op.create_table(
        "nodes",
        sa.Column("id", Id, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("url", Name, nullable=False),
        sa.Column("key", Name),
        sa.Column("vocabulary", Name),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("minutes", sa.Double()),
        sa.Column("uri", Name),
        sa.Column("identifier", Name),
        sa.Column("work", Name),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("merged_into", Id),
        sa.Column("creator_id", Id),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("aliases", sa.Text()),
        sa.Column("codes", sa.Text()),
        sa.Column("grades", sa.Text()),
        sa.Column("details", sa.Text()),
        sa.Column("name_words", sa.Text(), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.Column("text", sa.Text()),
        sa.Column("markup", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_nodes"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_nodes_gone", "nodes", ["id"], **_where("status IN ('deleted', 'merged')"))
    op.create_index("ix_nodes_identifier", "nodes", ["identifier"], **_where("identifier IS NOT NULL"))
    op.create_index("ix_nodes_merged_into", "nodes", ["merged_into"], **_where("merged_into IS NOT NULL"))
    op.create_index(
        "ix_nodes_order",
        "nodes",
        ["vocabulary", "status", "position", "id"],
        **_where("vocabulary IS NOT NULL"),
    )
    op.create_index("ix_nodes_proposed", "nodes", ["id"], **_where("status = 'proposed'"))
    op.create_index("ix_nodes_staged", "nodes", ["id"], **_where("status = 'staged'"))
    op.create_index("ix_nodes_uri", "nodes", ["uri"], **_where("uri IS NOT NULL"))
    op.create_index(
        "ix_nodes_vocabulary", "nodes", ["vocabulary", "status", "id"], **_where("vocabulary IS NOT NULL")
    )
    op.create_index("ix_nodes_work", "nodes", ["work"], **_where("work IS NOT NULL"))
    op.create_table(
        "relations",
        sa.Column("name", Name, nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("inverse_label", sa.Text(), nullable=False),
        sa.Column("symmetric", sa.Boolean(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("built_in", sa.Boolean(), nullable=False),
        sa.Column("description", sa.Text()),
        sa.PrimaryKeyConstraint("name", name="pk_relations"),
    )
    op.create_table(
        "scopes",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", Name),
        sa.Column("relation", Name, nullable=False),
        sa.Column("vocabulary", Name),
        sa.Column("version", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("combined_version", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("assessed_version", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("revision", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("attempt", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("failures", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("lease", sa.Text()),
        sa.Column("stale_since", sa.Double()),
        sa.Column("cause", sa.Text()),
        sa.Column("held_until", sa.Double(), server_default="0", nullable=False),
        sa.Column("settings", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("last_run", sa.JSON(none_as_null=True)),
        sa.Column("last_error", sa.JSON(none_as_null=True)),
        sa.Column("summary", sa.JSON(none_as_null=True)),
        sa.PrimaryKeyConstraint("id", name="pk_scopes"),
        sa.UniqueConstraint("name", name="uq_scopes_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "spans",
        sa.Column("id", Id, nullable=False),
        sa.Column("digest", Name, nullable=False),
        sa.Column("concepts", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_spans"),
        sa.UniqueConstraint("digest", name="uq_spans_digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "stagings",
        sa.Column("id", Id, nullable=False),
        sa.Column("alive_at", sa.Double(), nullable=False),
        sa.Column("aborted", sa.Boolean(), nullable=False),
        sa.Column("holds_catalog", sa.Boolean()),
        sa.Column("made", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_stagings"),
        sa.UniqueConstraint("holds_catalog", name="uq_stagings_holds_catalog"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "votes",
        sa.Column("scope_id", Id, nullable=False),
        sa.Column("source_id", Id, nullable=False),
        sa.Column("target_id", Id, nullable=False),
        sa.Column("actor_id", Id, nullable=False),
        sa.Column("added", Id, nullable=False),
        sa.Column("removed", Id),
        sa.Column("yes", sa.SmallInteger(), nullable=False),
        sa.Column("score", sa.Integer()),
        sa.Column("derived", sa.SmallInteger(), nullable=False),
        sa.PrimaryKeyConstraint("scope_id", "source_id", "target_id", "actor_id", "added", name="pk_votes"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_votes_added", "votes", ["added", "source_id", "target_id"])
    op.create_index("ix_votes_derived", "votes", ["scope_id", "source_id"], **_where("derived = 1"))
    op.create_index(
        "ix_votes_removed", "votes", ["removed", "source_id", "target_id"], **_where("removed IS NOT NULL")
    )
    op.create_table(
        "webhooks",
        sa.Column("id", Id, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("scope", Name),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("last_error", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_webhooks"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "batches",
        sa.Column("id", Id, nullable=False),
        sa.Column("actor_id", Id, nullable=False),
        sa.Column("scope_id", Id, nullable=False),
        sa.Column("number", sa.BigInteger()),
        sa.Column("staging_id", Id),
        sa.Column("work", Name),
        sa.Column("at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["actor_id"], ["actors.id"], name="fk_batches_actor_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["scope_id"], ["scopes.id"], name="fk_batches_scope_id"),
        sa.PrimaryKeyConstraint("id", name="pk_batches"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_batches_history", "batches", ["actor_id", "number"], unique=True)
    op.create_index(
        "ix_batches_open", "batches", ["scope_id", "actor_id"], unique=True, **_where("number IS NULL")
    )
    op.create_index("ix_batches_staging", "batches", ["staging_id"])
    op.create_index("ix_batches_unnumbered", "batches", ["number"], **_where("number IS NULL"))
    op.create_table(
        "deliveries",
        sa.Column("webhook_id", Id, nullable=False),
        sa.Column("scope_id", Id, nullable=False),
        sa.Column("revision", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("failures", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("not_before", sa.Double(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(
            ["webhook_id"], ["webhooks.id"], name="fk_deliveries_webhook_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("webhook_id", "scope_id", name="pk_deliveries"),
    )
    op.create_table(
        "findings",
        sa.Column("scope_id", Id, autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["scope_id"], ["scopes.id"], name="fk_findings_scope_id"),
        sa.PrimaryKeyConstraint("scope_id", "kind", name="pk_findings"),
    )
    op.create_table(
        "invitations",
        sa.Column("digest", Name, nullable=False),
        sa.Column("actor_id", Id, nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["actor_id"], ["actors.id"], name="fk_invitations_actor_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", name="pk_invitations"),
    )
    op.create_table(
        "keys",
        sa.Column("id", Id, nullable=False),
        sa.Column("actor_id", Id, nullable=False),
        sa.Column("digest", Name, nullable=False),
        sa.Column("hint", sa.Text(), nullable=False),
        sa.Column("label", sa.Text()),
        sa.Column("read_only", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("revoked_at", sa.Double()),
        sa.ForeignKeyConstraint(["actor_id"], ["actors.id"], name="fk_keys_actor_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_keys"),
        sa.UniqueConstraint("digest", name="uq_keys_digest"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_keys_actor", "keys", ["actor_id"])
    op.create_table(
        "runs",
        sa.Column("id", Id, nullable=False),
        sa.Column("scope_id", Id, nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("method", sa.Text()),
        sa.Column("changed", sa.BigInteger()),
        sa.Column("error", sa.Text()),
        sa.ForeignKeyConstraint(["scope_id"], ["scopes.id"], name="fk_runs_scope_id"),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_runs_scope", "runs", ["scope_id", "id"])
    op.create_table(
        "sessions",
        sa.Column("id", Id, nullable=False),
        sa.Column("digest", Name, nullable=False),
        sa.Column("actor_id", Id, nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["actor_id"], ["actors.id"], name="fk_sessions_actor_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_sessions"),
        sa.UniqueConstraint("digest", name="uq_sessions_digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "uploads",
        sa.Column("id", Id, autoincrement=False, nullable=False),
        sa.Column("creator_id", Id, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("filename", sa.Text()),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["creator_id"], ["actors.id"], name="fk_uploads_creator_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_uploads"),
    )
    op.create_table(
        "vocabularies",
        sa.Column("name", Name, nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("one_of", sa.Boolean(), nullable=False),
        sa.Column("relation", Name, nullable=False),
        sa.Column("identifier", Name, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("description", sa.Text()),
        sa.Column("details", sa.JSON(none_as_null=True)),
        sa.ForeignKeyConstraint(["relation"], ["relations.name"], name="fk_vocabularies_relation"),
        sa.PrimaryKeyConstraint("name", name="pk_vocabularies"),
    )

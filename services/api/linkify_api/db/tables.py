"""The schema. Times are seconds since the epoch.

`links`, `votes` and `coverage` have no foreign keys, which would halve the speed of an upload. They need
none: a node that has been visible is never removed, only marked as deleted.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    false,
    text,
)

CONSENSUS_ID = 1
"""The first migration makes this actor. Partial indexes name it, so queries must give it as a literal."""

SCORE_UNIT = 10**9
"""Scores are stored in billionths: integers compare exactly, in a cursor and in an upload's diff."""

RECORD_UNIT = 1000
"""Records are stored in thousandths of a yes, so that their totals are exact in any order."""

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
    }
)

# SQLite counts up only in a column that is declared INTEGER.
Id = BigInteger().with_variant(Integer, "sqlite")
# Byte order on both databases, so that pages and ties come out the same.
Name = Text().with_variant(Text(collation="C"), "postgresql")
Json = JSON(none_as_null=True)


def _numbered(name: str, *columns: Any) -> Table:
    """A table whose ids are never reused."""
    return Table(name, metadata, Column("id", Id, primary_key=True), *columns, sqlite_autoincrement=True)


def _partial(name: str, *columns: Any, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))


def _count(name: str) -> Column[int]:
    return Column(name, BigInteger, nullable=False, server_default="0")


actors = _numbered(
    "actors",
    Column("name", Name, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("admin", Boolean, nullable=False),
    Column("expert", Boolean, nullable=False),
    Column("muted", Boolean, nullable=False),
    # The number of its last batch. It is raised under the row's lock, so numbers commit in order, which
    # those of a PostgreSQL sequence do not.
    _count("counter"),
    # Retractions up to this batch number have been purged.
    _count("forgotten"),
    Column("owner_id", ForeignKey("actors.id", ondelete="SET NULL")),
    Column("password", Text),  # An Argon2 hash.
    Column("created_at", Double, nullable=False),
    Column("description", Text),
    Column("family", Text),
)

keys = _numbered(
    "keys",
    Column("actor_id", ForeignKey("actors.id", ondelete="CASCADE"), nullable=False),
    Column("digest", Name, nullable=False, unique=True),
    Column("hint", Text, nullable=False),
    Column("label", Text),
    Column("read_only", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
    Column("issuer_id", Id),  # The other actor whose removal revokes it.
    # A key of the actor `consensus` that leases jobs, and can do nothing else.
    Column("for_worker", Boolean, nullable=False, server_default=false()),
    Column("lease", Text),  # The job's lease with which it ends.
    Index("ix_keys_actor", "actor_id"),
)

invitations = Table(
    "invitations",
    metadata,
    Column("digest", Name, primary_key=True),
    Column("actor_id", ForeignKey("actors.id", ondelete="CASCADE"), nullable=False),
    Column("expires_at", Double, nullable=False),
    Column("issuer_id", Id),
)

sessions = _numbered(
    "sessions",
    Column("digest", Name, nullable=False, unique=True),
    Column("actor_id", ForeignKey("actors.id", ondelete="CASCADE"), nullable=False),
    Column("agent", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double, nullable=False),
)

# Recent attempts to sign in that have not succeeded, by a hash of the name, the address, or both.
attempts = _numbered(
    "attempts",
    Column("subject", Name, nullable=False),
    Column("at", Double, nullable=False),
    Column("name_digest", Text),
    Index("ix_attempts_subject", "subject"),
)

relations = Table(
    "relations",
    metadata,
    Column("name", Name, primary_key=True),
    Column("label", Text, nullable=False),
    Column("inverse_label", Text, nullable=False),
    Column("symmetric", Boolean, nullable=False),
    Column("source", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("built_in", Boolean, nullable=False),
    Column("description", Text),
)

vocabularies = Table(
    "vocabularies",
    metadata,
    Column("name", Name, primary_key=True),
    Column("title", Text, nullable=False),
    Column("one_of", Boolean, nullable=False),
    Column("relation", ForeignKey("relations.name"), nullable=False),
    Column("identifier", Name, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("description", Text),
    Column("details", Json),
    Column("edited", Json),  # The fields that people have edited; see nodes/edits.py.
    Column("published", Boolean, nullable=False, server_default=text("false")),
)

nodes = _numbered(
    "nodes",
    Column("kind", Text, nullable=False),
    # proposed, live, retired or merged; and two that no caller sees: staged (by an upload) and deleted.
    Column("status", Text, nullable=False),
    # A resource's normalised URL, or a concept's path, which holds no host.
    Column("url", Name, nullable=False),
    Column("key", Name),
    Column("vocabulary", Name),
    Column("title", Text, nullable=False),
    Column("minutes", Double),
    Column("uri", Name),
    Column("identifier", Name),  # A concept's UUID, by which CASE knows it.
    # The book or standard that it came with, and its place there.
    Column("work", Name),
    Column("position", BigInteger, nullable=False),
    Column("merged_into", Id),
    Column("creator_id", Id),
    Column("created_at", Double, nullable=False),
    # Long columns come last: SQLite then need not walk past them.
    *(Column(name, Text) for name in ("aliases", "codes", "grades", "details")),  # JSON
    Column("name_words", Text, nullable=False),
    Column("words", Text, nullable=False),
    Column("text", Text),
    Column("markup", Text),
    Column("edited", Text),  # JSON: the fields that people have edited; see nodes/edits.py.
    Column("successor", Id),  # The concept that stands in this retired one's place in a new edition.
    *(
        _partial(f"ix_nodes_{name}", name, where=f"{name} IS NOT NULL")
        for name in ("uri", "identifier", "work", "merged_into")
    ),
    _partial("ix_nodes_vocabulary", "vocabulary", "status", "id", where="vocabulary IS NOT NULL"),
    _partial("ix_nodes_order", "vocabulary", "status", "position", "id", where="vocabulary IS NOT NULL"),
    _partial("ix_nodes_proposed", "id", where="status = 'proposed'"),
    _partial("ix_nodes_gone", "id", where="status IN ('deleted', 'merged')"),
    _partial("ix_nodes_staged", "id", where="status = 'staged'"),
)

# Whatever finds a node: its URL or path, its key, and the former ones.
addresses = Table(
    "addresses",
    metadata,
    Column("address", Name, primary_key=True),
    Column("node_id", Id, nullable=False),
    # It was a twin's, or a merged node's. An import that names it changes nothing of the node.
    Column("borrowed", Boolean, nullable=False),
    Index("ix_addresses_node", "node_id"),
    sqlite_with_rowid=False,
)

# Hashes of concepts' labels, aliases and keys, without their case, spacing and Unicode form.
labels = Table(
    "labels",
    metadata,
    Column("digest", BigInteger, primary_key=True, autoincrement=False),
    Column("node_id", Id, primary_key=True),
    Index("ix_labels_node", "node_id"),
    sqlite_with_rowid=False,
)

collections = _numbered(
    "collections",
    Column("name", Name, nullable=False, unique=True),
    Column("creator_id", ForeignKey("actors.id", ondelete="SET NULL")),
    Column("created_at", Double, nullable=False),
)

# The resources of each collection, retired ones included. Positions may have gaps.
members = Table(
    "members",
    metadata,
    Column("collection_id", ForeignKey("collections.id", ondelete="CASCADE"), primary_key=True),
    Column("node_id", Id, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Index("ix_members_node", "node_id"),
    Index("ix_members_order", "collection_id", "position"),
    sqlite_with_rowid=False,
)

# What each import listed for each collection; see collections/membership.py.
collection_imports = _numbered(
    "collection_imports",
    Column("collection", Name, nullable=False),  # By name, since an undo may remove the collection's row.
    Column("imported_as", Name, nullable=False),  # The name that the import had for it, before any rename.
    Column("work", Name),
    Column("uploads", Json, nullable=False),  # The import and its repeats: whether each is undone, by its id.
    Column("creator_id", ForeignKey("actors.id", ondelete="SET NULL")),
    Column("undone", Boolean, nullable=False),  # Whether all of those are.
    Column("resources", LargeBinary, nullable=False),
    Index("ix_collection_imports_collection", "collection"),
)

# Both are held by name, since an undo may remove either row; see alignments/service.py.
alignments = Table(
    "alignments",
    metadata,
    Column("collection", Name, primary_key=True),
    Column("vocabulary", Name, primary_key=True),
    Column("limits", Json, nullable=False),  # Grades or strands, as `--within` takes them.
    Column("changed_at", Double),  # Of the limits. Null if there have never been any.
)

scopes = _numbered(
    "scopes",
    # Null once its vocabulary or relation is deleted. The row stays for the history of its votes.
    Column("name", Name, unique=True),
    Column("relation", Name, nullable=False),
    Column("vocabulary", Name),
    _count("version"),
    _count("combined_version"),
    _count("assessed_version"),
    # Counts the changes of the published consensus; a delta names it as its base.
    _count("revision"),
    _count("rescored_version"),
    _count("combined_revision"),  # The revision that the last full run published.
    # Counts leases taken and given back; job ids carry it.
    _count("attempt"),
    _count("failures"),
    Column("lease", Text),
    Column("stale_since", Double),
    Column("cause", Text),  # The id of the request that last raised the version.
    # Until when the lease lasts or, with no lease, a failing scope rests.
    Column("held_until", Double, nullable=False, server_default="0"),
    Column("settings", Json, nullable=False),
    Column("last_run", Json),
    Column("last_error", Json),
    Column("summary", Json),
)

runs = _numbered(
    "runs",
    Column("scope_id", ForeignKey("scopes.id"), nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("at", Double, nullable=False),
    Column("method", Text),
    Column("changed", BigInteger),
    Column("error", Text),
    Index("ix_runs_scope", "scope_id", "id"),
)

# Which resource of the queue a reviewer has before them, and which they have skipped.
claims = Table(
    "claims",
    metadata,
    *(Column(name, Id, primary_key=True) for name in ("scope_id", "actor_id", "resource_id")),
    Column("skipped", Boolean, nullable=False),
    Column("until", Double, nullable=False),
)

# What the last run found out beside the consensus: `skills`, `weights` and `assessment`.
findings = Table(
    "findings",
    metadata,
    Column("scope_id", ForeignKey("scopes.id"), primary_key=True, autoincrement=False),
    Column("kind", Text, primary_key=True),
    Column("stamp", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

# Each actor's record in each scope, from the last result.
records = Table(
    "records",
    metadata,
    Column("scope_id", ForeignKey("scopes.id"), primary_key=True),
    Column("actor_id", ForeignKey("actors.id", ondelete="CASCADE"), primary_key=True),
    *(Column(name, BigInteger, nullable=False) for name in ("tested", "upheld")),
    # 1 if it has votes here beyond its tested yeses, and so may have a lone yes.
    Column("untested", BigInteger, nullable=False),
    # Its record in the other scopes, as that result's tensor gave it.
    *(Column(name, BigInteger, nullable=False) for name in ("seen_tested", "seen_upheld")),
    Index("ix_records_actor", "actor_id"),
    sqlite_with_rowid=False,
)

# The sums of `records`, so that a tensor takes as long to build however many scopes there are.
record_totals = Table(
    "record_totals",
    metadata,
    Column("actor_id", ForeignKey("actors.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    *(Column(name, BigInteger, nullable=False) for name in ("tested", "upheld")),
    # The probability of its lone yes, in billionths, when its scopes were last compared with it.
    Column("checked", BigInteger, nullable=False),
)

links = _numbered(
    "links",
    Column("scope_id", Id, nullable=False),
    Column("source_id", Id, nullable=False),
    Column("target_id", Id, nullable=False),
    Column("creator_id", Id, nullable=False),
    Index("ix_links_out", "source_id", "target_id", "scope_id", unique=True),
    Index("ix_links_in", "target_id", "source_id", "scope_id"),
)

# Uploads in progress.
stagings = _numbered(
    "stagings",
    Column("alive_at", Double, nullable=False),
    Column("aborted", Boolean, nullable=False),
    # True for the one staging that may add nodes, else null.
    Column("holds_catalog", Boolean, unique=True),
    # The actors, vocabularies and scopes that it made, to take away again if it fails.
    Column("made", Json, nullable=False),
)

batches = _numbered(
    "batches",
    Column("actor_id", ForeignKey("actors.id", ondelete="CASCADE"), nullable=False),
    Column("scope_id", ForeignKey("scopes.id"), nullable=False),
    Column("number", BigInteger),
    Column("staging_id", Id),
    Column("work", Name),  # The book or standard whose import it is.
    Column("at", Double, nullable=False),
    # The scope's version that it made or, for the consensus, that it rescored. Null if it did neither.
    Column("version", BigInteger),
    _partial("ix_batches_version", "scope_id", "version", where="version IS NOT NULL"),
    Index("ix_batches_staging", "staging_id"),
    Index("ix_batches_history", "actor_id", "number", unique=True),
    _partial("ix_batches_open", "scope_id", "actor_id", where="number IS NULL", unique=True),
    # Every read asks which batches are open. Without this SQLite would look through them all.
    _partial("ix_batches_unnumbered", "number", where="number IS NULL"),
)

_ACCEPTED = f"actor_id = {CONSENSUS_ID} AND yes = 1"

# The consensus is stored here too, as the votes of its actor: `yes` is acceptance, `score` the probability.
votes = Table(
    "votes",
    metadata,
    *(Column(name, Id, primary_key=True) for name in ("scope_id", "source_id", "target_id", "actor_id")),
    Column("added", Id, primary_key=True),
    Column("removed", Id),
    Column("yes", SmallInteger, nullable=False),
    Column("score", Integer),
    # 1 if it was worked out from the consensus, and so stays out of the tensor.
    Column("derived", SmallInteger, nullable=False),
    Column("reason_id", Id),
    _partial("ix_votes_reason", "reason_id", where="reason_id IS NOT NULL"),
    _partial("ix_votes_derived", "scope_id", "source_id", where="derived = 1"),
    Index("ix_votes_added", "added", "source_id", "target_id"),
    _partial("ix_votes_removed", "removed", "source_id", "target_id", where="removed IS NOT NULL"),
    # Related search reads these two in order and touches no row of the table.
    *(
        _partial(name, near, text("score DESC"), far, "scope_id", "added", "removed", "yes", where=_ACCEPTED)
        for name, near, far in (
            ("ix_accepted_out", "source_id", "target_id"),
            ("ix_accepted_in", "target_id", "source_id"),
        )
    ),
    # A concept's few lessons and `same_as` links, among its many exercises.
    _partial(
        "ix_accepted_by_scope",
        *("target_id", "scope_id", text("score DESC"), "source_id", "added", "removed", "yes"),
        where=_ACCEPTED,
    ),
    # Related search with `trust` reads an actor's yeses on a concept in order.
    _partial(
        "ix_yeses_in",
        *("target_id", "actor_id", text(f"coalesce(score, {SCORE_UNIT}) DESC"), "source_id", "scope_id"),
        where=f"actor_id != {CONSENSUS_ID} AND yes = 1",
    ),
    sqlite_with_rowid=False,
)

coverage = Table(
    "coverage",
    metadata,
    *(Column(name, Id, primary_key=True) for name in ("scope_id", "source_id", "actor_id", "added")),
    Column("removed", Id),
    Column("span_id", Id, nullable=False),
    Index("ix_coverage_added", "added", "source_id"),
    _partial("ix_coverage_removed", "removed", "source_id", where="removed IS NOT NULL"),
    sqlite_with_rowid=False,
)

# The texts of votes' reasons, each stored once. `at` is when a write last used it.
reasons = _numbered(
    "reasons",
    Column("digest", Name, nullable=False, unique=True),
    Column("text", Text, nullable=False),
    Column("at", Double, nullable=False),
)

# Experts' answers for wholes, which their parts inherit; see inheritance/. Nodes are named by the ids that they had.
whole_answers = _numbered(
    "whole_answers",
    Column("scope_id", ForeignKey("scopes.id"), nullable=False),
    Column("actor_id", ForeignKey("actors.id", ondelete="CASCADE"), nullable=False),
    Column("node_id", Id, nullable=False),  # The whole, or one part of a group or a list.
    Column("span_id", Id, nullable=False),
    Column("kind", Text, nullable=False),  # node, group or list
    Column("at", Double, nullable=False),
    Column("group_key", Json),
    *(Column(name, Json, nullable=False) for name in ("listed", "excepted", "concepts")),
    Index("ix_whole_answers_scope", "scope_id"),
)

# The sets of concepts that coverage spans, each stored once.
spans = _numbered(
    "spans",
    Column("digest", Name, nullable=False, unique=True),
    Column("concepts", LargeBinary, nullable=False),
)

# Under the id that their staging had, which their batches keep.
uploads = Table(
    "uploads",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("creator_id", ForeignKey("actors.id", ondelete="CASCADE"), nullable=False),
    Column("at", Double, nullable=False),
    Column("filename", Text),
    Column("summary", Text, nullable=False),
    Column("undoes", Id),  # The upload that it is the undo of.
    Column("vocabularies", Json),  # Those that an import put concepts into.
)

# What each write said, for as long as it can be undone (`ledger/journal.py`).
journal = _numbered(
    "journal",
    Column("kind", Text, nullable=False),
    Column("position", BigInteger, nullable=False),
    # The actor is null if there are several.
    *(Column(name, Id) for name in ("scope_id", "actor_id", "staging_id")),
    Column("at", Double, nullable=False),
    Column("undone", Boolean, nullable=False),
    # The position and the time at which it was last undone or redone.
    Column("turned", BigInteger),
    Column("turned_at", Double),
    Column("data", LargeBinary),
    Index("ix_journal_position", "position"),
    _partial("ix_journal_staging", "staging_id", where="staging_id IS NOT NULL"),
    _partial("ix_journal_turned", "turned", where="turned IS NOT NULL"),
)

jobs = _numbered(
    "jobs",
    # The origin is the server's public address, as the creator saw it.
    *(Column(name, Text, nullable=False) for name in ("kind", "state", "origin")),
    Column("in_api", Boolean, nullable=False),  # Otherwise a worker runs it.
    Column("creator_id", ForeignKey("actors.id", ondelete="CASCADE"), nullable=False),
    *(Column(name, Id) for name in ("key_id", "session_id")),  # What it was started with.
    _count("attempts"),
    _count("turn"),  # Counts its changes of state, so that each wait has an id of its own in the queue.
    Column("lease", Text),
    Column(
        "held_until", Double, nullable=False, server_default="0"
    ),  # By a lease, or a pause after a failure.
    Column("created_at", Double, nullable=False),
    *(Column(name, Double) for name in ("started_at", "ended_at")),
    Column("file", Name),  # In `job_files`: an import's input, or an export's output.
    Column("progress", Text),
    *(Column(name, Json) for name in ("parameters", "result", "error")),
    Index("ix_jobs_creator", "creator_id"),
    _partial("ix_jobs_unfinished", "id", where="ended_at IS NULL"),
)

# Tagging runs that are repeated after reviews; see jobs/retraining.py.
retrainings = _numbered(
    "retrainings",
    Column("creator_id", ForeignKey("actors.id", ondelete="CASCADE"), nullable=False),
    Column("vocabulary", ForeignKey("vocabularies.name", ondelete="CASCADE"), nullable=False),
    Column("collection_id", ForeignKey("collections.id", ondelete="CASCADE")),
    Column("key_id", Id, nullable=False),
    Column("origin", Text, nullable=False),
    Column("parameters", Json, nullable=False),
    Column("trained_at", Double, nullable=False),
    Column("job_id", Id),  # The latest repeat.
)

job_files = Table(
    "job_files",
    metadata,
    Column("name", Name, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("at", Double, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

audit = _numbered(
    "audit",
    Column("at", Double, nullable=False),
    *(Column(name, Text, nullable=False) for name in ("actor", "action", "path")),
    Column("status", Integer),
    Column("request_id", Text),
    Column("body", Text),
)

# Writes that came with an `Idempotency-Key`. The reply is encrypted, and null until the write has ended.
replies = Table(
    "replies",
    metadata,
    Column("id", Name, primary_key=True),
    Column("at", Double, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("reply", LargeBinary),
)

webhooks = _numbered(
    "webhooks",
    Column("url", Text, nullable=False),
    Column("scope", Name),
    Column("secret", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("last_error", Text),
)

# The last revision of each scope that each webhook was told of.
deliveries = Table(
    "deliveries",
    metadata,
    Column("webhook_id", ForeignKey("webhooks.id", ondelete="CASCADE"), primary_key=True),
    Column("scope_id", Id, primary_key=True),
    _count("revision"),
    _count("failures"),
    Column("not_before", Double, nullable=False, server_default="0"),
)

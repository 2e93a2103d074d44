"""Resources whose reviews name a concept that a new edition has replaced."""

import sqlalchemy as sa

from linkify_api.db.database import Query
from linkify_api.db.tables import batches, coverage, nodes, scopes, votes
from linkify_api.ledger.tables import counts_now


def resources(conn: sa.Connection, scope_id: int, experts: Query, answered_by: int = 0) -> dict[int, int]:
    """Each with the new concept. A resource is done once an expert, or the actor `answered_by`, has judged
    it since."""
    successor = nodes.alias()
    replaced = sa.select(nodes.c.id, successor.c.id, successor.c.created_at).where(
        nodes.c.vocabulary == sa.select(scopes.c.vocabulary).where(scopes.c.id == scope_id).scalar_subquery(),
        nodes.c.status == "retired",
        successor.c.id == nodes.c.successor,
        successor.c.status == "live",
    )
    if conn.execute(replaced.limit(1)).first() is None:
        return {}
    # An edition's own links are no reviews: the new edition says where they go.
    editions = sa.select(batches.c.id).where(batches.c.work.is_not(None)).correlate(None)
    later = votes.alias()
    voted = sa.exists().where(
        later.c.scope_id == scope_id,
        later.c.source_id == votes.c.source_id,
        later.c.target_id == successor.c.id,
        later.c.actor_id.in_(experts) | (later.c.actor_id == answered_by),
        later.c.added.not_in(editions),
        counts_now(later),
    )
    reviewed = sa.exists().where(
        coverage.c.scope_id == scope_id,
        coverage.c.source_id == votes.c.source_id,
        coverage.c.actor_id.in_(experts) | (coverage.c.actor_id == answered_by),
        counts_now(coverage),
        batches.c.id == coverage.c.added,
        batches.c.at > successor.c.created_at,
    )
    query = replaced.with_only_columns(votes.c.source_id, successor.c.id).where(
        votes.c.scope_id == scope_id,
        votes.c.target_id == nodes.c.id,
        votes.c.yes == 1,
        votes.c.actor_id.in_(experts),
        votes.c.added.not_in(editions),
        counts_now(votes),
        ~voted,
        ~reviewed,
    )
    return dict(conn.execute(query.order_by(successor.c.id, votes.c.source_id)).all())

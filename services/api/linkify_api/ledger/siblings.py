"""Reviews as they bear on sibling scopes: those of the same vocabulary under other relations."""

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, distinct
from linkify_api.db.bulk import among, read_columns
from linkify_api.db.tables import CONSENSUS_ID, actors, batches, coverage, scopes, votes
from linkify_api.ledger.tables import counts_now

REVIEWERS = sa.select(actors.c.id).where(actors.c.expert, ~actors.c.muted).correlate(None)


def of(conn: sa.Connection, scope_id: int) -> list[int]:
    vocabulary = sa.select(scopes.c.vocabulary).where(scopes.c.id == scope_id).correlate(None)
    query = sa.select(scopes.c.id).where(scopes.c.vocabulary == vocabulary.scalar_subquery())
    return list(conn.execute(query.where(scopes.c.id != scope_id)).scalars())


def reviewed(conn: sa.Connection, scope_id: int, *conditions: sa.ColumnElement[bool]) -> Ints:
    """The ids of the resources that an unmuted expert has reviewed in a sibling of this scope."""
    if not (siblings := of(conn, scope_id)):
        return np.empty(0, np.int64)
    # By batch, so that the algorithms' coverage, which is far larger, is not read.
    theirs = sa.select(batches.c.id).where(
        batches.c.actor_id.in_(REVIEWERS), among(conn, batches.c.scope_id, siblings)
    )
    query = sa.select(coverage.c.source_id).where(coverage.c.added.in_(theirs), counts_now(coverage))
    return distinct(read_columns(conn, query.where(*conditions))[0])


def affected(conn: sa.Connection, scope_id: int, which: sa.ColumnElement[bool]) -> list[int]:
    """The siblings with a vote on a resource whose coverage the chosen batches of this scope added or removed."""
    chosen = sa.select(batches.c.id).where(which, batches.c.scope_id == scope_id).correlate(None)
    resources = sa.union_all(
        *(
            sa.select(coverage.c.source_id).where(batch.is_not(None), batch.in_(chosen))
            for batch in (coverage.c.added, coverage.c.removed)
        )
    )
    voted = sa.select(votes.c.scope_id).where(
        votes.c.source_id.in_(resources),
        votes.c.actor_id != CONSENSUS_ID,
        votes.c.derived == 0,
        counts_now(votes),
    )
    return [
        sibling
        for sibling in of(conn, scope_id)
        if conn.execute(voted.where(votes.c.scope_id == sibling).limit(1)).first()
    ]

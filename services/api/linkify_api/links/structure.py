"""The links that give a vocabulary or a book its shape."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Literal, NamedTuple

import sqlalchemy as sa

from linkify import limits
from linkify.errors import LimitError
from linkify_api.db.bulk import among
from linkify_api.db.database import Query
from linkify_api.db.tables import CONSENSUS_ID, SCORE_UNIT, actors, links, nodes, scopes, votes
from linkify_api.ledger.heirs import CURATORS
from linkify_api.ledger.tables import counts_now, on_link

MOST_REACHED = 5_000
PART_OF = sa.select(scopes.c.id).where(scopes.c.name == "part_of").scalar_subquery()
"""The id of the scope that holds the hierarchy."""
_MUTED = sa.select(actors.c.id).where(actors.c.muted)


class Edge(NamedTuple):
    source: int
    relation: str
    target: int
    score: float


@cache
def belief(*, judged: bool = False) -> sa.ColumnElement[int]:
    """A link's score if the consensus accepts it, else 0.

    Unless `judged`, a link that is not yet combined also counts if it has a yes: from an expert or an admin, or from
    anyone where experts and admins have given its source no link in that scope.
    """
    on_it = sa.select().where(on_link(votes), counts_now(votes)).correlate(links)
    verdict = (
        on_it.add_columns(votes.c.yes * votes.c.score)
        .where(votes.c.actor_id == CONSENSUS_ID)
        .scalar_subquery()
    )
    proposed = on_it.add_columns(sa.func.max(votes.c.yes) * sa.literal(SCORE_UNIT, sa.BigInteger)).where(
        votes.c.derived == 0,
        (votes.c.actor_id + 0).not_in(_MUTED),
        (votes.c.actor_id + 0).in_(CURATORS) | (_unplaced("source_id") & _unplaced("target_id")),
    )
    return verdict if judged else sa.func.coalesce(verdict, proposed.scalar_subquery())


def _unplaced(end: str) -> sa.ColumnElement[bool]:
    """Whether no expert or admin has voted for any link in this link's scope that has its source at `end`."""
    other, vote = links.alias(), votes.alias()
    query = sa.select(1).join_from(other, vote, on_link(vote, other)).correlate(links)
    query = query.where(other.c[end] == links.c.source_id, other.c.scope_id + 0 == links.c.scope_id)
    query = query.where(vote.c.yes == 1, (vote.c.actor_id + 0).in_(CURATORS), counts_now(vote))
    return query.limit(1).scalar_subquery().is_(None)


def standing(
    conn: sa.Connection,
    relations: Sequence[str],
    side: Literal["source", "target"],
    ids: Collection[int] | Query,
    *,
    judged: bool = False,
) -> list[Edge]:
    """The links of these nodes to live ones that the consensus accepts or, unless `judged`, has yet to judge:
    a hierarchy is there as soon as it is imported."""
    near, far = (
        (links.c.source_id, links.c.target_id) if side == "source" else (links.c.target_id, links.c.source_id)
    )
    query = (
        sa.select(
            links.c.source_id,
            scopes.c.relation,
            links.c.target_id,
            belief(judged=judged),
        )
        .join_from(links, scopes, scopes.c.id == links.c.scope_id)
        .join(nodes, nodes.c.id == far)
        .where(
            near.in_(ids) if isinstance(ids, sa.Select) else among(conn, near, sorted(ids)),
            scopes.c.relation.in_(relations),
            nodes.c.status == "live",
        )
    )
    return sorted(
        Edge(source, relation, target, score / SCORE_UNIT)
        for source, relation, target, score in conn.execute(query).all()
        if score
    )


def equivalents(conn: sa.Connection, ids: Collection[int]) -> list[tuple[int, int, float]]:
    """Each of these nodes, a node that the consensus holds to be the same, and how sure it is."""
    outward = [
        (edge.source, edge.target, edge.score)
        for edge in standing(conn, ["same_as"], "source", ids, judged=True)
    ]
    return outward + [
        (edge.target, edge.source, edge.score)
        for edge in standing(conn, ["same_as"], "target", ids, judged=True)
    ]


def reach(conn: sa.Connection, start: int, *, descendants: bool, same_as: bool) -> dict[int, float]:
    """A node, its descendants and their equivalents, each with the product of the probabilities on its path."""
    reached, frontier = {start: 1.0}, [start]
    for _ in range(limits.NESTING):
        steps = equivalents(conn, frontier) if same_as else []
        if descendants:
            steps += [
                (edge.target, edge.source, edge.score)
                for edge in standing(conn, ["part_of"], "target", frontier, judged=True)
            ]
        fresh: dict[int, float] = {}
        for here, there, score in steps:
            if there not in reached:
                fresh[there] = max(fresh.get(there, 0), reached[here] * score)
        reached |= fresh
        if len(reached) > MOST_REACHED:
            raise LimitError(f"the node has over {MOST_REACHED:,} descendants; ask about a narrower one")
        if not (frontier := list(fresh)):
            break
    return reached

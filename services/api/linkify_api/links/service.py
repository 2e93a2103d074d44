"""Reading links. A link is there for as long as anyone, the consensus included, has a vote on it."""

from collections.abc import Sequence
from functools import partial

import sqlalchemy as sa
from pydantic import Field

from linkify.schemas.base import Address, Page, Slug
from linkify.schemas.links import Link, Vote
from linkify_api.caller import Caller
from linkify_api.db.bulk import among
from linkify_api.db.tables import CONSENSUS_ID, SCORE_UNIT, actors, batches, links, relations, scopes, votes
from linkify_api.ledger import reasons
from linkify_api.ledger.tables import counts_now, on_link
from linkify_api.nodes.addresses import find
from linkify_api.nodes.reading import briefs
from linkify_api.paging import Paging, page_of
from linkify_api.problems import NotFoundError
from linkify_api.scopes.service import EXISTING

_LINKS = (
    sa.select(links, scopes.c.relation, scopes.c.name.label("scope"), actors.c.name.label("creator"))
    .join_from(links, scopes, scopes.c.id == links.c.scope_id)
    .outerjoin(actors, actors.c.id == links.c.creator_id)
)
# Not EXISTS, which PostgreSQL turns into a join of both whole tables.
_VOTED = sa.select(1).where(on_link(votes), counts_now(votes)).limit(1).scalar_subquery().is_not(None)


class LinkFilter(Paging):
    source: Address | None = Field(default=None, description="A URL or key.")
    target: Address | None = None
    relation: Slug | None = None
    vocabulary: Slug | None = Field(default=None, description="Only tags of this vocabulary.")


def score_of(units: int | None) -> float | None:
    return None if units is None else units / SCORE_UNIT


def render(conn: sa.Connection, caller: Caller, rows: Sequence[sa.RowMapping]) -> list[Link]:
    ends = briefs(conn, caller, (row[end] for row in rows for end in ("source_id", "target_id")))
    by_consensus = votes.c.actor_id == CONSENSUS_ID
    tally = (
        sa.select(
            links.c.id,
            sa.func.sum(sa.case((by_consensus, 0), else_=votes.c.yes)),
            sa.func.sum(sa.case((by_consensus, 0), else_=1 - votes.c.yes)),
            sa.func.max(sa.case((by_consensus, votes.c.score))),
            sa.func.max(sa.case((by_consensus, votes.c.yes))),
        )
        .join_from(links, votes, on_link(votes))
        .where(among(conn, links.c.id, [row["id"] for row in rows]), counts_now(votes))
        .group_by(links.c.id)
    )
    tallies = {
        link_id: {"yes": yes, "no": no, "probability": score_of(score), "accepted": accepted}
        for link_id, yes, no, score, accepted in conn.execute(tally)
    }
    return Link.from_rows(
        {**row, **tallies[row["id"]], "source": ends[row["source_id"]], "target": ends[row["target_id"]]}
        for row in rows
    )


def row(conn: sa.Connection, which: int | sa.ColumnElement[bool], *, voted: bool = True) -> sa.RowMapping:
    query = _LINKS.where(links.c.id == which if isinstance(which, int) else which, EXISTING)
    found = conn.execute(query.where(_VOTED) if voted else query).mappings().first()
    if found is None:
        raise NotFoundError(f"No link has the id {which}.")
    return found


def get(conn: sa.Connection, caller: Caller, which: int | sa.ColumnElement[bool]) -> Link:
    return render(conn, caller, [row(conn, which)])[0]


def listing(conn: sa.Connection, caller: Caller, wanted: LinkFilter) -> Page[Link]:
    query = _LINKS.where(_VOTED)
    for column, name in ((links.c.source_id, wanted.source), (links.c.target_id, wanted.target)):
        if name:
            query = query.where(column == find(conn, name, vocabulary=wanted.vocabulary).id)
    for column, name in ((scopes.c.relation, wanted.relation), (scopes.c.vocabulary, wanted.vocabulary)):
        if name:
            query = query.where(column == name)
    return page_of(conn, query, wanted, [links.c.id], partial(render, conn, caller))


def votes_on(conn: sa.Connection, link_id: int, paging: Paging) -> Page[Vote]:
    query = (
        sa.select(
            actors.c.name.label("actor"),
            votes.c.yes.label("vote"),
            votes.c.score,
            reasons.TEXT,
            votes.c.derived,
            batches.c.at,
        )
        .join_from(links, votes, on_link(votes))
        .join(actors, actors.c.id == votes.c.actor_id)
        .join(batches, batches.c.id == votes.c.added)
        .where(links.c.id == row(conn, link_id)["id"], votes.c.actor_id != CONSENSUS_ID, counts_now(votes))
    )

    def with_scores(rows: Sequence[sa.RowMapping]) -> list[Vote]:
        return Vote.from_rows({**vote, "score": score_of(vote["score"])} for vote in rows)

    return page_of(conn, query, paging, [actors.c.name], with_scores)


def around(conn: sa.Connection, caller: Caller, node_id: int, most: int) -> list[tuple[Link, bool | None]]:
    """A node's own links, accepted or not, each with the caller's vote: those from it, and symmetric ones."""
    symmetric = (
        sa.select(scopes.c.id)
        .join(relations, relations.c.name == scopes.c.relation)
        .where(relations.c.symmetric)
    )
    sides = [links.c.source_id == node_id]
    if scope_ids := list(conn.execute(symmetric).scalars()):
        sides.append((links.c.target_id == node_id) & (links.c.scope_id + 0).in_(scope_ids))
    own = (
        sa.select(votes.c.yes)
        .where(on_link(votes), votes.c.actor_id == caller.id, counts_now(votes))
        .scalar_subquery()
    )
    rows = [
        row
        for side in sides
        for row in conn.execute(
            _LINKS.add_columns(own.label("own")).where(side, _VOTED).limit(5 * most)
        ).mappings()
    ]
    found = [
        (link, None if row["own"] is None else bool(row["own"]))
        for link, row in zip(render(conn, caller, rows), rows, strict=True)
    ]
    return sorted(
        found, key=lambda one: (-(1 if one[0].probability is None else one[0].probability), one[0].id)
    )[:most]

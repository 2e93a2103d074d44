"""The statements of related search. Each is compiled once for each shape of filter."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from linkify.schemas.recommendations import RECOMMENDING
from linkify.schemas.related import Direction
from linkify_api.db.database import Query
from linkify_api.db.tables import (
    SCORE_UNIT,
    actors,
    addresses,
    collections,
    links,
    members,
    nodes,
    relations,
    scopes,
    votes,
)
from linkify_api.ledger.linkers import IS_LINKER
from linkify_api.ledger.tables import CONSENSUS, ONE, counts_now, on_link
from linkify_api.nodes.addresses import survivor
from linkify_api.nodes.reading import BRIEF, SHOWN, of_kind


class Shape(NamedTuple):
    """Which filters a search has, and how many values each."""

    direction: Direction
    relations: int
    kinds: int
    trusted: int
    vocabulary: bool
    after: bool
    collections: int = 0
    addresses: int = 0
    """At how many the node may be. With none, its id is given."""
    live_only: bool = False
    """Whether a node at those addresses must be live, as for an anonymous reader."""
    of_actor: bool = False
    """Whether the page is of one trusted actor's yeses, and not of the consensus."""

    @property
    def may_be_slow(self) -> bool:
        """A filter may pass over all of a node's links before it fills a page."""
        return self.direction != "both" or any(
            (self.relations, self.kinds, self.trusted, self.vocabulary, self.collections)
        )


def _number(name: str) -> sa.BindParameter[int]:
    return sa.bindparam(name, 0, sa.BigInteger)


def _texts(name: str, count: int) -> list[sa.BindParameter[str]]:
    return [sa.bindparam(f"{name}{at}", "", sa.Text) for at in range(count)]


def _any_of(column: sa.ColumnElement[Any], values: list[sa.BindParameter[Any]]) -> sa.ColumnElement[bool]:
    return column.bool_op("IN")(sa.tuple_(*values))  # `in_` would leave its list to be expanded at each call.


def accepted(vote: sa.FromClause = votes) -> sa.ColumnElement[bool]:
    """Spelt as the partial indexes on the consensus are, so that they serve."""
    return (vote.c.actor_id == CONSENSUS) & (vote.c.yes == ONE) & counts_now(vote)


def node_at(count: int, live_only: bool) -> Query:
    return sa.select(_node_at(count, live_only))


def _node_at(count: int, live_only: bool) -> sa.ColumnElement[int]:
    """The node at the first of these addresses that has one."""
    node = nodes.alias()
    query = sa.select(node.c.id).join_from(addresses, node, node.c.id == addresses.c.node_id)
    query = query.where(node.c.status == "live" if live_only else node.c.status != "staged").correlate(None)
    found = (query.where(addresses.c.address == one).scalar_subquery() for one in _texts("address", count))
    return sa.func.coalesce(*found, sa.literal_column("0"))


def node_by_id(live_only: bool) -> Query:
    shown = nodes.c.status == "live" if live_only else SHOWN
    return sa.select(nodes.c.id).where(nodes.c.id == survivor(_number("id")), shown)


def actors_named(count: int) -> Query:
    return sa.select(actors.c.name, actors.c.id).where(_any_of(actors.c.name, _texts("name", count)))


def named(table: sa.Table) -> Query:
    return sa.select(table.c.name).where(table.c.name == _texts("name", 1)[0])


def related(shape: Shape) -> Query:
    """Each direction is read in the order of its index and cut to the page; then the two are merged."""
    both = sa.union_all(*(sa.select(_side(shape, inward).subquery()) for inward in (False, True))).subquery()
    query = sa.select(both).order_by(both.c.score.desc(), both.c.id, both.c.scope_id, both.c.inward)
    return query.limit(_number("limit")).execution_options(may_be_slow=shape.may_be_slow)


def links_around(shape: Shape, inward: bool, ids: sa.Select[int]) -> Query:
    """All of many nodes' links on one side, as numbers: the near and the far node, score, scope, link and side."""
    side = _side(shape, inward, ids)
    found = side.selected_columns
    return side.with_only_columns(found.near, found.id, found.score, found.scope_id, found.link, found.inward)


def _in_scopes(edge: sa.FromClause, ids: sa.Select[int]) -> sa.ColumnElement[bool]:
    """A test of each row, which no planner can turn into a join."""
    return sa.func.coalesce(edge.c.scope_id.in_(ids), sa.false())


def _yes_score(vote: sa.FromClause) -> sa.ColumnElement[int]:
    return sa.func.coalesce(vote.c.score, sa.literal_column(str(SCORE_UNIT)))


def _best_yes(link: sa.FromClause, actor_ids: list[sa.BindParameter[int]]) -> sa.ColumnElement[int]:
    """The highest score of these actors' yeses on a link, or null."""
    vote = votes.alias()
    # `+ 0` keeps the planner from probing for each actor, and from reading an index of the whole node.
    theirs = _any_of(vote.c.actor_id + 0, actor_ids) & (vote.c.yes == ONE) & counts_now(vote)
    best = sa.select(sa.func.max(_yes_score(vote))).where(on_link(vote, link), theirs)
    return best.correlate(link).scalar_subquery()


def _is_asked_for(link: sa.FromClause) -> sa.ColumnElement[bool]:
    """False for a link of practice or explanation that only linkers have voted for."""
    vote, scope = votes.alias(), scopes.alias()
    names = sa.tuple_(*(sa.literal_column(f"'{name}'") for name in RECOMMENDING))
    crowded = sa.select(scope.c.id).where(scope.c.name.bool_op("IN")(names))
    by_linker = sa.select(IS_LINKER).where(actors.c.id == vote.c.actor_id).scalar_subquery()
    backed = sa.select(ONE).where(
        on_link(vote, link), vote.c.actor_id + 0 != CONSENSUS, vote.c.yes == ONE, counts_now(vote), ~by_linker
    )
    is_backed = backed.correlate(link).limit(ONE).scalar_subquery().is_not(None)
    return sa.case((link.c.scope_id.in_(crowded), is_backed), else_=sa.true())


def _side(shape: Shape, inward: bool, ids: sa.Select[int] | None = None) -> Query:
    """A page of one node's links; or with `ids`, all the links of those nodes."""
    near, far = ("target_id", "source_id") if inward else ("source_id", "target_id")
    node = _node_at(shape.addresses, shape.live_only) if shape.addresses else _number("node")
    symmetric = sa.select(scopes.c.id).join(relations, relations.c.name == scopes.c.relation)
    symmetric = symmetric.where(relations.c.symmetric).correlate(None)
    if unwanted := shape.direction == ("out" if inward else "in"):
        node = sa.case((symmetric.exists(), node))  # Spares the scan where no symmetric link exists.

    def starts_here(table: sa.FromClause) -> sa.ColumnElement[bool]:
        return table.c[near] == node if ids is None else table.c[near].in_(ids)

    trusted = [_number(f"trusted{at}") for at in range(shape.trusted)]
    edge: sa.FromClause = votes
    score = _yes_score(votes) if shape.of_actor else votes.c.score
    link_id: sa.ColumnElement[int] = sa.select(links.c.id).where(on_link(votes)).scalar_subquery()
    if (trusted and ids is not None) or (shape.of_actor and not inward):
        # No index ranks these votes, so they are found by way of the links.
        said = _best_yes(links, [_number("actor")] if shape.of_actor else trusted)
        # A LIMIT keeps this whole, so that a score is found once and only the best links are joined.
        scored = sa.select(links, ranked := sa.func.coalesce(said, -1).label("score"))
        scored = scored.where(starts_here(links))
        edge = scored.order_by(ranked.desc(), links.c[far], links.c.scope_id).limit(2**62).subquery()
        link_id, score, conditions = edge.c.id, edge.c.score, []
    elif shape.of_actor:
        # Spelt as `ix_yeses_in` is, so that it serves.
        conditions = [votes.c.actor_id != CONSENSUS, votes.c.yes == ONE, votes.c.actor_id == _number("actor")]
        conditions += [counts_now(votes), starts_here(votes)]
    else:
        conditions = [accepted(), starts_here(votes)]
    flag = sa.literal_column(str(int(inward)), sa.Integer)
    conditions += [
        score >= _number("min_score"),
        nodes.c.status == "live",
    ]
    if unwanted:
        conditions.append(_in_scopes(edge, symmetric))
    if shape.relations:
        # Told from the index entry alone, before any join.
        wanted = sa.select(scopes.c.id).where(_any_of(scopes.c.relation, _texts("relation", shape.relations)))
        conditions.insert(0, _in_scopes(edge, wanted.correlate(None)))
    elif not trusted:
        conditions.append(_is_asked_for(edge))
    if shape.kinds:
        conditions.append(sa.or_(*(of_kind(kind) for kind in _texts("kind", shape.kinds))))
    if shape.vocabulary:
        conditions.append(nodes.c.vocabulary.concat("") == _texts("vocabulary", 1)[0])  # Not by its index.
    if shape.collections:
        chosen = sa.select(collections.c.id).where(
            _any_of(collections.c.name, _texts("collection", shape.collections))
        )
        # A scalar subquery, so that the planner cannot start from the members and then sort the links.
        member = sa.select(sa.func.count()).where(
            members.c.node_id == edge.c[far], members.c.collection_id.in_(chosen)
        )
        conditions.append(member.scalar_subquery() > sa.literal_column("0"))
    if shape.after:
        place = sa.tuple_(_number("after_node"), _number("after_scope"), _number("after_inward"))
        further = (score < _number("after_score")) | (sa.tuple_(edge.c[far], edge.c.scope_id, flag) > place)
        conditions += [score <= _number("after_score"), further]
        if shape.trusted > 1:
            # Another trusted actor's higher score may have put the link on an earlier page.
            rank = sa.tuple_(-_best_yes(edge, trusted), edge.c[far], edge.c.scope_id, flag)
            conditions.append(rank > sa.tuple_(-_number("after_score"), *place.clauses))
    label = relations.c.inverse_label if inward else relations.c.label
    query: Query = (
        sa.select(
            score.label("score"),
            edge.c.scope_id,
            flag.label("inward"),
            link_id.label("link"),
            scopes.c.relation,
            relations.c.symmetric,
            sa.case((relations.c.symmetric, relations.c.label), else_=label).label("label"),
            *BRIEF,
        )
        .select_from(edge)
        .join(nodes, nodes.c.id == edge.c[far])
        # Outer joins, or a planner might start from the few scopes and then sort all of a node's links.
        .outerjoin(scopes, scopes.c.id == edge.c.scope_id)
        .outerjoin(relations, relations.c.name == scopes.c.relation)
        .where(*conditions)
    )
    if ids is not None:
        return query.add_columns(edge.c[near].label("near"))
    return query.order_by(score.desc(), edge.c[far], edge.c.scope_id).limit(_number("limit"))

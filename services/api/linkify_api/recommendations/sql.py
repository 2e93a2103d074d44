"""Pieces of SQL that the statements of the three wants share."""

from collections.abc import Callable, Iterable
from typing import Any

import sqlalchemy as sa

from linkify.kinds import ASSESSING
from linkify.names.copies import COMPARED
from linkify_api.db.tables import SCORE_UNIT, collections, members, nodes, scopes
from linkify_api.related.queries import accepted

TAGGING = ("assesses", "about", "teaches")
EXERCISES = {*ASSESSING, "resource"}
"""The kinds that can be practised. The default kind is one."""


def fixed(value: float | str) -> sa.ColumnElement[Any]:
    """A constant of the code, written into the statement. It is not escaped."""
    return sa.literal_column(repr(value))


def among(value: sa.ColumnElement[str], constants: Iterable[str]) -> sa.ColumnElement[bool]:
    return value.in_([*map(fixed, sorted(constants))])


def share(score: sa.ColumnElement[int]) -> sa.ColumnElement[float]:
    """A stored score, from 0 to 1."""
    return sa.cast(score, sa.Double) * fixed(1 / SCORE_UNIT)


def scope_named(name: str | sa.ColumnElement[str]) -> sa.ScalarSelect[int]:
    scope = scopes.alias()
    found = sa.select(scope.c.id).where(scope.c.name == (fixed(name) if isinstance(name, str) else name))
    return found.correlate_except(scope).scalar_subquery()


def scope_after(start_id: sa.ColumnElement[int], name: str) -> sa.ColumnElement[int]:
    """The scope's id, written to depend on the node that a join starts from. SQLite may otherwise read every link
    of the scope first."""
    return scope_named(name) + fixed(0) * start_id


def is_link(vote: sa.FromClause, relations: Iterable[str]) -> sa.ColumnElement[bool]:
    """An accepted link of one of these relations. It is tested for each row, so no planner starts from the scopes."""
    wanted = sa.select(scopes.c.id).where(among(scopes.c.relation, relations)).correlate(None)
    return accepted(vote) & sa.func.coalesce(vote.c.scope_id.in_(wanted), sa.false())


def of_node(column: sa.Column[Any], node_id: sa.ColumnElement[int]) -> sa.ScalarSelect[Any]:
    node = nodes.alias()
    return sa.select(node.c[column.name]).where(node.c.id == node_id).correlate_except(node).scalar_subquery()


def compared(text: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    """The part of a text by which copies are known."""
    return sa.func.substr(text, fixed(1), fixed(COMPARED))


def is_collected(collection_count: int, node_id: sa.ColumnElement[int]) -> sa.ColumnElement[bool]:
    """Whether the node is in one of the question's collections, if it names any.

    A collection's nodes are mostly made together, so its first and last ids rule most others out without a look-up.
    Each test is a scalar subquery, so that no planner starts from the members.
    """

    def is_in(at: int) -> sa.ColumnElement[bool]:
        member, name = members.alias(), sa.bindparam(f"collection{at}", "", sa.Text)
        collection = sa.select(collections.c.id).where(collections.c.name == name).correlate(None)
        held = sa.select(member.c.node_id).where(member.c.collection_id == collection.scalar_subquery())
        first, last = (
            held.with_only_columns(end(member.c.node_id)).scalar_subquery()
            for end in (sa.func.min, sa.func.max)
        )
        found = held.where(member.c.node_id == node_id).correlate_except(member).scalar_subquery()
        return sa.case((node_id.between(first, last), found)).is_not(None)

    return sa.or_(*map(is_in, range(collection_count))) if collection_count else sa.true()


def offered(
    collection_count: int,
    node_id: sa.ColumnElement[int],
    kind_fits: Callable[[sa.ColumnElement[str]], sa.ColumnElement[bool]] = lambda _: sa.true(),
) -> sa.ColumnElement[bool]:
    """Whether this node may be recommended: it is live, and in one of the question's collections if it names any."""
    node = nodes.alias()
    fits = sa.select((node.c.status == fixed("live")) & kind_fits(node.c.kind)).where(node.c.id == node_id)
    looked_up = fits.correlate_except(node).scalar_subquery()
    # CASE keeps the cheaper test first.
    return sa.case((is_collected(collection_count, node_id), looked_up)) if collection_count else looked_up

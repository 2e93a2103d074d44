"""What teaches the asked resource: the lessons on its concepts and on the same ones elsewhere, and those that
`explained_by` names."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from linkify.kinds import ASSESSING
from linkify_api.db.database import Query
from linkify_api.db.dialects.lateral import one_of
from linkify_api.db.tables import SCORE_UNIT, actors, members, nodes, scopes, votes
from linkify_api.ledger.tables import CONSENSUS, ONE, counts_now, on_link
from linkify_api.nodes.reading import BRIEF
from linkify_api.recommendations.question import NODE, Pick, Question, offered
from linkify_api.related.queries import accepted

_TAGS, _SAME, _LESSONS, _NAMED = 8, 24, 12, 24
"""How many links are followed: the node's tags, their `same_as`, each concept's lessons, and `explained_by`."""
_WHOLES = ("book", "course", "unit", "chapter")
_LESS = 0.8
"""The factor on a whole, which is vaguer than its part, and on a lesson that comes back to a concept."""
_HOME = (
    sa.select(sa.func.min(members.c.collection_id + 0))
    .where(members.c.node_id == nodes.c.id)
    .correlate(nodes)
    .scalar_subquery()
)
"""A column: the node's first collection."""


class _Row(NamedTuple):
    node: Sequence[Any]
    score: float
    concept: int | None
    label: str | None
    collection: int | None
    position: int


def _text(value: str) -> sa.ColumnElement[str]:
    return sa.literal_column(f"'{value}'")


def _number(value: int) -> sa.ColumnElement[int]:
    return sa.literal_column(str(value))


def _scope(name: sa.ColumnElement[str]) -> sa.ScalarSelect[int]:
    scope = scopes.alias()
    return sa.select(scope.c.id).where(scope.c.name == name).correlate_except(scope).scalar_subquery()


def _share(score: sa.ColumnElement[int]) -> sa.ColumnElement[float]:
    return sa.cast(score, sa.Double) * sa.literal_column(repr(1 / SCORE_UNIT))


def _concepts() -> sa.Subquery:
    """The node itself, its best tags, and the concepts that are the same as those."""
    tag = votes.alias()
    relation = sa.select(scopes.c.relation).where(
        scopes.c.id == tag.c.scope_id, scopes.c.vocabulary.is_not(None)
    )
    topical = relation.scalar_subquery().bool_op("IN")(
        sa.tuple_(*map(_text, ("assesses", "about", "teaches")))
    )
    tags = sa.select(tag.c.target_id.label("id"), _share(tag.c.score).label("score"))
    tags = tags.where(tag.c.source_id == NODE, accepted(tag), topical)
    best = tags.order_by(tag.c.score.desc(), tag.c.target_id).limit(_number(_TAGS)).subquery()
    itself = sa.select(sa.cast(NODE, sa.BigInteger), _share(_number(SCORE_UNIT)))
    own = sa.union_all(sa.select(best), itself).cte("own")
    steps = [sa.select(own)]
    for near, far in (("source_id", "target_id"), ("target_id", "source_id")):
        same = votes.alias()
        step = sa.select(same.c[far], own.c.score * _share(same.c.score))
        step = step.join_from(own, same, same.c[near] == own.c.id)
        step = step.where(accepted(same), same.c.scope_id == _scope(_text("same_as")))
        steps.append(
            sa.select(step.order_by(own.c.score.desc(), same.c[far]).limit(_number(_SAME)).subquery())
        )
    return sa.union_all(*steps).subquery()


def _taught(collection_count: int) -> Query:
    reached, concept, lesson, link, best = (
        _concepts(),
        nodes.alias(),
        nodes.alias(),
        votes.alias(),
        votes.alias(),
    )
    scope = _scope(_text("teaches:").concat(concept.c.vocabulary))
    is_offered = sa.select(offered(collection_count, lesson)).where(lesson.c.id == best.c.source_id)
    first = sa.select(best.c.source_id).where(
        best.c.target_id == concept.c.id,
        best.c.scope_id == scope,
        accepted(best),
        is_offered.correlate_except(lesson).scalar_subquery(),
    )
    first = (
        first.order_by(best.c.score.desc(), best.c.source_id).limit(_number(_LESSONS)).correlate_except(best)
    )
    probability = sa.select(_share(link.c.score)).where(
        link.c.scope_id == scope,
        link.c.source_id == nodes.c.id,
        link.c.target_id == concept.c.id,
        accepted(link),
    )
    score = reached.c.score * probability.correlate_except(link).scalar_subquery()
    query = sa.select(*BRIEF, score, concept.c.id, concept.c.title, _HOME, nodes.c.position)
    query = query.join_from(reached, concept, concept.c.id == reached.c.id)
    return query.join(nodes, one_of(nodes.c.id, first)).where(concept.c.status == _text("live"))


def _named(collection_count: int) -> Query:
    """The consensus gives a linker's unopposed links one probability, so their supporters' scores order them."""
    link, vote = votes.alias(), votes.alias()
    is_muted = sa.select(actors.c.muted).where(actors.c.id == vote.c.actor_id).scalar_subquery()
    support = sa.select(sa.func.max(sa.func.coalesce(vote.c.score, _number(SCORE_UNIT)))).where(
        on_link(vote, link), vote.c.actor_id != CONSENSUS, vote.c.yes == ONE, counts_now(vote), ~is_muted
    )
    score = (_share(link.c.score) * _share(sa.func.coalesce(support.scalar_subquery(), _number(0)))).label(
        "score"
    )
    query = sa.select(
        *BRIEF,
        score,
        sa.cast(sa.null(), sa.BigInteger).label("concept"),
        sa.cast(sa.null(), sa.Text).label("label"),
    )
    query = query.add_columns(_HOME, nodes.c.position).join_from(link, nodes, nodes.c.id == link.c.target_id)
    query = query.where(
        link.c.source_id == NODE, link.c.scope_id == _scope(_text("explained_by")), accepted(link)
    )
    return query.where(offered(collection_count)).order_by(score.desc(), nodes.c.id).limit(_number(_NAMED))


def _statement(collection_count: int) -> Query:
    both = sa.union_all(_taught(collection_count), sa.select(_named(collection_count).subquery()))
    return sa.select(both.subquery())


async def recommend(question: Question) -> list[Pick]:
    """Of lessons that tie, the one on more of the node's concepts leads, and then the earlier."""
    rows = [
        _Row(row[: len(BRIEF)], *row[len(BRIEF) :]) for row in map(tuple, await question.fetch(_statement))
    ]
    rows.sort(key=lambda row: (-round(row.score, 2), row.position, row.node[0]))
    ways, first = defaultdict[int, list[tuple[bool, Pick]]](list), dict[tuple[object, ...], int]()
    for row in rows:
        id, kind = row.node[0], row.node[3]
        is_later = (
            bool(row.concept and row.collection)
            and first.setdefault((row.concept, row.collection, kind), id) != id
        )
        score = row.score * (_LESS if kind in _WHOLES else 1) * (_LESS if is_later else 1)
        ways[id].append((row.concept is not None, Pick(row.node, score, _reason(kind, row.label, is_later))))
    ranked = []
    for its in ways.values():
        score = max(pick.score for _, pick in its)
        # A reason that names a concept says more.
        shown = max(its, key=lambda way: (way[0], round(way[1].score, 2)))[1]
        ranked.append((round(score, 2), sum(pick.score for _, pick in its), shown._replace(score=score)))
    return [pick for *_, pick in sorted(ranked, key=lambda one: (-one[0], -one[1]))]


def _reason(kind: str, label: str | None, is_later: bool) -> str:
    if label:
        return f"{'Comes back to' if is_later else 'Teaches'} “{label}”."
    return "Works through a problem like this one." if kind in ASSESSING else "Explains the same ideas."

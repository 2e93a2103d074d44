"""What teaches the asked resource: the lessons on its concepts and on the same ones elsewhere, and those that
`explained_by` names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from linkify.kinds import ASSESSING
from linkify.names.copies import are_copies, fingerprint
from linkify.schemas.recommendations import EXPLAINED_BY
from linkify_api.db.database import Query
from linkify_api.db.dialects.lateral import one_of
from linkify_api.db.tables import SCORE_UNIT, members, nodes, scopes, votes
from linkify_api.nodes.reading import BRIEF
from linkify_api.paths.loading import confidence
from linkify_api.recommendations.question import NODE, Pick, Question
from linkify_api.recommendations.sql import (
    EXERCISES,
    TAGGING,
    among,
    compared,
    fixed,
    offered,
    scope_after,
    scope_named,
    share,
)
from linkify_api.related.queries import accepted

_TAGS, _SAME, _LESSONS, _NAMED = 8, 24, 12, 24
"""How many links are followed: the node's tags, their `same_as`, each concept's lessons, and `explained_by`."""
_MOST_PASSED = 500
"""Among how many of a concept's surest `about` tags lessons are looked for. Most are on exercises."""
_WHOLES = ("book", "course", "unit", "chapter")
_LESS = 0.8
"""The factor on a whole, which is vaguer than its part, on a lesson that comes back to a concept, and on one that
is only `about` it."""
_HOME = (
    sa.select(sa.func.min(members.c.collection_id + 0))
    .where(members.c.node_id == nodes.c.id)
    .correlate(nodes)
    .scalar_subquery()
)
"""A column: the node's first collection."""
_CLOSE = 0.45
"""Below this score, a lesson that no concept leads to is only near the subject."""
_PROBLEM = sa.case((among(nodes.c.kind, ASSESSING), compared(nodes.c.text)))
"""A column: the start of a worked example's text, or null."""


class _Row(NamedTuple):
    node: Sequence[Any]
    score: float
    concept: int | None
    label: str | None
    collection: int | None
    position: int
    problem: str | None


def _concepts() -> sa.CTE:
    """The node itself, its best tags, and the concepts that are the same as those."""
    tag = votes.alias()
    relation = sa.select(scopes.c.relation).where(
        scopes.c.id == tag.c.scope_id, scopes.c.vocabulary.is_not(None)
    )
    topical = among(relation.scalar_subquery(), TAGGING)
    tags = sa.select(tag.c.target_id.label("id"), share(tag.c.score).label("score"))
    tags = tags.where(tag.c.source_id == NODE, accepted(tag), topical)
    best = tags.order_by(tag.c.score.desc(), tag.c.target_id).limit(fixed(_TAGS)).subquery()
    itself = sa.select(sa.cast(NODE, sa.BigInteger), share(fixed(SCORE_UNIT)))
    own = sa.union_all(sa.select(best), itself).cte("own")
    steps = [sa.select(own)]
    for near, far in (("source_id", "target_id"), ("target_id", "source_id")):
        same = votes.alias()
        step = sa.select(same.c[far], own.c.score * share(same.c.score))
        step = step.join_from(own, same, same.c[near] == own.c.id)
        step = step.where(accepted(same), same.c.scope_id == scope_after(own.c.id, "same_as"))
        steps.append(sa.select(step.order_by(own.c.score.desc(), same.c[far]).limit(fixed(_SAME)).subquery()))
    return sa.union_all(*steps).cte("reached")


def _taught(collection_count: int, reached: sa.CTE, relation: str) -> Query:
    """The lessons that have this relation to the reached concepts."""
    concept, link, tag = nodes.alias(), votes.alias(), votes.alias()
    scope = scope_named(fixed(f"{relation}:").concat(concept.c.vocabulary))
    tags = sa.select(tag.c.source_id, tag.c.score)
    tags = tags.where(tag.c.target_id == concept.c.id, tag.c.scope_id == scope, accepted(tag)).correlate(
        concept
    )
    if relation == "about":
        tags = tags.order_by(tag.c.score.desc(), tag.c.source_id).limit(fixed(_MOST_PASSED))
    best = tags.subquery()
    is_offered = offered(
        collection_count,
        best.c.source_id,
        lambda kind: ~among(kind, EXERCISES) if relation == "about" else sa.true(),
    )
    first = sa.select(best.c.source_id).where(is_offered)
    first = first.order_by(best.c.score.desc(), best.c.source_id).limit(fixed(_LESSONS))
    probability = sa.select(share(link.c.score)).where(
        link.c.scope_id == scope,
        link.c.source_id == nodes.c.id,
        link.c.target_id == concept.c.id,
        accepted(link),
    )
    score = reached.c.score * probability.correlate_except(link).scalar_subquery()
    if relation == "about":
        score *= fixed(_LESS)
    query = sa.select(*BRIEF, score, concept.c.id, concept.c.title, _HOME, nodes.c.position, _PROBLEM)
    query = query.join_from(reached, concept, concept.c.id == reached.c.id)
    return query.join(nodes, one_of(nodes.c.id, first)).where(concept.c.status == fixed("live"))


def _named(collection_count: int) -> Query:
    """The consensus gives a linker's unopposed links one probability, so their supporters' scores order them."""
    link = votes.alias()
    score = (share(link.c.score) * share(confidence(link, unbacked=0))).label("score")
    query = sa.select(
        *BRIEF,
        score,
        sa.cast(sa.null(), sa.BigInteger).label("concept"),
        sa.cast(sa.null(), sa.Text).label("label"),
    )
    query = query.add_columns(_HOME, nodes.c.position, _PROBLEM).join_from(
        link, nodes, nodes.c.id == link.c.target_id
    )
    query = query.where(
        link.c.source_id == NODE, link.c.scope_id == scope_named(EXPLAINED_BY), accepted(link)
    )
    return (
        query.where(offered(collection_count, link.c.target_id))
        .order_by(score.desc(), nodes.c.id)
        .limit(fixed(_NAMED))
    )


def _statement(collection_count: int) -> Query:
    reached = _concepts()
    tagged = (_taught(collection_count, reached, relation) for relation in ("teaches", "about"))
    return sa.select(sa.union_all(*tagged, sa.select(_named(collection_count).subquery())).subquery())


async def recommend(question: Question) -> list[Pick]:
    """Of lessons that tie, the one on more of the node's concepts leads, and then the earlier."""
    rows = [
        _Row(row[: len(BRIEF)], *row[len(BRIEF) :]) for row in map(tuple, await question.fetch(_statement))
    ]
    rows.sort(key=lambda row: (-round(row.score, 2), row.position, row.node[0]))
    ways, first = defaultdict[int, list[tuple[str | None, Pick]]](list), dict[tuple[object, ...], int]()
    for row in _without_copies(rows):
        id, kind = row.node[0], row.node[3]
        is_later = (
            bool(row.concept and row.collection)
            and first.setdefault((row.concept, row.collection, kind), id) != id
        )
        score = row.score * (_LESS if kind in _WHOLES else 1) * (_LESS if is_later else 1)
        ways[id].append((row.label, Pick(row.node, score, _reason(row, is_later))))
    ranked = []
    for its in ways.values():
        score = max(pick.score for _, pick in its)
        shown = max(its, key=lambda way: _telling(*way))[1]
        ranked.append((round(score, 2), sum(pick.score for _, pick in its), shown._replace(score=score)))
    return [pick for *_, pick in sorted(ranked, key=lambda one: (-one[0], -one[1]))]


def _without_copies(rows: list[_Row]) -> Iterator[_Row]:
    """Books share worked examples. Of each, the first stays."""
    seen: list[tuple[int, Any]] = []
    for row in rows:
        if row.problem:
            marks = fingerprint(row.problem)
            if any(id != row.node[0] and are_copies(marks, other) for id, other in seen):
                continue
            seen.append((row.node[0], marks))
        yield row


def _telling(label: str | None, pick: Pick) -> tuple[bool, float, bool]:
    """A reason that names a concept says more, and more still if that is not the lesson's title again."""
    return label is not None, round(pick.score, 2), (label or "") not in pick.node[2]


def _reason(row: _Row, is_later: bool) -> str:
    if row.label:
        return f"{'Comes back to' if is_later else 'Teaches'} “{row.label}”."
    if row.node[3] in ASSESSING:
        return "Works through a problem like this one."
    return "Explains the same ideas." if row.score >= _CLOSE else "Explains related ideas."

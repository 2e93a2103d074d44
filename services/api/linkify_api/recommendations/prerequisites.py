"""What to learn before the asked resource.

An exercise stands for the lesson that teaches it. Three routes lead from the two to an earlier resource: it is
their `prerequisite_of`; it teaches a concept that they require; or it teaches a prerequisite of their concepts.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from linkify.kinds import ASSESSING
from linkify_api.db.database import Query
from linkify_api.db.tables import SCORE_UNIT, nodes, votes
from linkify_api.nodes.reading import BRIEF
from linkify_api.paths.loading import confidence
from linkify_api.recommendations.question import NODE, Pick, Question
from linkify_api.recommendations.sql import (
    among,
    fixed,
    is_collected,
    is_link,
    of_node,
    offered,
    scope_after,
    scope_named,
)
from linkify_api.related.queries import accepted

_LESSON = sa.bindparam("lesson", 0, sa.BigInteger)
_FOLLOWED = 100
"""The most links that one step of a route follows."""
_MOST_PASSED = 1000
"""Among how many of the surest `teaches` links those to live lessons are looked for."""
_REPLACED = 10
"""The most prerequisites for which a counterpart is looked for in the named collections."""
_SURE = 0.74
"""A person's lone yes scores more than this, and the linker's less."""
_TAGS = ("assesses", "about")


@dataclass
class _Candidate:
    node: Sequence[Any]
    is_offered: bool
    direct: float = 0.0
    through_concept: float = 0.0
    concept: int = 0
    label: str = ""

    @property
    def score(self) -> float:
        """Either route may be right, so a resource that both reach comes first."""
        return 1 - (1 - self.direct) * (1 - 0.95 * self.through_concept)


async def recommend(question: Question) -> list[Pick]:
    rows = await question.fetch(_routes)
    if not rows:
        return []
    lesson, title = rows[0][:2]
    found: dict[int, _Candidate] = {}
    for _, _, score, concept, label, is_offered, *node in rows:
        one = found.setdefault(node[0], _Candidate(node, bool(is_offered)))
        if not concept:
            one.direct = max(one.direct, score)
        # Of equal routes, the one whose concept says more than the resource's title gives the better reason.
        elif (score, label not in node[2]) > (one.through_concept, one.label not in node[2]):
            one.through_concept, one.concept, one.label = score, concept, label
    ranked = sorted(
        (one for id, one in found.items() if id not in (lesson, question.node_id)),
        key=lambda one: (-one.score, one.node[0]),
    )
    subject = f"“{title}”" if title else "What you are working on"
    if lesson != question.node_id:
        subject = f"Your topic, {subject},"
    shown = _varied([one for one in ranked if one.is_offered])
    picks = [Pick(one.node, one.score, _reason(one, subject)) for one in shown]
    if len(picks) < question.limit:
        elsewhere = [one for one in ranked if not one.is_offered][:_REPLACED]
        twins = await asyncio.gather(*(question.fetch(_counterpart, lesson=one.node[0]) for one in elsewhere))
        picks += [
            Pick(node, one.score * score, f"{subject} builds on “{one.node[2]}”, and this teaches the same.")
            for one, rows in zip(elsewhere, twins, strict=True)
            for score, *node in rows
            if node[0] != lesson
        ]
    return picks


def _varied(ranked: list[_Candidate]) -> list[_Candidate]:
    """Every needed concept gets one resource before any gets a second."""
    first: dict[int, _Candidate] = {}
    for one in ranked:
        first.setdefault(one.concept, one)
    return sorted(ranked, key=lambda one: not one.direct and first[one.concept] is not one)


def _reason(one: _Candidate, subject: str) -> str:
    builds = "builds" if max(one.direct, one.through_concept) >= _SURE else "probably builds"
    if one.label not in one.node[2]:
        return f"{subject} {builds} on “{one.label.rstrip('.')}”, which is taught here."
    return f"{subject} {builds} on this."


def _start(node: sa.ColumnElement[int]) -> sa.Subquery:
    return sa.select(node.label("id"), sa.cast(fixed(1), sa.Double).label("score")).subquery()


def _step(
    start: sa.Subquery | sa.CTE,
    *relations: str,
    inward: bool = False,
    by_confidence: bool = False,
    collection_count: int = 0,
) -> sa.Subquery:
    """The live nodes one accepted link away. A node's score is the product of the links' scores so far."""
    link = votes.alias()
    near, far = (link.c.target_id, link.c.source_id) if inward else (link.c.source_id, link.c.target_id)
    is_followed = is_link(link, relations)
    if inward:
        # Given the scope, an index skips a concept's many exercises.
        is_followed = accepted(link) & (link.c.scope_id == _scope_into(start, *relations))
    unit = fixed(1 / SCORE_UNIT)
    score = start.c.score * link.c.score * unit
    if by_confidence:
        score = score * confidence(link) * unit
    # Written as tests of each row, so that the planner can start only from `start`.
    links = (
        sa.select(far.label("id"), score.label("score"), near.label("via"))
        .join_from(start, link, near == start.c.id)
        .where(is_followed, is_collected(collection_count, far))
        .order_by(sa.desc("score"), far, near)
    )
    if inward and relations == ("teaches",):
        # A concept may have many lessons. Once they are in order, only the first need be looked up.
        surest = links.limit(fixed(_MOST_PASSED)).subquery()
        live = sa.select(surest).where(offered(0, surest.c.id))
    else:
        live = links.where(offered(0, far))
    return live.limit(fixed(_FOLLOWED)).subquery()


def _scope_into(start: sa.Subquery | sa.CTE, relation: str) -> sa.ColumnElement[int]:
    """The scope of the links into a node. That of `teaches` goes by the concept's vocabulary."""
    if relation == "teaches":
        return scope_named(fixed("teaches:").concat(of_node(nodes.c.vocabulary, start.c.id)))
    return scope_after(start.c.id, relation)


def _either(*found: sa.Subquery) -> sa.Subquery:
    return sa.union_all(*(sa.select(one.c.id, one.c.score) for one in found)).subquery()


def _home() -> sa.CTE:
    """The id of the lesson that the node stands for, or null.

    That is the node itself if it teaches or has prerequisites. Otherwise it is the resource that teaches most of
    the node's tags, the lesson that explains the node, or the whole that it is part of.
    """
    node = _start(NODE)
    teachers = _step(_step(node, *_TAGS), "teaches", inward=True)
    own = _step(node, "teaches"), _step(node, "prerequisite_of", inward=True)
    whole, explaining = _step(node, "part_of"), _step(node, "explained_by", by_confidence=True)
    is_example = among(of_node(nodes.c.kind, explaining.c.id), ASSESSING)
    options = sa.union_all(
        *(sa.select(one.c.via.label("id"), fixed(1000).label("score")) for one in own),
        sa.select(explaining.c.id, explaining.c.score).where(~is_example),
        sa.select(teachers.c.id, teachers.c.score),
        sa.select(whole.c.id, whole.c.score * fixed(0.1)),
    ).subquery()
    best = sa.select(options.c.id).group_by(options.c.id).order_by(sa.func.sum(options.c.score).desc(), "id")
    return sa.select(best.limit(fixed(1)).scalar_subquery().label("id")).cte("home")


def _routes(collection_count: int) -> Query:
    """A row for each route: the lesson's id and title, the route's score, its concept's id and label (0 and null
    for a direct link), whether the resource at its end is offered, and that resource."""
    home = sa.select(_home()).scalar_subquery()
    lesson = sa.func.coalesce(home, NODE)
    subjects = sa.union(sa.select(_start(NODE)), sa.select(_start(lesson))).cte("subjects")
    direct = sa.select(_step(subjects, "prerequisite_of", inward=True, by_confidence=True)).cte("direct")
    needed = _either(
        _step(subjects, "requires", by_confidence=True),
        _step(_step(subjects, "teaches", *_TAGS), "prerequisite_of", inward=True, by_confidence=True),
        sa.select(direct).where(of_node(nodes.c.vocabulary, direct.c.id).is_not(None)).subquery(),
    )
    best = sa.select(needed.c.id, sa.func.max(needed.c.score).label("score")).group_by(needed.c.id)
    teachers = _step(best.subquery(), "teaches", inward=True)
    ends = sa.union_all(
        sa.select(direct.c.id, direct.c.score, fixed(0).label("via")), sa.select(teachers)
    ).subquery()
    return (
        sa.select(lesson, of_node(nodes.c.title, home), ends.c.score, ends.c.via)
        .add_columns(of_node(nodes.c.title, ends.c.via), is_collected(collection_count, ends.c.id), *BRIEF)
        .join_from(ends, nodes, nodes.c.id == ends.c.id)
        .where(nodes.c.vocabulary.concat("").is_(None))
        .order_by(ends.c.via)
    )


def _counterpart(collection_count: int) -> Query:
    """The offered resource that teaches most of what a lesson teaches, by the same concepts or by `same_as` ones."""
    taught = _step(_start(_LESSON), "teaches")
    same = _either(taught, _step(taught, "same_as"), _step(taught, "same_as", inward=True))
    teachers = _step(same, "teaches", inward=True, collection_count=collection_count)
    totals = (
        sa.select(
            teachers.c.id,
            sa.func.max(teachers.c.score).label("score"),
            sa.func.sum(teachers.c.score).label("total"),
        )
        .group_by(teachers.c.id)
        .subquery()
    )
    return (
        sa.select(totals.c.score, *BRIEF)
        .join_from(totals, nodes, nodes.c.id == totals.c.id)
        .order_by(totals.c.total.desc(), nodes.c.id)
        .limit(fixed(1))
    )

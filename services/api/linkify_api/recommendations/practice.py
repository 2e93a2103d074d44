"""More exercises like the asked resource.

They are its accepted `practised_by` links, which a linker proposes and people correct. Where those are too few, the
list is filled with exercises that share its tags.
"""

import asyncio
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from linkify.names.copies import are_copies, fingerprint
from linkify.schemas.recommendations import PRACTISED_BY
from linkify_api.db.database import Query
from linkify_api.db.tables import SCORE_UNIT, nodes, votes
from linkify_api.ledger.tables import ONE, counts_now
from linkify_api.nodes.reading import BRIEF
from linkify_api.paths.loading import confidence
from linkify_api.recommendations.question import NODE, Pick, Question
from linkify_api.recommendations.sql import (
    EXERCISES,
    TAGGING,
    among,
    compared,
    fixed,
    is_link,
    offered,
    scope_after,
    scope_named,
    share,
)
from linkify_api.related.queries import accepted

_MOST_CONCEPTS, _PER_CONCEPT, _MOST_PASSED = 8, 60, 2000
"""By tags: how many concepts are followed, and for each how many exercises are taken and links are looked at."""
_BY_TAGS = 0.5
"""The highest score of an exercise that only shares tags."""
_MOST_REACHED = 500
"""Through how many resources chains of `easier_than` are followed."""
_OTHER = sa.bindparam("other", 0, sa.BigInteger)


class _Exercise(NamedTuple):
    node: Sequence[Any]
    score: float
    topic: str | None
    text: str
    is_graded: bool
    """Whether it is known to be easier than some other resource."""


async def recommend(question: Question) -> list[Pick]:
    rows = await question.fetch(_linked, most=3 * question.limit)
    chosen = []
    if rows:
        linked = [_Exercise(row[:-5], row[-5] / SCORE_UNIT, *row[-4:-1]) for row in rows]
        chosen = _without_copies(rows[0][-1], linked, question.limit)
    if len(chosen) < question.limit and (concepts := await question.fetch(_concepts)):
        ceiling = min([_BY_TAGS, *(one.score for one in chosen)])
        tagged = await _by_tags(question, concepts, ceiling)
        chosen = _without_copies(concepts[0][-1], [*chosen, *tagged], question.limit)
    if len(chosen) > 1 and any(one.is_graded for one in chosen):
        chosen = await _easier_first(question, chosen)
    return [Pick(one.node, one.score, _reason(one.topic)) for one in chosen]


def _reason(topic: str | None) -> str:
    return f"More practice on “{topic}”." if topic else "An exercise on the same topic."


def _without_copies(own_text: str, exercises: Iterable[_Exercise], limit: int) -> list[_Exercise]:
    """The first exercises that are no copies of the asked resource or of each other."""
    seen, chosen = [fingerprint(own_text)], dict[int, _Exercise]()
    for one in exercises:
        marks = fingerprint(one.text)
        if one.node[0] not in chosen and not any(are_copies(marks, other) for other in seen):
            seen.append(marks)
            chosen[one.node[0]] = one
            if len(chosen) == limit:
                break
    return [*chosen.values()]


async def _by_tags(question: Question, concepts: Sequence[Sequence[Any]], ceiling: float) -> list[_Exercise]:
    """Exercises by the tags that they share, where a concept counts for more the fewer exercises have it."""
    found, totals, whole = dict[int, _Exercise](), defaultdict[int, float](float), 0.0
    strength = {concept: (score / SCORE_UNIT, title) for concept, title, score, _ in reversed(concepts)}
    tagged = await asyncio.gather(*(question.fetch(_tagged, other=id) for id in strength))
    lists = [(*strength[id], rows) for id, rows in zip(strength, tagged, strict=True)]
    for probability, title, rows in sorted(lists, key=lambda one: len(one[2])):
        weight = probability / max(len(rows), 1) ** 0.5
        whole += weight * bool(rows)
        for *node, score, text, is_graded in rows:
            found.setdefault(node[0], _Exercise(node, 0, title, text, is_graded))
            totals[node[0]] += weight * score / SCORE_UNIT

    def rank(id: int) -> tuple[float, int]:
        """Near ties are shuffled, so that the exercises of one concept do not all get the same list."""
        return -round(totals[id] / whole, 1), zlib.crc32(f"{question.node_id * id}".encode())

    return [found[id]._replace(score=-rank(id)[0] * ceiling) for id in sorted(found, key=rank)]


async def _easier_first(question: Question, chosen: list[_Exercise]) -> list[_Exercise]:
    """The list with each exercise after those that are known to be easier."""
    harder = {
        one.node[0]: {row[0] for row in await question.fetch(_harder, other=one.node[0])}
        for one in chosen
        if one.is_graded
    }

    def is_easier(first: int, second: int) -> bool:
        return second in harder.get(first, ()) and first not in harder.get(second, ())

    left, ordered = {one.node[0]: one for one in chosen}, []
    while left:
        ready = (id for id in left if not any(is_easier(other, id) for other in left))
        ordered.append(left.pop(next(ready, next(iter(left)))))
    return ordered


def _start(text: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    return sa.func.coalesce(compared(text), fixed(""))


def _own_text() -> sa.ColumnElement[str]:
    own = nodes.alias()
    return sa.select(_start(own.c.text)).where(own.c.id == NODE).scalar_subquery()


def _is_graded() -> sa.ColumnElement[bool]:
    link = votes.alias()
    first = sa.select(ONE).where(
        link.c.source_id == nodes.c.id, link.c.scope_id == scope_named("easier_than")
    )
    return first.where(accepted(link)).limit(ONE).scalar_subquery().is_not(None)


def _linked(collections: int) -> Query:
    """The consensus gives most lone yeses one probability, so it is multiplied by the voters' best confidence."""
    link, tag, concept = votes.alias(), votes.alias(), nodes.alias()
    score = (share(link.c.score) * confidence(link, unbacked=0)).label("score")
    best = (
        sa.select(link.c.target_id, score)
        .where(link.c.source_id == NODE, link.c.scope_id == scope_named(PRACTISED_BY), accepted(link))
        .where(offered(collections, link.c.target_id))
        .order_by(score.desc(), link.c.target_id)
        .limit(sa.bindparam("most", 0, sa.BigInteger))
        .subquery()
    )
    # Of equally sure tags, the later concept is the narrower: a book lists a section before its objectives.
    topic = (
        sa.select(concept.c.title)
        .join_from(tag, concept, concept.c.id == tag.c.target_id)
        .where(tag.c.source_id == nodes.c.id, is_link(tag, TAGGING), concept.c.status == fixed("live"))
        .order_by(tag.c.score.desc(), tag.c.target_id.desc())
        .limit(ONE)
    )
    return (
        sa.select(
            *BRIEF, best.c.score, topic.scalar_subquery(), _start(nodes.c.text), _is_graded(), _own_text()
        )
        .join_from(best, nodes, nodes.c.id == best.c.target_id)
        .order_by(best.c.score.desc(), nodes.c.id)
    )


def _concepts(_: int) -> Query:
    """The asked node's surest concepts, and those that are the same as they. A concept stands for itself."""
    tag, same, concept = votes.alias(), votes.alias(), nodes.alias()
    tags = sa.select(tag.c.target_id.label("id"), tag.c.score).where(
        tag.c.source_id == NODE, is_link(tag, TAGGING)
    )
    tags = tags.order_by(tag.c.score.desc(), tag.c.target_id.desc()).limit(fixed(_MOST_CONCEPTS))
    own = sa.union_all(
        sa.select(tags.subquery()), sa.select(sa.cast(NODE, sa.BigInteger), fixed(SCORE_UNIT))
    ).cte()
    equals = (
        sa.select(same.c[far], sa.cast(own.c.score, sa.BigInteger) * same.c.score // fixed(SCORE_UNIT))
        .join_from(own, same, same.c[near] == own.c.id)
        .where(accepted(same), same.c.scope_id == scope_after(own.c.id, "same_as"))
        for near, far in (("source_id", "target_id"), ("target_id", "source_id"))
    )
    every = sa.union_all(sa.select(own), *equals).subquery()
    return (
        sa.select(concept.c.id, concept.c.title, sa.cast(every.c.score, sa.BigInteger), _own_text())
        .join_from(every, concept, concept.c.id == every.c.id)
        .where(concept.c.status.concat("") == fixed("live"), concept.c.vocabulary.concat("").is_not(None))
        .order_by(every.c.score.desc(), concept.c.id.desc())
        .limit(fixed(2 * _MOST_CONCEPTS))
    )


def _tagged(collections: int) -> Query:
    """The surest exercises of one concept, less those that people have refused as practice for the asked node."""
    tag, vote = votes.alias(), votes.alias()
    tags = sa.select(tag.c.source_id, tag.c.score).where(
        tag.c.target_id == _OTHER, is_link(tag, ("assesses", "about"))
    )
    passed = _MOST_PASSED if collections else 3 * _PER_CONCEPT
    first = tags.order_by(tag.c.score.desc(), tag.c.source_id).limit(fixed(passed)).subquery()
    refused = sa.select(vote.c.target_id).where(
        vote.c.scope_id == scope_named(PRACTISED_BY),
        vote.c.source_id == NODE,
        vote.c.yes != ONE,
        counts_now(vote),
    )
    best = (
        sa.select(first)
        .where(offered(collections, first.c.source_id, lambda kind: among(kind, EXERCISES)))
        .where(first.c.source_id != NODE, first.c.source_id.not_in(refused))
        .order_by(first.c.score.desc(), first.c.source_id)
        .limit(fixed(_PER_CONCEPT))
        .subquery()
    )
    return (
        sa.select(*BRIEF, best.c.score, _start(nodes.c.text), _is_graded())
        .join_from(best, nodes, nodes.c.id == best.c.source_id)
        .order_by(best.c.score.desc(), best.c.source_id)
    )


def _harder(_: int) -> Query:
    """What one resource is easier than, directly or by a chain."""
    link = votes.alias()
    reached = sa.select(sa.cast(_OTHER, sa.BigInteger).label("id")).cte(recursive=True)
    further = sa.select(link.c.target_id).join_from(reached, link, link.c.source_id == reached.c.id)
    reached = reached.union(further.where(link.c.scope_id == scope_named("easier_than"), accepted(link)))
    return sa.select(reached.c.id).limit(fixed(_MOST_REACHED))

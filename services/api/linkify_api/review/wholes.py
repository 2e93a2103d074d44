"""Which wholes the queue offers, and in what order. inheritance/ stores the answers and passes them down."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from linkify.assessment import Assessment
from linkify.schemas.assessment import AnswerField, OfferedKind
from linkify_api.db.bulk import among
from linkify_api.db.tables import nodes
from linkify_api.inheritance import resolving
from linkify_api.inheritance.parts import Structure
from linkify_api.review import sets

_OUTLINES: dict[str, OfferedKind] = {"objectives": "objective", "sections": "section"}
"""The vocabularies that outline a book, by the end of their names. Its glossary makes no wholes."""
_MOST_CACHED = 8


@dataclass(frozen=True)
class Whole:
    node: int
    """The objective, section or category; or the first part of a group or of near copies."""
    kind: OfferedKind
    field: AnswerField
    parts: list[int]
    gain: float = 0


# By the assessment's identity. An entry holds its assessment, so that the identity is not reused.
_cached: dict[int, tuple[Assessment, list[Whole]]] = {}


def open_wholes(
    conn: sa.Connection,
    scope: resolving.Scope,
    assessment: Assessment,
    closed: Collection[int],
    skipped: Collection[int],
) -> list[Whole]:
    """The wholes with their open parts, the one whose answer should put most right first.

    `closed` are the resources that no whole should offer. The parts of a `skipped` objective, section or category
    are offered in smaller wholes.
    """
    if (entry := _cached.get(id(assessment))) is None:
        if len(_cached) >= _MOST_CACHED:
            _cached.clear()
        entry = _cached[id(assessment)] = assessment, _find(conn, scope, assessment)
    gain = dict(zip(assessment.gains.resource.tolist(), assessment.gains.gain.tolist(), strict=True))
    answered = {answer.key for answer in resolving.standing(conn, scope)}
    found, covered = [], set[int]()
    for whole in entry[1]:
        named = whole.field == "whole"
        if named and (whole.node in skipped or whole.node in answered):
            continue
        parts = [one for one in whole.parts if one not in closed and (named or one not in covered)]
        if len(parts) < (1 if whole.kind == "objective" else 2):
            continue
        covered.update(parts)
        if not named and len(parts) < len(whole.parts):  # An answer for the group would reach the others too.
            whole = replace(whole, node=parts[0], field="parts")
        found.append(replace(whole, parts=parts, gain=sum(gain[one] for one in parts)))
    # Objectives come first, since their answers also narrow down the exercises that stand under none.
    return sorted(found, key=lambda whole: (whole.kind != "objective", -whole.gain))


def _find(conn: sa.Connection, scope: resolving.Scope, assessment: Assessment) -> list[Whole]:
    """All wholes of the resources that have no review: those that are nodes, and then groups and near copies."""
    guesses = dict(zip(assessment.gains.resource.tolist(), assessment.gains.guess.tolist(), strict=True))
    rows = sets.read(conn, sorted(guesses))
    structure = resolving.structure_of(conn)
    outlined = list(_of_concepts(conn, scope, structure, rows))
    placed = {part for whole in outlined for part in whole.parts}
    return [
        *outlined,
        *_of_resources(structure, [row for row in rows if row.id not in placed]),
        *(
            Whole(parts[0], kind, "group" if kind == "group" else "parts", parts)
            for kind, parts in sets.of(rows, guesses)
        ),
    ]


def _of_concepts(
    conn: sa.Connection, scope: resolving.Scope, structure: Structure, rows: list[Any]
) -> Iterator[Whole]:
    """The narrowest objectives or sections under which a book's authors have placed its exercises."""
    exercises = {row.id: at for at, row in enumerate(rows) if row.kind == "exercise"}
    works = sorted({row.work for row in rows if sets.in_book(row)})
    query = sa.select(nodes.c.work, nodes.c.vocabulary).where(
        nodes.c.work.in_(works), nodes.c.vocabulary.is_not(None)
    )
    brought = conn.execute(query.distinct().order_by(nodes.c.vocabulary)).all()
    # A book's outline is no help in tagging with its own concepts: a section has many objectives.
    own = {work for work, vocabulary in brought if vocabulary == scope["vocabulary"]}
    found = {}
    for work, vocabulary in brought:
        if work not in own and (kind := _OUTLINES.get(vocabulary.rpartition("-")[2])):
            for concept, resources in structure.placed(vocabulary)[1].items():
                if parts := sorted(resources & exercises.keys(), key=exercises.__getitem__):
                    found[concept] = Whole(concept, kind, "whole", parts)
    for concept in sorted(structure.load(found)):
        if found.keys().isdisjoint(structure.children.get(concept, ())):
            yield found[concept]


def _of_resources(structure: Structure, rows: list[Any]) -> Iterator[Whole]:
    """A course's innermost categories, quizzes and sections. A book's chapter is too wide to answer for."""
    children = defaultdict(list)
    for row in rows:
        if not sets.in_book(row):
            for parent in structure.parents.get(row.id, ()):
                children[parent].append(row)
    for parent, vocabulary in sorted(structure.load(children).items()):
        if not vocabulary and structure.children.keys().isdisjoint(structure.children[parent]):
            questions = all(row.kind == "exercise" for row in children[parent])
            yield Whole(
                parent, "category" if questions else "section", "whole", [row.id for row in children[parent]]
            )


def samples(conn: sa.Connection, whole: Whole) -> list[int]:
    query = sa.select(
        nodes.c.id, sa.func.substr(sa.func.coalesce(nodes.c.text, nodes.c.title), 1, sets.LONGEST_COPY)
    )
    texts = dict(
        conn.execute(query.where(among(conn, nodes.c.id, spread(whole.parts, sets.MOST_MEMBERS)))).all()
    )
    return sets.samples({part: texts[part] for part in whole.parts if part in texts})


def spread(parts: list[int], most: int) -> list[int]:
    """At most so many, evenly spaced."""
    return parts[:: -(-len(parts) // most)]

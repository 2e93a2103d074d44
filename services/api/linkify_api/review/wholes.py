"""Which wholes the queue offers, and in what order. inheritance/ stores the answers and passes them down."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from typing import Any, NamedTuple

import sqlalchemy as sa

from linkify.assessment import Assessment
from linkify.columnar.arrays import Ints
from linkify.schemas.assessment import AnswerField, OfferedKind
from linkify_api.db.bulk import among, read_columns
from linkify_api.db.tables import batches, journal, members, nodes, scopes, whole_answers
from linkify_api.inheritance import resolving
from linkify_api.inheritance.parts import Structure
from linkify_api.ledger.heirs import CURATORS
from linkify_api.memo import Memo
from linkify_api.review import sets

_OUTLINES: dict[str, OfferedKind] = {"objectives": "objective", "sections": "section"}
"""The vocabularies that outline a book, by the end of their names. Its glossary makes no wholes."""


class Whole(NamedTuple):
    node: int
    """The objective, section or category; or the first part of a group or of near copies."""
    kind: OfferedKind
    field: AnswerField
    parts: list[int]
    gain: float = 0


_of_all, _of_unreviewed = Memo[tuple[set[int], list[Whole]]](8), Memo[list[Whole]](8)


def open_wholes(
    conn: sa.Connection,
    scope: resolving.Scope,
    assessment: Assessment,
    closed: Collection[int],
    passed: Collection[Hashable],
) -> list[Whole]:
    """The wholes with their open parts, the one whose answer should put most right first.

    `closed` are the resources that no whole should offer. `passed` are the objectives, sections and categories that
    were skipped or answered. Their open parts are offered in smaller wholes.
    """
    stamp = id(assessment), assessment  # Compared by identity, which is not reused while the stamp holds it.
    every = _of_unreviewed.get(scope["id"], stamp, lambda: _unreviewed(conn, scope, assessment))
    gain = dict(zip(assessment.gains.resource.tolist(), assessment.gains.gain.tolist(), strict=True))
    found, covered = [], set[int]()
    for whole in every:
        named = whole.field == "whole"
        if named and whole.node in passed:
            continue
        parts = [one for one in whole.parts if one not in closed and (named or one not in covered)]
        if len(parts) < (1 if whole.kind == "objective" else 2):
            continue
        covered.update(parts)
        node, field = whole.node, whole.field
        if not named and len(parts) < len(whole.parts):  # An answer for the group would reach the others too.
            node, field = parts[0], "parts"
        found.append(Whole(node, whole.kind, field, parts, sum(map(gain.__getitem__, parts))))
    # Objectives come first, since their answers also narrow down the exercises that stand under none.
    return sorted(found, key=lambda whole: (whole.kind != "objective", -whole.gain))


def _unreviewed(conn: sa.Connection, scope: resolving.Scope, assessment: Assessment) -> list[Whole]:
    """The wholes of the resources that have no review. Near copies stay together if their likeliest tag is the same."""
    guesses = dict(zip(assessment.gains.resource.tolist(), assessment.gains.guess.tolist(), strict=True))
    _, every = _of_all.get(
        scope["id"],
        _stamp(conn, scope),
        lambda: _find(conn, scope, _with_other_exercises(conn, assessment.gains.resource)),
        suffices=lambda kept: kept[0].issuperset(guesses),
    )
    found = []
    for whole in every:
        parts = [one for one in whole.parts if one in guesses]
        if whole.kind == "copies":
            found += [Whole(same[0], "copies", "parts", same) for same in sets.by_guess(parts, guesses)]
        elif len(parts) == len(whole.parts):
            found.append(whole)
        elif parts:
            found.append(whole._replace(node=whole.node if whole.field == "whole" else parts[0], parts=parts))
    return found


def _stamp(conn: sa.Connection, scope: resolving.Scope) -> list[Any]:
    """It changes with the resources, and with what experts and admins say outside this scope's vocabulary."""
    others = sa.select(scopes.c.id).where(scopes.c.vocabulary.is_distinct_from(scope["vocabulary"]))
    writes = {
        journal: (journal.c.position == 0) & (journal.c.kind == "catalog"),
        batches: batches.c.actor_id.in_(CURATORS) & batches.c.scope_id.in_(others),
        whole_answers: whole_answers.c.scope_id.in_(others),
    }
    return [
        conn.execute(sa.select(sa.func.count(), sa.func.max(table.c.at)).where(which)).one()
        for table, which in writes.items()
    ]


def _with_other_exercises(conn: sa.Connection, resources: Ints) -> set[int]:
    """An exercise of their collections that has no vote joins a later assessment once it inherits a tag."""
    holders = sa.select(members.c.collection_id).where(among(conn, members.c.node_id, resources))
    query = sa.select(nodes.c.id).join_from(members, nodes, nodes.c.id == members.c.node_id)
    query = query.where(members.c.collection_id.in_(holders.correlate(None)), nodes.c.kind == "exercise")
    return {*resources.tolist(), *read_columns(conn, query)[0].tolist()}


def _find(conn: sa.Connection, scope: resolving.Scope, ids: set[int]) -> tuple[set[int], list[Whole]]:
    """These resources, and all their wholes: those that are nodes, and then groups and near copies."""
    rows = sets.read(conn, sorted(ids))
    structure = resolving.structure_of(conn)
    outlined = list(_of_concepts(conn, scope, structure, rows))
    placed = {part for whole in outlined for part in whole.parts}
    return ids, [
        *outlined,
        *_of_resources(structure, [row for row in rows if row.id not in placed]),
        *(
            Whole(parts[0], kind, "group" if kind == "group" else "parts", parts)
            for kind, parts in sets.of(rows)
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
            for concept, resources in structure.placed(vocabulary).sources.items():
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

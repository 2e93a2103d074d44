"""What each resource inherits in a scope. It is worked out when it is read, so parts that come later inherit too."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple

import sqlalchemy as sa

from linkify import kinds
from linkify_api.db.bulk import among, chunks, read_columns
from linkify_api.db.tables import nodes, scopes, whole_answers
from linkify_api.inheritance import stored
from linkify_api.inheritance.parts import Links, Structure, said_by
from linkify_api.inheritance.stored import Answer
from linkify_api.ledger.siblings import REVIEWERS
from linkify_api.ledger.tables import COVERAGE

PAIRED = ("teaches", "assesses")
"""An answer for a node under one of these relations holds under both: exercises assess, and the rest teach."""
ASSESSES = sa.case((nodes.c.kind.in_(sorted(kinds.ASSESSING_BY_DEFAULT)), 1), else_=0)
_LIST, _GROUP, _NODE = range(3)

Scope = Mapping[Any, Any]


@dataclass(frozen=True)
class Bequest:
    """What a resource inherits. Without answers it is an exception, and inherits nothing."""

    answers: tuple[Answer, ...]
    shares: Mapping[int, float]
    """1 for a concept that it inherits; less for one that the answers leave to the votes to choose."""
    complete: bool
    """Whether the other concepts are ruled out."""

    @cached_property
    def is_divided(self) -> bool:
        """Whether it comes from answers for nodes, which a resource takes under only one of the paired relations."""
        return bool(self.answers) and all(one.kind == "node" for one in self.answers)

    @cached_property
    def settles(self) -> bool:
        """Whether it gives the resource's tags in full."""
        return self.complete and min(self.shares.values(), default=1) == 1


_EXCEPTED = Bequest((), {}, False)


class _Claim(NamedTuple):
    """One whole's reach to one of its parts. The narrowest sorts first."""

    rank: int
    size: int
    steps: int
    vocabulary: str
    answer_ids: tuple[int, ...]


def bearing_on(scope: Scope) -> sa.ColumnElement[bool]:
    """Whether an answer was given in this scope, or for a node under the paired relation."""
    c = whole_answers.c
    here: sa.ColumnElement[bool] = c.scope_id == scope["id"]
    if scope["relation"] in PAIRED:
        both = sa.select(scopes.c.id).where(
            scopes.c.vocabulary == scope["vocabulary"], scopes.c.relation.in_(PAIRED)
        )
        here |= c.scope_id.in_(both) & (c.kind == "node")
    return here


def standing(conn: sa.Connection, scope: Scope) -> list[Answer]:
    """The answers of unmuted experts that bear on a scope."""
    return stored.read(conn, bearing_on(scope), whole_answers.c.actor_id.in_(REVIEWERS))


def structure_of(conn: sa.Connection) -> Structure:
    """Exercises that inherit an objective are its parts. What they inherit from another concept places nothing, so
    that no answers lean on each other in a circle."""

    def inherited(scope_id: int) -> Links:
        scope = conn.execute(sa.select(scopes).where(scopes.c.id == scope_id)).mappings().one()
        answers = standing(conn, scope)
        vocabularies = structure.load(answer.node_id for answer in answers)
        direct = [answer for answer in answers if not vocabularies.get(answer.node_id)]
        return {
            part: {concept for concept, share in bequest.shares.items() if share == 1}
            for part, bequest in _in_scope(conn, scope, _resolve(structure, direct)).items()
        }

    structure = Structure(conn, inherited)
    return structure


def bequests(
    conn: sa.Connection,
    scope: Scope,
    only: set[int] | None = None,
    *,
    structure: Structure | None = None,
    answers: list[Answer] | None = None,
) -> dict[int, Bequest]:
    """By live resource, exceptions included. A resource's own review outranks what it has here.

    Asking for `only` some resources is quicker. A caller that has the structure or the `standing` answers passes them.
    """
    answers = standing(conn, scope) if answers is None else answers
    return _in_scope(conn, scope, _resolve(structure or structure_of(conn), answers, only))


def under_both(conn: sa.Connection, scope: Scope) -> dict[int, Bequest]:
    """Like `bequests`, with the parts that inherit under the paired relation."""
    return _resolve(structure_of(conn), standing(conn, scope))


def around(conn: sa.Connection, scope: Scope, answers: list[Answer]) -> dict[int, Bequest]:
    """Enough of `under_both` to tell which parts these answers reach. Only a list outranks a group."""
    if any(one.kind == "node" for one in answers):
        return under_both(conn, scope)
    c, keys = whole_answers.c, {one.key for one in answers}
    rows = conn.execute(sa.select(c.id, c.group_key).where(bearing_on(scope), c.kind != "node"))
    rivals = [answer_id for answer_id, key in rows if not key or tuple(key) in keys]
    return _resolve(
        structure_of(conn), stored.read(conn, among(conn, c.id, rivals), c.actor_id.in_(REVIEWERS))
    )


def settled(conn: sa.Connection, scope: Scope) -> set[int]:
    """The resources whose tags an answer for a whole gives in full."""
    return {part for part, bequest in bequests(conn, scope).items() if bequest.settles}


def reviewed(conn: sa.Connection, scope_ids: Iterable[int]) -> set[int]:
    return {one for scope in scope_ids for one in said_by(conn, COVERAGE, scope, REVIEWERS).source.tolist()}


def _in_scope(conn: sa.Connection, scope: Scope, found: dict[int, Bequest]) -> dict[int, Bequest]:
    """Leave out the parts that are not live, or belong under the paired relation."""
    kept, ids = dict[int, Bequest](), sorted(found)
    query = sa.select(nodes.c.id, ASSESSES).where(nodes.c.status == "live")
    for part in chunks(len(ids)):
        live, assessing = read_columns(conn, query.where(among(conn, nodes.c.id, ids[part])))
        if scope["relation"] in PAIRED:
            belongs = assessing == (scope["relation"] == "assesses")
            kept |= {one: found[one] for one in live[~belongs].tolist() if not found[one].is_divided}
            live = live[belongs]
        kept |= {one: found[one] for one in live.tolist()}
    return kept


def _resolve(structure: Structure, answers: list[Answer], only: set[int] | None = None) -> dict[int, Bequest]:
    """Each part goes by its narrowest whole, joined by that whole's equals, such as a second objective."""

    def wanted(parts: Iterable[int]) -> Iterable[int]:
        return parts if only is None else only.intersection(parts)

    by_id = {answer.id: answer for answer in answers}
    latest = defaultdict[Hashable, dict[int, int]](dict)
    listed = defaultdict[int, dict[int, int]](dict)
    for answer in answers:
        if answer.kind == "list":
            for part in (*answer.listed, *answer.excepted):
                listed[part][answer.actor_id] = answer.id
        elif answer.key:
            latest[answer.key][answer.actor_id] = answer.id
    claims = defaultdict[int, tuple[_Claim, ...]](tuple)
    for part in wanted(listed):
        claims[part] += (_Claim(_LIST, 0, 0, "", tuple(listed[part].values())),)
    vocabularies = structure.load(key for key in latest if isinstance(key, int))
    structure.load(part for key in vocabularies for part in structure.children.get(key, ()))  # In one query.
    for key, ids in latest.items():
        if isinstance(key, tuple):
            claim = _Claim(_GROUP, 0, 0, "", tuple(ids.values()))
            for part in wanted(structure.of_group(key, alone=len(latest) == 1)):
                claims[part] += (claim,)
        elif isinstance(key, int):
            parts = structure.of_node(key)
            by_steps = {
                steps: _Claim(_NODE, len(parts), steps, vocabularies[key] or "", tuple(ids.values()))
                for steps in set(parts.values())
            }
            for part in wanted(parts):
                claims[part] += (by_steps[parts[part]],)

    def bequest_of(part: int, own: tuple[_Claim, ...]) -> Bequest:
        first = min(own)
        equals = [
            one
            for one in own
            if (one.rank, one.steps, one.vocabulary) == (first.rank, first.steps, first.vocabulary)
        ]
        wholes = [[by_id[one] for one in claim.answer_ids] for claim in equals]
        wholes = [whole for whole in wholes if not any(part in answer.excepted for answer in whole)]
        # A section that teaches four objectives is complete only when all four are answered.
        direct = first.vocabulary and not first.steps
        needed = len(structure.load(placed[first.vocabulary][part])) if direct else len(equals)
        return _joined(wholes, complete=len(wholes) >= needed) if wholes else _EXCEPTED

    # Parts with the same claims inherit the same, unless one is an exception or stands under several concepts.
    placed = {name: structure.placed(name).targets for name in set(vocabularies.values()) if name}
    apart = {part for answer in answers for part in answer.excepted}
    apart |= {part for concepts in placed.values() for part in claims if len(concepts.get(part, ())) > 1}
    found, alike = {}, dict[tuple[_Claim, ...], Bequest]()
    for part, own in claims.items():
        if part in apart:
            found[part] = bequest_of(part, own)
        else:
            found[part] = alike.get(own) or alike.setdefault(own, bequest_of(part, own))
    answered = {
        key: [by_id[one] for one in latest[key].values()] for key, name in vocabularies.items() if name
    }
    if only is not None and len(found) == len(only):
        return found
    unplaced = dict(_unplaced(structure, answered))
    return {part: unplaced[part] for part in wanted(unplaced)} | found


def _majority(whole: list[Answer]) -> dict[int, float]:
    """The concepts that most of a whole's experts name, at 1, and those on which they tie, at a half."""
    yeses = Counter(concept for answer in whole for concept in answer.concepts)
    return {
        one: 1.0 if 2 * count > len(whole) else 0.5 for one, count in yeses.items() if 2 * count >= len(whole)
    }


def _joined(wholes: list[list[Answer]], *, complete: bool) -> Bequest:
    shares: dict[int, float] = {}
    for whole in wholes:
        shares |= {one: max(share, shares.get(one, 0)) for one, share in _majority(whole).items()}
    answers = tuple(answer for whole in wholes for answer in whole)
    return Bequest(answers, shares, complete and all(answer.intact for answer in answers))


def _unplaced(structure: Structure, answered: dict[int, list[Answer]]) -> Iterator[tuple[int, Bequest]]:
    """What stands in a section or a chapter but under none of its objectives, once all of those are answered."""
    above = {parent for objective in answered for parent in structure.parents.get(objective, ())}
    structure.load(part for section in above for part in structure.children[section])  # In one query.
    by_vocabulary = defaultdict[str, dict[int, list[int]]](dict)
    for section, vocabulary in sorted(structure.load(above).items()):
        objectives = structure.load(structure.children[section])
        if not vocabulary or vocabulary in objectives.values() or not objectives.keys() <= answered.keys():
            continue
        by_vocabulary[vocabulary][section] = sorted(objectives)
        sections_of, parts_of = structure.placed(vocabulary)
        parts = [part for part in parts_of.get(section, ()) if len(sections_of[part]) == 1]
        for name in filter(None, set(objectives.values())):
            parts = list(filterfalse(structure.placed(name).targets.get, parts))
        yield from _for_one_of([answered[one] for one in sorted(objectives)], parts)
    for vocabulary, objectives_of in by_vocabulary.items():
        sections_of, parts_of = structure.placed(vocabulary)
        pages = {
            page
            for section in objectives_of
            for page in parts_of.get(section, ())
            if page in structure.children
        }
        chapters = sorted({parent for page in pages for parent in structure.parents.get(page, ())})
        structure.load(part for chapter in chapters for part in structure.children[chapter])
        for chapter in chapters:
            inside = structure.load(structure.children[chapter])
            # A section that lists no objectives is answered itself.
            sections = sorted({one for part in inside for one in sections_of.get(part, ())})
            wholes = [one for section in sections for one in objectives_of.get(section, [section])]
            if wholes and all(one in answered for one in wholes):
                parts = structure.exercises([part for part in inside if part not in sections_of])
                yield from _for_one_of([answered[one] for one in wholes], parts)


def _for_one_of(wholes: list[list[Answer]], parts: list[int]) -> Iterator[tuple[int, Bequest]]:
    """Each part belongs to an unknown one of these wholes, so a concept's share is the share of them that have it."""
    total = defaultdict[int, float](float)
    for whole in wholes:
        for concept, share in _majority(whole).items():
            total[concept] += share
    answers = tuple(answer for whole in wholes for answer in whole)
    shares = {concept: summed / len(wholes) for concept, summed in total.items()}
    bequest = Bequest(answers, shares, all(answer.intact for answer in answers))
    excepted = frozenset[int]().union(*(answer.excepted for answer in answers))
    return ((part, _EXCEPTED if part in excepted else bequest) for part in parts)

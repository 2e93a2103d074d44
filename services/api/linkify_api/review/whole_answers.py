"""Giving, listing and withdrawing answers for wholes."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa
from pydantic import Field

from linkify.errors import InputError
from linkify.schemas.base import Address, Page
from linkify.schemas.wholes import Inheritance, NewWholeAnswer, Part, Whole, WholeAnswer
from linkify_api.caller import Caller
from linkify_api.db.bulk import among, chunks
from linkify_api.db.tables import actors, nodes, scopes, whole_answers
from linkify_api.inheritance import resolving, stored
from linkify_api.inheritance.resolving import PAIRED, Scope
from linkify_api.inheritance.stored import Answer
from linkify_api.ledger import heirs, spans
from linkify_api.ledger.batches import lock_and_mark_stale
from linkify_api.ledger.siblings import REVIEWERS
from linkify_api.nodes.addresses import find
from linkify_api.nodes.reading import briefs
from linkify_api.paging import Paging, page_of, page_of_list
from linkify_api.problems import ForbiddenError, NotFoundError
from linkify_api.review import answers as reviews
from linkify_api.scopes import service as scope_service


class PartsFilter(Paging):
    whole: Address | None = Field(default=None, description="A resource's URL or key, or a concept's URL.")
    group: Address | None = Field(default=None, description="Any exercise of a group under one instruction.")


def give(conn: sa.Connection, caller: Caller, name: str, new: NewWholeAnswer) -> int:
    """It takes the place of the caller's earlier answer for the same whole. Returns its id, for `withdraw`."""
    scope = scope_service.for_tags(conn, name)
    concepts, excepted = (
        reviews.concepts_named(conn, scope["vocabulary"], new.concepts),
        reviews.resources_named(conn, new.excepted),
    )
    if conn.execute(REVIEWERS.where(actors.c.id == caller.id)).first() is None:
        raise ForbiddenError("Only an expert who is not muted answers for a whole.")
    if new.parts:
        parts = reviews.resources_named(conn, new.parts)
        row: dict[str, Any] = {"kind": "list", "node_id": parts[0]}
        row["listed"] = sorted(set(parts) - set(excepted))
    else:
        row = _whole(conn, scope, new.whole, new.group)
        if strays := excepted and set(excepted) - set(_parts(conn, row)):
            raise InputError(f"{new.excepted[excepted.index(min(strays))]!r} is no part of this whole")
    scope_id = scope_service.locked(conn, name, with_siblings=True)["id"]
    if row["kind"] == "node" and scope["relation"] in PAIRED:
        for relation in PAIRED:
            scope_service.ensure(conn, relation, scope["vocabulary"])
    row = {"listed": [], **row, "scope_id": scope_id, "actor_id": caller.id, "at": time.time()}
    row |= {
        "concepts": concepts,
        "excepted": excepted,
        "span_id": spans.of_vocabulary(conn, scope["vocabulary"]),
    }
    answer_id: int = conn.execute(whole_answers.insert().returning(whole_answers.c.id), row).scalar_one()
    _mark_stale(conn, answer_id, row["kind"], scope_id)
    return answer_id


def withdraw(conn: sa.Connection, caller: Caller, name: str, answer_id: int) -> None:
    """The caller's earlier answer for the same whole, if there is one, holds again."""
    answer = _one(conn, name, answer_id)
    if answer.actor_id != caller.id:
        raise ForbiddenError("That is another actor's answer.")
    _mark_stale(conn, answer_id, answer.kind, answer.scope_id)
    conn.execute(whole_answers.delete().where(whole_answers.c.id == answer_id))


def get(conn: sa.Connection, caller: Caller, name: str, answer_id: int) -> WholeAnswer:
    return _render(conn, caller, scope_service.for_tags(conn, name), [_one(conn, name, answer_id)])[0]


def listing(conn: sa.Connection, caller: Caller, name: str, paging: Paging) -> Page[WholeAnswer]:
    scope, c = scope_service.for_tags(conn, name), whole_answers.c

    def render(rows: Sequence[sa.RowMapping]) -> list[WholeAnswer]:
        return _render(
            conn, caller, scope, stored.read(conn, among(conn, c.id, [row["id"] for row in rows]))[::-1]
        )

    query = sa.select(c.id).where(resolving.bearing_on(scope))
    return page_of(conn, query, paging, [c.id], render, newest_first=True)


def parts_of(conn: sa.Connection, caller: Caller, name: str, wanted: PartsFilter) -> Page[Part]:
    if (wanted.whole is None) == (wanted.group is None):
        raise InputError("give exactly one of `whole` and `group`")
    scope = scope_service.for_tags(conn, name)
    parts = _parts(conn, _whole(conn, scope, wanted.whole, wanted.group))
    found, own = resolving.under_both(conn, scope), _reviewed(conn, scope)

    def render(some: list[int]) -> list[Part]:
        shown = briefs(conn, caller, some)
        return [Part.model_validate({"resource": shown[part], "state": state(part)}) for part in some]

    def state(part: int) -> str:
        if part in own:
            return "reviewed"
        return "open" if part not in found else "inherits" if found[part].answers else "excepted"

    return page_of_list(parts, wanted, render)


def described(conn: sa.Connection, caller: Caller, answers: Iterable[Answer]) -> list[Inheritance]:
    answers = list(answers)
    shown = briefs(conn, caller, (answer.node_id for answer in answers))
    who = among(conn, actors.c.id, [answer.actor_id for answer in answers])
    names = dict(conn.execute(sa.select(actors.c.id, actors.c.name).where(who)).all())
    return [
        Inheritance(
            answer=one.id, actor=names[one.actor_id], whole=Whole(kind=one.kind, node=shown[one.node_id])
        )
        for one in answers
    ]


def _render(conn: sa.Connection, caller: Caller, scope: Scope, answers: list[Answer]) -> list[WholeAnswer]:
    own, found = _reviewed(conn, scope), resolving.under_both(conn, scope)
    reach = Counter(one.id for part, bequest in found.items() if part not in own for one in bequest.answers)
    shown = briefs(conn, caller, (node for one in answers for node in (*one.concepts, *one.excepted)))
    return [
        WholeAnswer.model_validate(
            {
                "id": one.id,
                "whole": source.whole,
                "actor": source.actor,
                "at": one.at,
                "concepts": [shown[concept] for concept in one.concepts],
                "except": [shown[part] for part in sorted(one.excepted)],
                "parts": reach[one.id],
            }
        )
        for one, source in zip(answers, described(conn, caller, answers), strict=True)
    ]


def _reviewed(conn: sa.Connection, scope: Scope) -> set[int]:
    relations = PAIRED if scope["relation"] in PAIRED else [scope["relation"]]
    query = sa.select(scopes.c.id).where(
        scopes.c.vocabulary == scope["vocabulary"], scopes.c.relation.in_(relations)
    )
    return resolving.reviewed(conn, conn.execute(query).scalars().all())


def _one(conn: sa.Connection, name: str, answer_id: int) -> Answer:
    scope = scope_service.for_tags(conn, name)
    if not (found := stored.read(conn, whole_answers.c.id == answer_id, resolving.bearing_on(scope))):
        raise NotFoundError(f"The scope {name!r} has no answer for a whole with the id {answer_id}.")
    return found[0]


def _mark_stale(conn: sa.Connection, answer_id: int, kind: str, scope_id: int) -> None:
    reached = heirs.of(conn, whole_answers.c.id == answer_id) if kind == "node" else [scope_id]
    lock_and_mark_stale(conn, {*reached, *heirs.placed_by(conn, [scope_id])})


def _whole(
    conn: sa.Connection, scope: Scope, whole: int | str | None, group: int | str | None
) -> dict[str, Any]:
    """The columns that name a whole."""
    if group is not None:
        node_id = reviews.resources_named(conn, [group])[0]
        key = stored.group_key(
            *conn.execute(sa.select(nodes.c.work, nodes.c.details).where(nodes.c.id == node_id)).one()
        )
        if key is None:
            raise InputError(f"{group!r} is in no group; list the resources as `parts`")
        row: dict[str, Any] = {"kind": "group", "node_id": node_id, "group_key": list(key)}
    else:
        node = find(conn, whole or "")
        if node.vocabulary == scope["vocabulary"]:
            raise InputError(
                f"{whole!r} is a concept of {node.vocabulary!r} itself; a whole is of another vocabulary"
            )
        if node.status != "live":
            raise InputError(f"{whole!r} is {node.status}")
        row = {"kind": "node", "node_id": node.id}
    return row


def _parts(conn: sa.Connection, whole: dict[str, Any]) -> list[int]:
    """A whole's live parts, in order."""
    structure, key = resolving.structure_of(conn), whole.get("group_key")
    ids = (
        structure.of_group((key[0], key[1]), alone=True)
        if key
        else sorted(structure.of_node(whole["node_id"]))
    )
    query = sa.select(nodes.c.position, nodes.c.id).where(nodes.c.status == "live")
    rows = [
        tuple(one)
        for part in chunks(len(ids))
        for one in conn.execute(query.where(among(conn, nodes.c.id, ids[part])))
    ]
    return [node_id for _, node_id in sorted(rows)]

"""Stored answers for wholes, as they read today: merges followed, and nodes that are not live left out."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import orjson
import sqlalchemy as sa

from linkify.schemas.wholes import WholeKind
from linkify_api.db.bulk import among, chunks
from linkify_api.db.tables import nodes, whole_answers


@dataclass(frozen=True)
class Answer:
    id: int
    scope_id: int
    actor_id: int
    kind: WholeKind
    node_id: int
    """The whole itself, or one part of a group or a list."""
    key: Hashable
    """Equal for the answers of one whole. None if that whole is gone."""
    listed: list[int]
    excepted: frozenset[int]
    concepts: list[int]
    intact: bool
    """False if a concept that it named is retired or deleted. It then no longer gives its parts' tags in full."""
    span_id: int
    at: float


def read(conn: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Answer]:
    """The oldest first."""
    rows = conn.execute(sa.select(whole_answers).where(*conditions).order_by(whole_answers.c.id)).all()
    if not rows:
        return []
    named = {one for row in rows for one in (row.node_id, *row.listed, *row.excepted, *row.concepts)}
    live = _survivors(conn, sorted(named))

    def today(ids: Iterable[int]) -> list[int]:
        return list(dict.fromkeys(live[one] for one in ids if one in live))

    def key(row: sa.Row[*tuple[Any, ...]]) -> Hashable:
        if row.kind == "node":
            return live.get(row.node_id)
        return tuple(row.group_key) if row.kind == "group" else "list"

    return [
        Answer(
            row.id,
            row.scope_id,
            row.actor_id,
            row.kind,
            next(iter(today([row.node_id, *row.listed])), row.node_id),
            key(row),
            today(row.listed),
            frozenset(today(row.excepted)),
            today(row.concepts),
            all(one in live for one in row.concepts),
            row.span_id,
            row.at,
        )
        for row in rows
    ]


def _survivors(conn: sa.Connection, ids: list[int]) -> dict[int, int]:
    """The live node that each of these is, or was merged into."""
    asked, found = nodes.alias(), dict[int, int]()
    query = sa.select(asked.c.id, nodes.c.id).join_from(
        asked, nodes, nodes.c.id == sa.func.coalesce(asked.c.merged_into, asked.c.id)
    )
    for part in chunks(len(ids)):
        found.update(
            conn.execute(query.where(among(conn, asked.c.id, ids[part]), nodes.c.status == "live")).all()
        )
    return found


def group_key(work: str | None, details: str | None) -> tuple[str, str] | None:
    """What the exercises under one instruction, or on one passage, have in common."""
    group = orjson.loads(details).get("group") if details else None
    return (work, str(group)) if work and group else None

"""Related search. It is the hot path, so it runs on the bare driver and builds plain dictionaries."""

import asyncio
import math
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

from linkify.errors import InputError
from linkify.schemas.related import RelatedFilter, SimilarFilter, unquoted
from linkify_api.caller import Caller
from linkify_api.db.database import Database
from linkify_api.db.dialects import Rows
from linkify_api.db.tables import CONSENSUS_ID, SCORE_UNIT, collections, relations, vocabularies
from linkify_api.nodes.addresses import candidates, unknown_node
from linkify_api.nodes.reading import public_url
from linkify_api.paging import decode_cursor, encode_cursor
from linkify_api.problems import NotFoundError, UnauthorizedError
from linkify_api.related import queries

Json = dict[str, Any]
_PLACE = ("after_score", "after_node", "after_scope", "after_inward")


def _addresses(name: str) -> dict[str, str]:
    return {f"address{at}": address for at, address in enumerate(candidates(name))}


async def node_named(db: Database, caller: Caller, name: str) -> int | None:
    """For an anonymous reader, a node that is not live does not exist."""
    addresses = _addresses(name)
    ((found,),) = await db.fetch(queries.node_at, len(addresses), not caller.id, **addresses)
    return int(found) or None


async def asked_node(db: Database, caller: Caller, url: str | None, node_id: int | None) -> int:
    if (url is None) == (node_id is None):
        raise InputError("give either `url` or `id`")
    if url is not None and (found := await node_named(db, caller, url)):
        return found
    if node_id and (rows := await db.fetch(queries.node_by_id, not caller.id, id=node_id)):
        return int(rows[0][0])
    raise unknown_node(url or node_id or "")


async def check_names(db: Database, wanted: SimilarFilter) -> None:
    """A misspelt filter is an error, where it would otherwise just find nothing."""
    given = [(relations, "relation", name) for name in wanted.relation]
    given += [(vocabularies, "vocabulary", wanted.vocabulary)] if wanted.vocabulary else []
    given += [(collections, "collection", name) for name in wanted.collection]
    for table, noun, name in given:
        if not await db.fetch(queries.named, table, name0=name):
            raise NotFoundError(f"No {noun} is named {name!r}.")


@dataclass(frozen=True, slots=True)
class Search:
    """A filter, ready to run on any node."""

    db: Database
    caller: Caller
    shape: queries.Shape
    values: dict[str, Any]
    trusted: list[int]

    @classmethod
    async def prepare(
        cls, db: Database, caller: Caller, wanted: RelatedFilter, after: str | None = None
    ) -> Self:
        trusted = await _actor_ids(db, caller, unquoted(wanted.trust)) if wanted.trust else []
        values: dict[str, Any] = {
            "limit": wanted.limit + 1,
            "min_score": math.ceil(wanted.min_score * SCORE_UNIT - 1e-3),
            "vocabulary0": wanted.vocabulary,
        }
        for name, given in (
            ("relation", wanted.relation),
            ("kind", wanted.kind),
            ("trusted", trusted),
            ("collection", wanted.collection),
        ):
            values |= {f"{name}{at}": value for at, value in enumerate(given)}
        if after:
            values |= zip(_PLACE, decode_cursor(after, int, int, int, int), strict=True)
        counts = len(wanted.relation), len(wanted.kind), len(trusted)
        shape = queries.Shape(
            wanted.direction, *counts, bool(wanted.vocabulary), bool(after), len(wanted.collection)
        )
        return cls(db, caller, shape, values, trusted)

    async def page(self, node_id: int) -> Json:
        return self._render(await self.rows(self.shape, node=node_id))

    async def page_at(self, name: str) -> Json | None:
        """Finds the node in the same statement, which spares a round trip. None if there is no such node."""
        addresses = _addresses(name)
        shape = self.shape._replace(addresses=len(addresses), live_only=not self.caller.id)
        rows = await self.rows(shape, **addresses)
        return self._render(rows) if rows or await node_named(self.db, self.caller, name) else None

    async def rows(self, shape: queries.Shape, **given: Any) -> Rows:
        """The best links of the given node. Those of several actors are among the best of each."""
        values = self.values | given
        if not self.trusted:
            return await self.db.fetch(queries.related, shape, **values)
        pages = await asyncio.gather(
            *(
                self.db.fetch(
                    queries.related, shape._replace(of_actor=one != CONSENSUS_ID), actor=one, **values
                )
                for one in self.trusted
            )
        )
        best: dict[tuple[int, ...], tuple[Any, ...]] = {}
        for row in sorted(chain(*pages), key=lambda row: (-row[0], _place(row))):
            best.setdefault(_place(row), row)
        return list(best.values())[: values["limit"]]

    def _render(self, rows: Rows) -> Json:
        following = None
        if len(rows) == self.values["limit"]:
            rows.pop()
            following = encode_cursor([rows[-1][0], *_place(rows[-1])])
        return {"items": self.items(rows), "next": following}

    def items(self, rows: Rows) -> list[Json]:
        caller = self.caller
        return [
            {
                "node": {
                    "id": other,
                    "url": public_url(caller, url),
                    "title": title,
                    "kind": kind,
                    "key": key if caller.id else None,
                    "vocabulary": vocabulary,
                },
                "relation": relation,
                "direction": "both" if symmetric else "in" if inward else "out",
                "label": label,
                "score": score / SCORE_UNIT,
                "link": link,
            }
            for score, _, inward, link, relation, symmetric, label, other, url, title, kind, key, vocabulary in rows
        ]


def _place(row: tuple[Any, ...]) -> tuple[int, int, int]:
    """What orders the rows of one score: the node on the other side, the scope, and whether the link is inward."""
    return row[7], row[1], row[2]


async def _actor_ids(db: Database, caller: Caller, names: list[str]) -> list[int]:
    if not caller.id:
        raise UnauthorizedError("`trust` shows who voted for what, so it needs an API key.")
    values = {f"name{at}": name for at, name in enumerate(names)}
    ids: dict[str, int] = dict(await db.fetch(queries.actors_named, len(names), **values))
    for name in names:
        if name not in ids:
            raise NotFoundError(f"No actor is named {name!r}.")
    return list(ids.values())

"""Adding and changing nodes, one or many, with their addresses and search words."""

import time
from dataclasses import dataclass, fields
from typing import Any, Self

import orjson
import sqlalchemy as sa

from linkify.errors import InputError
from linkify.urls import is_url, normalise_url
from linkify_api.auth.caller import Caller
from linkify_api.db.bulk import among
from linkify_api.db.dialects import given_rows
from linkify_api.db.tables import addresses, coverage, links, nodes, scopes
from linkify_api.ledger.batches import lock, mark_stale
from linkify_api.nodes.addresses import concept_path, key_address, look_up
from linkify_api.nodes.words import words
from linkify_api.problems import BusyError, ConflictError, RaceError

_MOST_WORDS = 5_000  # Distinct ones to a node: a chapter has fewer, and PostgreSQL's index has a limit.


@dataclass(slots=True)
class Draft:
    """What callers may set on a node."""

    kind: str
    url: str
    title: str
    key: str | None = None
    vocabulary: str | None = None
    text: str | None = None
    minutes: float | None = None
    aliases: list[str] | None = None
    uri: str | None = None
    status: str = "live"

    @classmethod
    def resource(cls, url: str, **given: Any) -> Self:
        url = normalise_url(url)
        return cls("resource", url, url).changed(**given)

    @classmethod
    def concept(cls, vocabulary: str, key: str, **given: Any) -> Self:
        return cls("concept", concept_path(vocabulary, key), key, key, vocabulary).changed(**given)

    @classmethod
    def stored(cls, row: sa.RowMapping) -> Self:
        values: dict[str, Any] = {name: row[name] for name in _FIELDS}
        values["aliases"] = row["aliases"] and orjson.loads(row["aliases"])
        return cls(**values)

    def changed(self, **given: Any) -> Self:
        if not given:
            return self
        draft = type(self)(**{name: getattr(self, name) for name in _FIELDS} | given)
        draft.aliases = list(dict.fromkeys(draft.aliases or [])) or None
        if draft.vocabulary:
            draft.url = concept_path(draft.vocabulary, draft.key or "")
            return draft
        draft.url, draft.kind = normalise_url(draft.url), draft.kind.lower()
        if draft.kind == "concept":
            raise InputError("a resource cannot be of the kind `concept`")
        if draft.key and is_url(draft.key):
            raise InputError(f"the key {draft.key!r} reads as a URL; a resource's key is a plain name")
        return draft

    def addresses(self) -> list[str]:
        return [self.url, key_address(self.key)] if self.key and not self.vocabulary else [self.url]

    def values(self) -> dict[str, Any]:
        names = [words(name) for name in dict.fromkeys([self.title, self.key or "", *(self.aliases or [])])]
        every = [word for name in names for word in name] + words(self.text or "")
        return {name: getattr(self, name) for name in _FIELDS} | {
            "aliases": orjson.dumps(self.aliases).decode() if self.aliases else None,
            "name_words": "".join(f"| {' '.join(name)} " for name in names if name) + "|",
            "words": " ".join(list(dict.fromkeys(every))[:_MOST_WORDS]),
        }


_FIELDS = [field.name for field in fields(Draft)]


def add(conn: sa.Connection, drafts: list[Draft], caller: Caller, *, staged: bool = False) -> list[int]:
    """Store new nodes, whose URLs differ, and return their ids."""
    rows = [draft.values() | ({"status": "staged"} if staged else {}) for draft in drafts]
    types = {name: sa.Double if name == "minutes" else sa.Text for name in rows[0]}
    given = given_rows(conn, [list(row.values()) for row in rows], **types)
    select = sa.select(*given.c, sa.literal(caller.id), sa.literal(time.time()))
    insert = nodes.insert().from_select([*types, "creator_id", "created_at"], select)
    by_url: dict[str, int] = dict(conn.execute(insert.returning(nodes.c.url, nodes.c.id)).all())
    ids = [by_url[draft.url] for draft in drafts]
    _give_addresses(conn, caller, dict(zip(ids, drafts, strict=True)), new=True, waits=not staged)
    return ids


def change(conn: sa.Connection, caller: Caller, edits: dict[int, tuple[Draft, Draft]]) -> None:
    """Store the second draft of each node in place of the first. Former addresses keep finding it."""
    drafts = {node_id: new for node_id, (old, new) in edits.items() if new != old}
    if not drafts:
        return
    # A tensor holds live nodes only, under their URLs and keys.
    if renamed := [
        id_ for id_, (old, new) in edits.items() if (old.url, old.status) != (new.url, new.status)
    ]:
        mark_scopes_of(conn, renamed)
    update = nodes.update().where(nodes.c.id == sa.bindparam("node_id"))
    conn.execute(update, [draft.values() | {"node_id": node_id} for node_id, draft in sorted(drafts.items())])
    _give_addresses(conn, caller, drafts, new=False, waits=True)


def mark_scopes_of(conn: sa.Connection, ids: list[int]) -> None:
    """Mark as stale every scope in whose tensor these nodes may stand."""
    linked = sa.select(links.c.scope_id).where(
        among(conn, links.c.source_id, ids) | among(conn, links.c.target_id, ids)
    )
    covered = sa.exists().where(coverage.c.scope_id == scopes.c.id, among(conn, coverage.c.source_id, ids))
    spanned = sa.select(nodes.c.vocabulary).where(among(conn, nodes.c.id, ids))
    which = scopes.c.id.in_(linked) | covered | scopes.c.vocabulary.in_(spanned)
    scope_ids = list(conn.execute(sa.select(scopes.c.id).where(which)).scalars())
    lock(conn, scopes, scope_ids)
    mark_stale(conn, among(conn, scopes.c.id, scope_ids))


def _give_addresses(
    conn: sa.Connection, caller: Caller, drafts: dict[int, Draft], *, new: bool, waits: bool
) -> None:
    wanted: dict[str, int] = {}
    concepts = f"{caller.origin}/concepts/"
    for node_id, draft in drafts.items():
        if draft.url.startswith(concepts):
            raise InputError(f"{draft.url!r} is the URL of a concept, not of a resource")
        for address in draft.addresses():
            if wanted.setdefault(address, node_id) != node_id:
                raise _taken(address)
    for address, owner in look_up(conn, wanted, staged=True).items():
        if owner.id != wanted.pop(address):
            if owner.status == "staged" and waits:
                raise BusyError("An upload that adds the same resource or concept is still running.")
            if new and not address.startswith("key:"):
                raise RaceError(f"Another call has just added {address!r}.")
            raise _taken(address)
    if wanted:
        given = given_rows(conn, sorted(wanted.items()), address=sa.Text, node_id=sa.BigInteger)
        conn.execute(addresses.insert().from_select(["address", "node_id"], sa.select(given)))


def _taken(address: str) -> ConflictError:
    what = f"key {address[4:]!r}" if address.startswith("key:") else f"URL {address!r}"
    return ConflictError(f"The {what} belongs, or once belonged, to another resource or concept.")

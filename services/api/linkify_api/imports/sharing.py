"""Which of a book's resources are also another book's, and which only have the same key.

Module ids are unique within one repository only, and a translation keeps its original's. Two books share a
module if its UUID and language agree. Otherwise the later book's resource gets the key `KEY@BOOK`.
"""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace

import numpy as np
import orjson
import sqlalchemy as sa

from linkify.formats.catalog import Catalog, ResourceRow
from linkify_api.db.bulk import among, chunks
from linkify_api.db.dialects import given_rows
from linkify_api.db.tables import actors, addresses, nodes, scopes
from linkify_api.ledger import journal
from linkify_api.ledger.batches import lock_and_mark_stale
from linkify_api.ledger.edits import Edit, apply_now
from linkify_api.ledger.tables import COVERAGE, VOTES, Entries
from linkify_api.nodes.addresses import key_address, look_up
from linkify_api.nodes.words import words

_SAME_PAGE = 0.8
"""The share of their words that two pages have in common, if they are one module and no UUID tells."""
_HOLDER = (nodes.c.id, nodes.c.url, nodes.c.key, nodes.c.work, nodes.c.uri, nodes.c.merged_into)


def qualified(name: str, work: str) -> str:
    return f"{name}@{work.partition(':')[2]}"


@dataclass
class Sharing:
    """By the keys that the file has."""

    clashing: set[str] = field(default_factory=set)
    """Resources whose key is that of a different resource in another book."""
    shared: dict[str, int] = field(default_factory=dict)
    """Resources that another book holds under another key."""
    mistaken: dict[str, tuple[int, str]] = field(default_factory=dict)
    """The id and URL of the other book's node, where an earlier import took that node for this resource."""
    misdirected: dict[str, str] = field(default_factory=dict)
    """This book's URLs that find such a node, each with its resource's key."""


def plan(conn: sa.Connection, catalog: Catalog) -> Sharing:
    sharing, work = Sharing(), catalog.work or ""
    rows = {row.key: row for row in catalog.resources if row.key and row.module}
    if not rows:
        return sharing
    at = look_up(conn, [key_address(name) for key in rows for name in (key, qualified(key, work))])
    holders = _holders(conn, {key: at[key_address(key)].id for key in rows if key_address(key) in at})
    pages, strangers, unplaced = _Pages(conn, catalog, rows), {}, []
    for key, row in rows.items():
        holder = holders.get(key)
        if key_address(qualified(key, work)) in at:
            sharing.clashing.add(key)
        elif holder is None:
            unplaced.append(row)
        elif holder["work"] not in (None, work) and not pages.same(row, holder):
            sharing.clashing.add(key)
            strangers[at[key_address(key)].id] = key
            unplaced.append(row)
    sharing.shared = _held_elsewhere(conn, catalog, unplaced)
    borrowed = sa.select(addresses.c.address, nodes.c.id, nodes.c.url).where(
        addresses.c.node_id == nodes.c.id, addresses.c.borrowed, among(conn, nodes.c.id, sorted(strangers))
    )
    for address, node_id, url in conn.execute(borrowed):
        key = strangers[node_id]
        if address.startswith(rows[key].url.partition("#")[0].rpartition("/")[0] + "/"):
            sharing.mistaken[key], sharing.misdirected[address] = (node_id, url), key
    return sharing


def _holders(conn: sa.Connection, found: dict[str, int]) -> dict[str, sa.RowMapping]:
    """The node that each key was given to: the one that it finds, or one that was merged into that."""
    ids = sorted(set(found.values()))
    by_id = {
        row["id"]: row
        for part in chunks(len(ids))
        for row in conn.execute(sa.select(*_HOLDER).where(among(conn, nodes.c.id, ids[part]))).mappings()
    }
    merged = conn.execute(sa.select(*_HOLDER).where(nodes.c.merged_into.is_not(None))).mappings()
    losers = {(row["key"], row["merged_into"]): row for row in merged}
    return {key: losers.get((key, node_id), by_id[node_id]) for key, node_id in found.items()}


def _held_elsewhere(conn: sa.Connection, catalog: Catalog, rows: list[ResourceRow]) -> dict[str, int]:
    uses = Counter(row.uri for row in catalog.resources)
    keys = {row.uri: row.key or "" for row in rows if row.uri and uses[row.uri] == 1}
    if not keys:
        return {}
    given = given_rows(conn, [(uri,) for uri in keys], uri=sa.Text)
    query = sa.select(nodes.c.uri, sa.func.coalesce(nodes.c.merged_into, nodes.c.id)).where(
        nodes.c.uri.in_(sa.select(given.c.uri)),
        nodes.c.uri.is_not(None),
        nodes.c.vocabulary.is_(None),
        nodes.c.work != catalog.work,
        nodes.c.status.in_(["live", "merged"]),
    )
    return {keys[uri]: node_id for uri, node_id in conn.execute(query.order_by(nodes.c.id.desc()))}


class _Pages:
    """Compares a book's modules with stored ones: by UUID, or where one is unknown by language and words."""

    def __init__(self, conn: sa.Connection, catalog: Catalog, rows: dict[str, ResourceRow]) -> None:
        self.conn, self.rows = conn, rows
        books = (row.details or {} for row in catalog.resources if row.key == catalog.work)
        self.language = next(books, {}).get("language")
        self.alike: dict[tuple[str, str], bool] = {}

    def same(self, row: ResourceRow, holder: sa.RowMapping) -> bool:
        if row.uri and holder["uri"]:
            return bool(row.uri == holder["uri"])
        pair = (row.module or "", holder["work"])
        if pair not in self.alike:
            self.alike[pair] = self._reads_alike(*pair)
        return self.alike[pair]

    def _reads_alike(self, module: str, work: str) -> bool:
        book, page = self._stored(work), self._stored(qualified(module, work)) or self._stored(module)
        language = book and orjson.loads(book["details"] or "{}").get("language")
        if not page or (language and self.language and language != self.language):
            return False
        row, edited = self.rows[module], orjson.loads(page["edited"] or "{}")
        compared = [name for name in ("title", "text") if name not in edited]
        ours, theirs = (
            {word for name in compared for word in words(one[name] or "") if not word.isdigit()}
            for one in (asdict(row), dict(page))
        )
        return bool(ours) and len(ours & theirs) >= _SAME_PAGE * len(ours | theirs)

    def _stored(self, key: str) -> sa.RowMapping | None:
        query = sa.select(nodes.c.title, nodes.c.text, nodes.c.details, nodes.c.edited).where(
            addresses.c.node_id == nodes.c.id, addresses.c.address == key_address(key)
        )
        return self.conn.execute(query).mappings().first()


def linked_by_others(conn: sa.Connection, catalog: Catalog, ids: list[int]) -> set[int]:
    """Those of a course's web links that another course has too."""
    own = key_address(f"{(catalog.work or '').partition(':')[2]}:")
    query = sa.select(addresses.c.node_id, addresses.c.address).where(
        among(conn, addresses.c.node_id, ids),
        addresses.c.borrowed,
        addresses.c.node_id == nodes.c.id,
        nodes.c.kind.in_(["link", "video"]),
    )
    rows = conn.execute(query)
    return {node for node, address in rows if address.startswith("key:") and not address.startswith(own)}


def move_tags(conn: sa.Connection, catalog: Catalog, moves: dict[int, int]) -> None:
    """Move people's tags in this book's vocabularies from the nodes that were mistaken for its resources.

    Algorithms read the other book's text, and so may a person who found no tag: their votes stay.
    """
    if not moves:
        return
    own = scopes.c.vocabulary.in_([row.name for row in catalog.vocabularies]) & scopes.c.name.is_not(None)
    scope_ids = conn.execute(sa.select(scopes.c.id).where(own)).scalars().all()
    lock_and_mark_stale(conn, scope_ids)
    people, ends = sa.select(actors.c.id).where(actors.c.kind == "person"), sorted({*moves, *moves.values()})
    for scope_id in scope_ids:
        stored = {
            book.table: book.read(conn, scope_id, among(conn, c.source_id, ends), c.actor_id.in_(people))
            for book in (VOTES, COVERAGE)
            for c in [book.table.c]
        }
        tagged = set(_pairs(stored[VOTES.table][stored[VOTES.table].yes]))
        spoken = {pair for entries in stored.values() for pair in _pairs(entries)}
        moving = {(actor, old) for actor, old in tagged if old in moves and (actor, moves[old]) not in spoken}
        edits = []
        for book in (VOTES, COVERAGE):
            old = stored[book.table][np.array([pair in moving for pair in _pairs(stored[book.table])], bool)]
            if len(old):
                new = replace(old, source=np.array([moves[one] for one in old.source.tolist()], np.int64))
                edits.append(Edit.between(book, scope_id, old, new, swept=True))
        apply_now(conn, edits)
        for actor, source in sorted(moving):
            journal.note(conn, "move", (source, moves[source]), scope_id=scope_id, actor_id=actor)


def _pairs(entries: Entries) -> list[tuple[int, int]]:
    return list(zip(entries.actor.tolist(), entries.source.tolist(), strict=True))

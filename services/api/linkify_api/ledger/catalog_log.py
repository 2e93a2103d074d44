"""What an upload or a person did to nodes, vocabularies and actors, as the journal keeps it for an undo."""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson
import sqlalchemy as sa

from linkify_api.db.bulk import among, chunks
from linkify_api.db.tables import actors, addresses, journal, nodes, vocabularies
from linkify_api.ledger.journal import HEADS, append, data_of

Row = dict[str, Any]
Images = dict[str, dict[Any, Row]]
"""Rows by their table's name and their key."""

_KEYS = {"nodes": nodes.c.id, "vocabularies": vocabularies.c.name, "actors": actors.c.id}
_DERIVED = {"words", "name_words", "counter", "forgotten"}


@dataclass
class CatalogLog:
    made_nodes: list[int] = field(default_factory=list)
    made: dict[str, list[Row]] = field(default_factory=dict)
    """The new vocabularies and actors, as the upload left them."""
    named: dict[str, list[Any]] = field(default_factory=dict)
    """By table, the keys of the nodes and vocabularies that the write needs, whether or not it votes on them."""
    cells: list[tuple[str, Any, str, Any, Any]] = field(default_factory=list)
    """The cells that the write set or restated: a table, a key, a column, and the values before and after."""
    is_undo: bool = False
    removed: dict[str, list[Row]] = field(default_factory=dict)
    """The rows that an undo took away, by table."""
    revived: dict[str, list[Any]] = field(default_factory=dict)
    """The keys of the rows that an undo put back."""

    def __bool__(self) -> bool:
        tables = (self.made, self.named, self.removed, self.revived)
        return bool(self.made_nodes or self.cells or any(any(some.values()) for some in tables))

    def compare(
        self, before: Images, after: Images, stated: Mapping[tuple[str, Any], Collection[str]]
    ) -> None:
        """Note the cells that differ, and the stated ones even if they do not."""
        for table, rows in after.items():
            for key in rows.keys() | before[table].keys():
                old, new, said = before[table].get(key, {}), rows.get(key, {}), stated.get((table, key), ())
                self.cells += [
                    (table, key, column, old.get(column), new.get(column))
                    for column in new or old
                    if column in said or old.get(column) != new.get(column)
                ]

    def save(self, conn: sa.Connection, upload_id: int | None = None) -> None:
        if self:
            append(conn, "catalog", zlib.compress(orjson.dumps(self), 1), staging_id=upload_id)


def load(conn: sa.Connection, entry_id: int) -> CatalogLog:
    return CatalogLog(**orjson.loads(zlib.decompress(data_of(conn, entry_id))))


ENTRIES = HEADS.where(journal.c.kind == "catalog")


def rows_of(conn: sa.Connection, table: str, keys: Collection[Any]) -> dict[Any, Row]:
    """A table's rows by key, without the derived columns."""
    key, listed = _KEYS[table], sorted(keys)
    query = sa.select(*(column for column in key.table.c if column.name not in _DERIVED))
    return {
        row[key.name]: {str(name): value for name, value in row.items()}
        for part in chunks(len(listed))
        for row in conn.execute(
            query.where(key.in_(listed[part]) if key.name == "name" else among(conn, key, listed[part]))
        ).mappings()
    }


def images(conn: sa.Connection, node_ids: Collection[int], vocabulary_names: Collection[str] = ()) -> Images:
    """A snapshot of these nodes with their addresses, and of these vocabularies."""
    found = conn.execute(sa.select(addresses).where(among(conn, addresses.c.node_id, list(node_ids))))
    return {
        "nodes": rows_of(conn, "nodes", node_ids),
        "vocabularies": rows_of(conn, "vocabularies", vocabulary_names),
        "addresses": {address: {"owner": [node_id, borrowed]} for address, node_id, borrowed in found},
    }


def note_use(conn: sa.Connection, node_id: int) -> None:
    """Record that somebody edited a node or asked to add it, so that no undo removes it."""
    CatalogLog(named={"nodes": [node_id]}).save(conn)

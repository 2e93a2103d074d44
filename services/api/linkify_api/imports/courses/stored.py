"""What earlier imports of a course have left in the database."""

from dataclasses import dataclass

import orjson
import sqlalchemy as sa

from linkify.formats.catalog import COURSE, Details
from linkify_api.db.tables import addresses, nodes
from linkify_api.nodes.addresses import key_address
from linkify_api.nodes.reading import SHOWN

_COLUMNS = [
    nodes.c[name] for name in ("id", "kind", "title", "text", "uri", "url", "status", "work", "details")
]


@dataclass(slots=True, eq=False)
class StoredPart:
    key: str
    """Within its course."""
    node: int
    kind: str
    title: str
    text: str
    fingerprint: str | None
    url: str
    is_live: bool
    is_own: bool
    """False for a web link that another import stored first."""
    details: Details

    @property
    def id(self) -> str | None:
        return self.details.get("id")


def stored_parts(conn: sa.Connection, name: str) -> dict[str, StoredPart]:
    """By key and in the course's order, retired parts included."""
    start, work = key_address(f"{name}:"), COURSE + name
    # Addresses sort by their bytes, and a semicolon follows a colon.
    current = sa.select(addresses.c.address, *_COLUMNS).where(
        addresses.c.address > start,
        addresses.c.address < start[:-1] + ";",
        addresses.c.node_id == nodes.c.id,
        SHOWN,
    )
    # The file still has what a merged part said, and its key finds the part that it was merged into.
    merged = sa.select(key_address("") + nodes.c.key, nodes.c.merged_into, *_COLUMNS[1:]).where(
        nodes.c.work == work, nodes.c.merged_into.is_not(None), nodes.c.vocabulary.is_(None)
    )
    found = {}
    for query in (current.order_by(nodes.c.position, nodes.c.id), merged):
        for address, node, kind, title, text, uri, url, status, its_work, details in conn.execute(query):
            if address and address.startswith(start):
                key, known = address[len(start) :], orjson.loads(details or "{}")
                is_live, is_own = status != "retired", its_work == work
                found[key] = StoredPart(key, node, kind, title, text or "", uri, url, is_live, is_own, known)
    return found

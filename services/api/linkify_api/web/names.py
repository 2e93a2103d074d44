"""What pages call concepts, in place of their keys."""

from collections.abc import Iterable

import orjson
import sqlalchemy as sa

from linkify.formats.standards.codes import code_in
from linkify.schemas.nodes import Node
from linkify_api.db.bulk import among
from linkify_api.db.tables import nodes


def codes(conn: sa.Connection, shown: Iterable[Node]) -> dict[int, str]:
    """By id, a standard's code or the number of a concept's section. Empty if it has none, or its title holds it."""
    query = sa.select(nodes.c.id, nodes.c.key, nodes.c.title, nodes.c.details).where(
        among(conn, nodes.c.id, sorted({one.id for one in shown if one.vocabulary}))
    )
    found = {}
    for node_id, key, title, details in conn.execute(query):
        code = str(orjson.loads(details or "{}").get("section") or code_in(key))
        found[node_id] = "" if code in title.replace(":", " ").split() else code
    return found

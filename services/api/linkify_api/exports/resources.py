"""Resources as a table that an import reads back."""

import io

import sqlalchemy as sa

from linkify.schemas.scopes import TableFormat
from linkify.tables import write_table
from linkify_api.caller import Caller
from linkify_api.collections import service as collections
from linkify_api.db.tables import members, nodes
from linkify_api.nodes.reading import public_url

_COLUMNS = ("url", "key", "title", "kind", "text")


def written(conn: sa.Connection, caller: Caller, collection: str, format: TableFormat) -> bytes:
    """A collection's live resources, in its order."""
    query = (
        sa.select(*(nodes.c[name] for name in _COLUMNS))
        .join_from(members, nodes, nodes.c.id == members.c.node_id)
        .where(members.c.collection_id == collections.row(conn, collection)["id"], nodes.c.status == "live")
        .order_by(members.c.position)
    )
    rows, out = [(public_url(caller, url), *rest) for url, *rest in conn.execute(query)], io.BytesIO()
    write_table(out, {name: [row[at] for row in rows] for at, name in enumerate(_COLUMNS)}, format)
    return out.getvalue()

"""Which fields people have edited, and which concept took a retired one's place.

Earlier edits are told from the audit log, which has admins' calls, and from values that no book gives.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op
from pydantic_core import from_json

revision = "0005"
down_revision = "0004"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_COLUMNS = {"label": "title", "description": "text"}
_NODE_FIELDS = ("url", "key", "title", "kind", "text", "minutes", "uri", "status")
_LOGGED_LENGTH = 1900
"""The log cuts a body at 2,000 bytes, so a longer one may end within a value."""


def upgrade() -> None:
    op.add_column("nodes", sa.Column("edited", sa.Text()))
    op.add_column("nodes", sa.Column("successor", Id))
    op.add_column("vocabularies", sa.Column("edited", sa.JSON(none_as_null=True)))
    conn = op.get_bind()
    edited: dict[int, dict[str, str]] = defaultdict(dict)
    for how, found in (("table", _not_from_books(conn)), ("hand", _logged_on_nodes(conn))):
        for node_id, name in found:
            edited[node_id][name] = how
    if edited:
        rows = [{"id": node_id, "edited": json.dumps(names)} for node_id, names in edited.items()]
        conn.execute(sa.text("UPDATE nodes SET edited = :edited WHERE id = :id"), rows)
    _mark_vocabularies(conn)


def _not_from_books(conn: sa.Connection) -> Iterator[tuple[int, str]]:
    """A book gives no aliases, and minutes only to its pages, at 150 words a minute."""
    query = (
        "SELECT id, kind, aliases, minutes, text FROM nodes "
        "WHERE work LIKE 'book:%' AND (aliases IS NOT NULL OR minutes IS NOT NULL)"
    )
    for node_id, kind, aliases, minutes, text in conn.execute(sa.text(query)).all():
        yield from ((node_id, f"alias:{alias}") for alias in json.loads(aliases or "[]"))
        is_page = kind in ("section", "preface", "introduction", "appendix")
        if minutes is not None and not (
            is_page and minutes == max(1, round(len((text or "").split()) / 150))
        ):
            yield node_id, "minutes"


def _logged(conn: sa.Connection, action: str) -> Iterator[tuple[str, dict[str, Any], bool]]:
    """For each call that succeeded: the end of its path, its body, and whether the body is cut off."""
    query = "SELECT path, body FROM audit WHERE action = :action AND status = 200 AND body IS NOT NULL"
    for path, body in conn.execute(sa.text(query), {"action": action}).all():
        try:
            sent = from_json(body.rstrip("\ufffd"), allow_partial="trailing-strings")
        except ValueError:
            continue
        if isinstance(sent, dict):
            yield path.partition("?")[0].rpartition("/")[2], sent, len(body.encode()) > _LOGGED_LENGTH


def _stands(sent: Any, stored: Any, cut: bool) -> bool:
    """Whether the value that was sent is still there. One that an import has overwritten is no edit now."""
    if not (isinstance(sent, str) and isinstance(stored, str)):
        return bool(sent == stored)
    sent, stored = (re.sub(r"\W", "", text).lower() for text in (sent, stored))
    return bool(stored.startswith(sent) if cut else stored == sent)


def _logged_on_nodes(conn: sa.Connection) -> Iterator[tuple[int, str]]:
    query = sa.text(f"SELECT aliases, {', '.join(_NODE_FIELDS)} FROM nodes WHERE id = :id")
    for action in ("update_concept", "update_resource"):
        for id, sent, cut in _logged(conn, action):
            if not id.isdecimal() or not (node := conn.execute(query, {"id": int(id)}).mappings().first()):
                continue
            for field, value in sent.items():
                name = _COLUMNS.get(field, field)
                if name == "aliases":
                    standing = set(json.loads(node[name] or "[]")) & {one.strip() for one in value or []}
                    yield from ((int(id), f"alias:{alias}") for alias in standing)
                elif name in _NODE_FIELDS and _stands(value, node[name], cut):
                    yield int(id), name


def _mark_vocabularies(conn: sa.Connection) -> None:
    table = sa.table(
        "vocabularies", *map(sa.column, ("name", "title", "description")), sa.column("edited", sa.JSON)
    )
    for name, sent, cut in _logged(conn, "update_vocabulary"):
        if row := conn.execute(sa.select(table).where(table.c.name == name)).mappings().first():
            fields = [
                one for one in ("title", "description") if one in sent and _stands(sent[one], row[one], cut)
            ]
            if fields:
                edited = (row["edited"] or {}) | dict.fromkeys(fields, "hand")
                conn.execute(table.update().where(table.c.name == name).values(edited=edited))

"""What a list says of each node besides its title: its code, its wording, and where it stands."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from linkify.schemas.nodes import Node
from linkify_api.collections import service as collection_service
from linkify_api.db.bulk import among
from linkify_api.db.tables import addresses, collections, members, nodes
from linkify_api.links.structure import standing
from linkify_api.nodes.addresses import key_address
from linkify_api.scopes.titles import vocabulary_titles
from linkify_api.web import names

_WORDING_LENGTH = 300


class Caption(NamedTuple):
    code: str
    wording: str
    """A concept's label; or its description, if the label is only its key. A resource's title."""
    place: str
    """A concept's vocabulary. A resource's book or collections, and the part that holds it."""

    @property
    def name(self) -> str:
        return f"{self.code} {self.wording}".strip()


def captions(conn: sa.Connection, shown: Iterable[Node]) -> dict[int, Caption]:
    by_id = {one.id: one for one in shown}
    codes, titles = names.codes(conn, by_id.values()), vocabulary_titles(conn)
    places = _places(conn, sorted(one.id for one in by_id.values() if not one.vocabulary))
    bare = sorted(one.id for one in by_id.values() if one.vocabulary and one.title == one.key)
    start = sa.func.substr(nodes.c.text, 1, _WORDING_LENGTH)
    described = dict(conn.execute(sa.select(nodes.c.id, start).where(among(conn, nodes.c.id, bare))).all())
    found = {}
    for one in by_id.values():
        place = titles[one.vocabulary] if one.vocabulary else places[one.id]
        if wording := described.get(one.id):
            found[one.id] = Caption(one.title, wording, place)
        else:
            found[one.id] = Caption(codes.get(one.id, ""), one.title, place)
    return found


def _places(conn: sa.Connection, ids: list[int]) -> dict[int, str]:
    parents = {edge.source: edge.target for edge in reversed(standing(conn, ["part_of"], "source", ids))}
    query = sa.select(nodes.c.id, nodes.c.title, nodes.c.work)
    query = query.where(among(conn, nodes.c.id, sorted({*ids, *parents.values()})))
    rows = {row.id: row for row in conn.execute(query)}
    # A book's own resource has the name of its work as its key.
    keys = {key_address(row.work) for row in rows.values() if row.work}
    roots = sa.select(nodes.c.work, nodes.c.title).join_from(
        addresses, nodes, nodes.c.id == addresses.c.node_id
    )
    books = dict(conn.execute(roots.where(addresses.c.address.in_(keys))).all())
    holders = defaultdict(list)
    held = sa.select(members.c.node_id, collections.c.name).join_from(members, collections)
    for one, name in conn.execute(
        held.where(among(conn, members.c.node_id, ids)).order_by(collections.c.name)
    ):
        holders[one].append(name)
    titles = collection_service.titles(conn) if any(rows[one].work not in books for one in holders) else {}

    def place(one: int) -> str:
        whole = books.get(rows[one].work) or ", ".join(titles[name] for name in holders[one])
        part = rows[parents[one]].title if one in parents else ""
        return " · ".join(name for name in dict.fromkeys((whole, part)) if name not in ("", rows[one].title))

    return {one: place(one) for one in ids}

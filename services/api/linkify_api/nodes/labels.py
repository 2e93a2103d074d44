"""Finding concepts by a label, an alias or a key, whatever its case, spacing or Unicode form."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import orjson
import sqlalchemy as sa

from linkify.errors import InputError
from linkify.names.labels import normal_label
from linkify_api.db.bulk import among, chunks
from linkify_api.db.dialects import int_rows
from linkify_api.db.tables import labels, nodes


class Holder(NamedTuple):
    """A concept that has a label."""

    id: int
    key: str
    uri: str | None


def digest(vocabulary: str, text: str, *, is_key: bool = False) -> int:
    """The hash under which a label or key is indexed. The label itself may be longer than an index allows."""
    named = f"{vocabulary}{'/' if is_key else ' '}{normal_label(text)}"
    return int.from_bytes(hashlib.blake2b(named.encode(), digest_size=8).digest()) >> 1


def index(conn: sa.Connection, digests: dict[int, set[int]], *, new: bool) -> None:
    """Set the digests of these concepts."""
    if not new and digests:
        conn.execute(labels.delete().where(among(conn, labels.c.node_id, list(digests))))
    if rows := sorted((one, node_id) for node_id, own in digests.items() for one in own):
        given = int_rows(conn, **dict(zip(("digest", "node_id"), np.array(rows).T, strict=True)))
        conn.execute(labels.insert().from_select(["digest", "node_id"], sa.select(given)))


def holders(conn: sa.Connection, digests: Iterable[int], status: str = "live") -> dict[int, list[Holder]]:
    found, wanted = defaultdict(list), sorted(set(digests))
    for part in chunks(len(wanted)):
        query = sa.select(labels.c.digest, nodes.c.id, nodes.c.key, nodes.c.uri).join_from(
            labels, nodes, nodes.c.id == labels.c.node_id
        )
        for one, *holder in conn.execute(
            query.where(among(conn, labels.c.digest, wanted[part]), nodes.c.status == status)
        ):
            found[one].append(Holder(*holder))
    return found


def all_names(conn: sa.Connection, vocabulary: str) -> list[str]:
    """The keys, labels, aliases and codes of a vocabulary's live concepts."""
    query = sa.select(nodes.c.key, nodes.c.title, nodes.c.aliases, nodes.c.codes)
    names = []
    for key, title, *lists in conn.execute(
        query.where(nodes.c.vocabulary == vocabulary, nodes.c.status == "live")
    ):
        names += [key, title, *(name for some in lists if some for name in orjson.loads(some))]
    return names


def twin_among(label: str, uri: str | None, same_label: Iterable[Holder]) -> Holder | None:
    """The existing concept that a new one would duplicate, or None. Different URIs keep two concepts apart."""
    same_label = sorted(set(same_label))
    twins = [one for one in same_label if uri and one.uri == uri] or [
        one for one in same_label if not (uri and one.uri)
    ]
    if len(twins) > 1:
        raise InputError(
            f"{label!r} could be {twins[0].key!r} or {twins[1].key!r}; give its key, or a `uri` of its own"
        )
    return twins[0] if twins else None


def by_names(conn: sa.Connection, vocabulary: str, names: list[str]) -> list[list[Holder]]:
    """For each name, the live concepts that have it as their key or, failing that, as a label."""
    pairs = [(digest(vocabulary, name, is_key=True), digest(vocabulary, name)) for name in names]
    found = holders(conn, (one for pair in pairs for one in pair))
    return [found.get(key) or found.get(label, []) for key, label in pairs]

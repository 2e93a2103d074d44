"""Finding nodes by what callers call them: a URL in any spelling, a key, or a former one of either."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

import sqlalchemy as sa

from linkify.errors import InputError
from linkify.formats.catalog import PARTS, concept_path
from linkify.names.urls import is_url, join_url, normalise_url
from linkify.schemas.relations import End
from linkify_api.db.bulk import among, chunks
from linkify_api.db.dialects import given_rows
from linkify_api.db.tables import addresses, nodes
from linkify_api.nodes import labels
from linkify_api.problems import NotFoundError

_CONCEPT_PATH = re.compile(r"/concepts/([^/?#]+)/([^/?#]+)$")
_PART_PATH = re.compile(rf"{PARTS}([^/?#]+)/([^/?#]+)(?:#t=[^/]*)?$")


class Found(NamedTuple):
    id: int
    vocabulary: str | None
    """None for a resource."""
    status: str
    borrowed: bool = False


def key_address(key: str) -> str:
    return f"key:{key}"


def candidates(
    name: str, sort: End = "any", vocabulary: str | None = None, base_url: str | None = None
) -> list[str]:
    """The addresses that a name may stand for, in order of precedence."""
    found = []
    url = normalise_url(name) if is_url(name) else None
    if sort != "concept":
        # A course's part keeps its address on this server through a change of host, and beside a later URL.
        if PARTS in name and (part := _PART_PATH.search(url or name)):
            found.append(key_address(f"{part[1]}:{part[2]}"))
        found.append(url or key_address(name))
    if sort != "resource" and vocabulary:
        found.append(concept_path(vocabulary, name))
    # A concept's URL is matched by its path alone, so that it survives a change of host. A resource's URL wins.
    if sort != "resource" and "/concepts/" in name and (match := _CONCEPT_PATH.search(url or name)):
        found.append(concept_path(match[1], unquote(match[2])))
    if sort != "concept" and base_url and not url:
        found.append(join_url(base_url, name))
    return found


def look_up(conn: sa.Connection, wanted: Iterable[str], *, staged: bool = False) -> dict[str, Found]:
    """The node at each of these addresses. Addresses that have none are left out."""
    found: dict[str, Found] = {}
    listed = [(address,) for address in wanted]
    for part in chunks(len(listed)):
        given = given_rows(conn, listed[part], address=sa.Text)
        query = (
            sa.select(
                addresses.c.address, nodes.c.id, nodes.c.vocabulary, nodes.c.status, addresses.c.borrowed
            )
            .join_from(addresses, nodes, nodes.c.id == addresses.c.node_id)
            .where(addresses.c.address.in_(sa.select(given.c.address)))
        )
        for address, node_id, vocabulary, status, borrowed in conn.execute(query).all():
            if staged or status != "staged":
                found[address] = Found(node_id, vocabulary, status, borrowed)
    return found


def choose(name: str, options: list[str], known: dict[str, Found]) -> Found | None:
    """The node that a name means, of those at its candidate addresses."""
    hits = [known[address] for address in options if address in known]
    if len(hits) > 1 and not is_url(name) and len({hit.vocabulary is None for hit in hits}) > 1:
        raise InputError(f"{name!r} is both a resource and a concept; give the URL of the one that you mean")
    return hits[0] if hits else None


def by_label(conn: sa.Connection, name: str, sort: End, vocabulary: str | None) -> Found | None:
    if not vocabulary or sort == "resource":
        return None
    twin = labels.twin_among(name, None, labels.by_names(conn, vocabulary, [name])[0])
    return Found(twin.id, vocabulary, "live") if twin else None


def survivor(node_id: int | sa.BindParameter[int]) -> sa.ScalarSelect[int]:
    """The node's id or, if it was merged, that of the node which it became."""
    asked = nodes.alias()
    return (
        sa.select(sa.func.coalesce(asked.c.merged_into, asked.c.id))
        .where(asked.c.id == node_id)
        .scalar_subquery()
    )


def by_ids(conn: sa.Connection, ids: Iterable[int]) -> dict[int, Found]:
    """The node with each id or, if it was merged, the node that it became. An unknown id is an error."""
    found, wanted, asked = {}, sorted(set(ids)), nodes.alias()
    query = (
        sa.select(asked.c.id, nodes.c.id, nodes.c.vocabulary, nodes.c.status)
        .join_from(asked, nodes, nodes.c.id == sa.func.coalesce(asked.c.merged_into, asked.c.id))
        .where(nodes.c.status.not_in(["staged", "deleted"]))
    )
    for part in chunks(len(wanted)):
        for given, *node in conn.execute(query.where(among(conn, asked.c.id, wanted[part]))):
            found[given] = Found(*node)
    if unknown := [one for one in wanted if one not in found]:
        raise unknown_node(unknown[0])
    return found


def find(conn: sa.Connection, name: int | str, sort: End = "any", vocabulary: str | None = None) -> Found:
    """One node by its id, URL or key."""
    if isinstance(name, int):
        return by_ids(conn, [name])[name]
    options, others = candidates(name, sort, vocabulary), candidates(name, "any", vocabulary)
    known = look_up(conn, options + others)
    # A node of the wrong sort is still returned, so that the caller can say what is wrong with it.
    found = (
        choose(name, options, known) or choose(name, others, known) or by_label(conn, name, sort, vocabulary)
    )
    if found is None:
        raise unknown_node(name)
    return found


def unknown_node(name: int | str) -> NotFoundError:
    by = "id" if isinstance(name, int) else "URL" if is_url(name) else "key"
    return NotFoundError(f"No resource or concept has the {by} {name!r}.")

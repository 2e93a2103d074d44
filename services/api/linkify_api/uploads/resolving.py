"""The nodes that the names in an upload or an import stand for: by URL or key, and then by label."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import sqlalchemy as sa

from linkify.errors import InputError
from linkify.names.urls import is_url
from linkify.schemas.relations import End
from linkify_api.nodes import labels
from linkify_api.nodes.addresses import Found, candidates, choose, look_up
from linkify_api.nodes.draft import Draft


class Resolved(NamedTuple):
    """Two lists with an entry for each name."""

    nodes: list[Found | None]
    addresses: list[list[str]]
    """Where the node was looked for."""


def resolve(
    conn: sa.Connection,
    names: Sequence[str],
    sort: End,
    vocabulary: str | None,
    base_url: str | None,
    *,
    error_at: Callable[[str, int], Exception],
    staged: bool = False,
    own: Mapping[str, Found] | None = None,
) -> Resolved:
    """`own` holds the nodes of the file's own rows, by address. With `staged`, nodes not yet visible count too.

    `error_at` makes the error for a malformed or ambiguous name, from the cause and the name's position.
    """
    addresses: list[list[str]] = []
    nodes: list[Found | None] = [None] * len(names)
    at, own = 0, own or {}
    try:
        for at, name in enumerate(names):  # noqa: B007  The handler reads `at`.
            addresses.append(candidates(name, sort, vocabulary, base_url))
        known = look_up(
            conn, (one for one in chain.from_iterable(addresses) if one not in own), staged=staged
        )
        known.update(own)
        for at, name in enumerate(names if known else []):
            nodes[at] = choose(name, addresses[at], known)
        if vocabulary and sort != "resource":
            missing = [at for at, node in enumerate(nodes) if node is None]
            holders = labels.by_names(conn, vocabulary, [names[at] for at in missing])
            for at, same_label in zip(missing, holders, strict=True):
                if twin := labels.twin_among(names[at], None, same_label):
                    nodes[at] = Found(twin.id, vocabulary, "live")
    except InputError as error:
        raise error_at(error.cause, at) from None
    return Resolved(nodes, addresses)


def new_resource(name: str, addresses: list[str]) -> Draft:
    """The resource to make for a URL, or for an id under a base URL. `addresses` are the name's candidates."""
    return Draft("resource", addresses[-1], addresses[-1] if is_url(name) else name)

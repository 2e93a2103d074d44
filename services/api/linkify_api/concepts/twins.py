"""Concepts of one vocabulary that may mean the same, for an admin to merge or to tell apart."""

import re
from array import array
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import orjson
import sqlalchemy as sa

from linkify.arrays import run_starts
from linkify.labels import normal_label
from linkify.schemas.base import Page
from linkify.schemas.nodes import Twins
from linkify_api.auth.caller import Caller
from linkify_api.db.tables import CONSENSUS_ID, nodes, scopes, votes
from linkify_api.http.paging import Paging, page_of_list
from linkify_api.ledger.books import counts_now
from linkify_api.nodes.reading import briefs
from linkify_api.nodes.words import words
from linkify_api.vocabularies import service as vocabularies

REASONS = ("the same label", "the same words", "one letter apart")
_SMALL_WORDS = frozenset(["a", "an", "and", "the", "of", "s"])
_PLURAL = re.compile(r"(?<=\w\w\w)(?:ies|es|(?<!s)s|y|e)$")
_TYPO_LENGTHS = range(7, 60)
_LARGEST_GROUP = 8
"""More concepts than this with one label are headings, such as "Introduction", and no twins."""


def listing(conn: sa.Connection, caller: Caller, vocabulary: str, paging: Paging) -> Page[Twins]:
    """The likeliest first. A no on `same_as` between two takes them off the list."""
    vocabularies.row(conn, vocabulary)
    query = sa.select(nodes.c.id, nodes.c.title, nodes.c.aliases).where(
        nodes.c.vocabulary == vocabulary, nodes.c.status == "live"
    )
    # Twenty or so signs for each label: as hashes in arrays they are sorted, not kept in a dictionary.
    signs, owners = array("q"), array("q")
    for node_id, title, aliases in conn.execute(query.order_by(nodes.c.id)).all():
        own = {
            hash(sign) >> 3 << 2 | reason
            for label in [title, *orjson.loads(aliases or "[]")]
            for reason, sign in _signs(label)
        }
        signs.extend(own)
        owners.extend([node_id] * len(own))
    order = np.argsort(signs)
    ordered, holders = np.asarray(signs)[order], np.asarray(owners)[order]
    starts = np.flatnonzero(run_starts(ordered))
    sizes = np.diff(starts, append=len(ordered))
    shared = (sizes > 1) & (sizes <= _LARGEST_GROUP)
    groups = sorted(
        (int(ordered[at] & 3), sorted(holders[at : at + size].tolist()))
        for at, size in zip(starts[shared], sizes[shared], strict=True)
    )
    pairs: dict[tuple[int, int], int] = {}
    for reason, group in groups:
        for pair in combinations(group, 2):
            pairs.setdefault(pair, reason)
    apart = _told_apart(conn)

    def render(some: list[tuple[int, int]]) -> list[Twins]:
        shown = briefs(conn, caller, (end for pair in some for end in pair))
        return [
            Twins(first=shown[first], second=shown[second], reason=REASONS[pairs[first, second]])
            for first, second in some
        ]

    return page_of_list((pair for pair in pairs if pair not in apart), paging, render)


def _signs(label: str) -> Iterator[tuple[int, str]]:
    """Two labels that share a sign are alike for that reason."""
    yield 0, normal_label(label)
    parts = words(label)
    if any(
        char.isdigit() for part in parts for char in part
    ):  # 1.2 is not 2.1, and grade 3 no typo for grade 4.
        yield 1, " ".join(parts)
        return
    if stems := sorted(_PLURAL.sub("", part) for part in parts if part not in _SMALL_WORDS):
        yield 1, " ".join(stems)
    squeezed = "".join(parts)
    yield 1, f"={squeezed or label}"
    if len(squeezed) in _TYPO_LENGTHS and min(map(len, parts[-1:])) > 2:  # Not "Vitamin A" and "Vitamin B".
        yield 2, squeezed
        yield from ((2, squeezed[:at] + squeezed[at + 1 :]) for at in range(1, len(squeezed)))


def _told_apart(conn: sa.Connection) -> set[tuple[int, int]]:
    scope = sa.select(scopes.c.id).where(scopes.c.name == "same_as").scalar_subquery()
    query = sa.select(votes.c.source_id, votes.c.target_id).where(
        votes.c.scope_id == scope, votes.c.yes == 0, votes.c.actor_id != CONSENSUS_ID, counts_now(votes)
    )
    return {(source, target) for source, target in conn.execute(query)}

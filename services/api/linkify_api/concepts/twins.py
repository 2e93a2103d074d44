"""Finds twins: concepts of one vocabulary that may be duplicates, for an admin to merge or to tell apart."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import chain, combinations

import numpy as np
import orjson
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, run_starts
from linkify.formats.standards.codes import code_in, grades_in, short_codes
from linkify.names.labels import normal_label
from linkify.schemas.base import Page
from linkify.schemas.nodes import Twins
from linkify_api.caller import Caller
from linkify_api.db.bulk import among
from linkify_api.db.tables import CONSENSUS_ID, nodes, scopes, votes
from linkify_api.ledger.tables import counts_now
from linkify_api.links.structure import standing
from linkify_api.nodes.reading import briefs
from linkify_api.nodes.words import words
from linkify_api.paging import Paging, page_of_list
from linkify_api.related.queries import accepted
from linkify_api.vocabularies import service as vocabularies

REASONS = ("the same label", "the same words", "one letter apart")
REWORDED = "reworded in a new edition"
_SMALL_WORDS = frozenset(["a", "an", "and", "the", "of", "s"])
_PLURAL = re.compile(r"(?<=\w\w\w)(?:ies|es|(?<!s)s|y|e)$")
_TYPO_LENGTHS = range(7, 60)
_WEIGHTS = np.random.default_rng(0).integers(-(2**63), 2**63, _TYPO_LENGTHS.stop)
_LARGEST_GROUP = 8
"""A label that more concepts than this share is a heading, such as "Introduction", and marks no duplicates."""


def listing(conn: sa.Connection, caller: Caller, vocabulary: str, paging: Paging) -> Page[Twins]:
    """A page of possible duplicates, likeliest first. A no on `same_as` between two takes them off the list."""
    vocabularies.row(conn, vocabulary)
    reworded, alike = _reworded(conn, vocabulary), _pairs(_labels(conn, vocabulary))
    apart = _told_apart(conn) | _different_standards(conn, alike) | _whole_and_part(conn, alike)

    def render(some: list[tuple[int, int]]) -> list[Twins]:
        shown = briefs(conn, caller, (end for pair in some for end in pair))
        return [
            Twins(
                first=shown[pair[0]],
                second=shown[pair[1]],
                reason=REASONS[alike[pair]] if pair in alike else REWORDED,
            )
            for pair in some
        ]

    return page_of_list((pair for pair in chain(reworded, alike) if pair not in apart), paging, render)


def tag_counts(conn: sa.Connection, concept_ids: list[int]) -> dict[int, int]:
    """For each concept that has any, how many resources the consensus tags with it."""
    tags = sa.select(scopes.c.id).where(scopes.c.vocabulary.is_not(None))
    query = sa.select(votes.c.target_id, sa.func.count(votes.c.source_id.distinct())).where(
        accepted(), among(conn, votes.c.target_id, concept_ids), (votes.c.scope_id + 0).in_(tags)
    )
    return dict(conn.execute(query.group_by(votes.c.target_id)).all())


def _different_standards(conn: sa.Connection, pairs: Collection[tuple[int, int]]) -> set[tuple[int, int]]:
    """Standards repeat their wording in other grades and under other codes, and are no duplicates for that."""
    query = sa.select(nodes.c.id, nodes.c.key, nodes.c.grades).where(
        among(conn, nodes.c.id, sorted(set(chain.from_iterable(pairs))))
    )
    grades, codes = {}, {}
    for node_id, key, stored in conn.execute(query):
        grades[node_id] = set(orjson.loads(stored or "[]") or grades_in(key))
        codes[node_id] = {one.casefold() for one in (key, *short_codes(key))} if code_in(key) else set()
    return {
        (one, other)
        for one, other in pairs
        for marks in (grades, codes)
        if marks[one] and marks[other] and marks[one].isdisjoint(marks[other])
    }


def _whole_and_part(conn: sa.Connection, pairs: Collection[tuple[int, int]]) -> set[tuple[int, int]]:
    """A heading is often worded like one of its own standards."""
    edges = standing(conn, ["part_of"], "source", set(chain.from_iterable(pairs)))
    return {(min(edge.source, edge.target), max(edge.source, edge.target)) for edge in edges}


def _reworded(conn: sa.Connection, vocabulary: str) -> list[tuple[int, int]]:
    """Each concept that an edition retired, with the one that it put in its place."""
    successor = nodes.alias()
    query = sa.select(nodes.c.id, successor.c.id).where(
        nodes.c.vocabulary == vocabulary,
        nodes.c.status == "retired",
        successor.c.id == nodes.c.successor,
        successor.c.status == "live",
    )
    return [(old, new) for old, new in conn.execute(query.order_by(nodes.c.id))]


def _labels(conn: sa.Connection, vocabulary: str) -> str:
    """Three lines for each live concept: its id, its title and its aliases. One string is faster to fetch than rows."""
    title = sa.func.replace(nodes.c.title, "\n", " ", type_=sa.Text)
    lines = sa.cast(nodes.c.id, sa.Text) + "\n" + title + "\n" + sa.func.coalesce(nodes.c.aliases, "")
    query = sa.select(sa.func.aggregate_strings(lines, "\n")).where(
        nodes.c.vocabulary == vocabulary, nodes.c.status == "live"
    )
    return conn.execute(query).scalar() or ""


@lru_cache(4)
def _pairs(labels: str) -> Mapping[tuple[int, int], int]:
    """Pairs of similar concepts, each with its best reason in `REASONS`. The cache is keyed by the labels, so never
    stale.
    """
    lines = labels.split("\n") if labels else []
    ids, texts = list(map(int, lines[::3])), lines[1::3]
    for node_id, aliases in zip(ids.copy(), lines[2::3], strict=True):
        for alias in orjson.loads(aliases) if aliases else ():
            ids.append(node_id)
            texts.append(alias)
    owners = np.array(ids, np.int64)
    pairs: dict[tuple[int, int], int] = {}
    for reason, (signatures, places) in enumerate(_signatures(texts)):
        for group in sorted(_groups(signatures, owners[places])):
            for pair in combinations(group, 2):
                pairs.setdefault(pair, reason)
    return pairs


def _signatures(labels: list[str]) -> Iterator[tuple[Ints, Ints]]:
    """For each of `REASONS`, hashes and the position of each hash's label. Labels that share a hash are alike."""
    yield _hashes(list(map(normal_label, labels))), np.arange(len(labels))
    wordings, places = [], []
    by_length: dict[int, dict[int, str]] = defaultdict(dict)
    for at, label in enumerate(labels):
        parts = words(label)
        squeezed = "".join(parts)
        places.append(at)
        # Labels with digits must match exactly: 1.2 is not 2.1, and grade 3 is no typo for grade 4.
        if not squeezed.isalpha() and any(map(str.isdigit, squeezed)):
            wordings.append(" ".join(parts))
            continue
        wordings.append(f"={squeezed or label}")
        if stemmed := _stems(parts):
            wordings.append(" ".join(sorted(stemmed)))
            places.append(at)
        # A short last word is no typo: "Vitamin A", "Vitamin B".
        if len(squeezed) in _TYPO_LENGTHS and len(parts[-1]) > 2:
            by_length[len(squeezed)][at] = squeezed
    yield _hashes(wordings), np.array(places, np.int64)
    if by_length:
        yield (
            np.concatenate([_with_typos(list(some.values())).ravel() for some in by_length.values()]),
            np.concatenate([np.repeat(list(some), length) for length, some in by_length.items()]),
        )


def stems(label: str) -> list[str]:
    """A label's words in their order, without plural endings and small words."""
    return _stems(words(label))


def _stems(parts: list[str]) -> list[str]:
    return [
        _PLURAL.sub("", word) if word[-1] in "sye" else word for word in parts if word not in _SMALL_WORDS
    ]


def _hashes(texts: list[str]) -> Ints:
    return np.fromiter(map(hash, texts), np.int64, len(texts))


def _with_typos(texts: list[str]) -> Ints:
    """For texts of one length, the hashes of each without its second, third, … letter, and of the whole.

    A hash is a sum of letters times their places' weights, so all of a text's come from two running sums.
    """
    letters = np.array(texts).view(np.uint32).reshape(len(texts), -1)
    length = letters.shape[1]
    hashes = np.cumsum(letters * _WEIGHTS[:length], axis=1)
    moved_left = letters[:, 2:] * _WEIGHTS[1 : length - 1]
    hashes[:, :-2] += np.cumsum(moved_left[:, ::-1], axis=1)[:, ::-1]
    return hashes


def _groups(signatures: Ints, owners: Ints) -> Iterator[list[int]]:
    """For each hash that a few concepts share, their ids in ascending order."""
    order = np.argsort(signatures)
    starts = run_starts(signatures[order])
    shared = order[~(starts & np.roll(starts, -1))]
    shared = shared[np.lexsort((owners[shared], signatures[shared]))]
    shared = shared[run_starts(signatures[shared]) | run_starts(owners[shared])]
    firsts = np.flatnonzero(run_starts(signatures[shared]))
    sizes = np.diff(firsts, append=len(shared))
    wanted = (sizes > 1) & (sizes <= _LARGEST_GROUP)
    for at, size in zip(firsts[wanted], sizes[wanted], strict=True):
        yield owners[shared[at : at + size]].tolist()


def _told_apart(conn: sa.Connection) -> set[tuple[int, int]]:
    # The scope's id is fetched first. In a subquery, PostgreSQL would not see that the scope is small, and would read
    # all votes.
    scope = conn.execute(sa.select(scopes.c.id).where(scopes.c.name == "same_as")).scalar() or 0
    query = sa.select(votes.c.source_id, votes.c.target_id).where(
        votes.c.scope_id == scope, votes.c.yes == 0, votes.c.actor_id != CONSENSUS_ID, counts_now(votes)
    )
    return {(source, target) for source, target in conn.execute(query)}

"""Which resources are the parts of a whole.

Only experts and admins say what belongs where, and an imported book's authors are an expert. The consensus has no
say, since it is never an input to a consensus.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from linkify import kinds, limits
from linkify.columnar.arrays import distinct, distinct_rows, find_rows
from linkify_api.db.bulk import among, chunks
from linkify_api.db.tables import batches, nodes, scopes
from linkify_api.inheritance.stored import group_key
from linkify_api.ledger import spans
from linkify_api.ledger.heirs import CURATORS, PLACING
from linkify_api.ledger.tables import COVERAGE, VOTES, Entries, LedgerTable, is_derived
from linkify_api.memo import Memo
from linkify_api.nodes.merging import follow_merges, merged_in

Links = Mapping[int, set[int]]


class Graph(NamedTuple):
    targets: Links
    """By source."""
    sources: Links
    """By target."""


_NONE = Graph({}, {})
_graphs = Memo[Graph](64)


class Structure:
    """The parts of wholes in one snapshot. Everything is read once, when it is first needed."""

    def __init__(self, conn: sa.Connection, inherited: Callable[[int], Links]) -> None:
        """`inherited` gives the tags that resources inherit in the scope with an id, which place them too."""
        self._conn, self._inherited = conn, inherited
        self._placed: dict[str, Graph] = {}
        self._groups: dict[str, dict[tuple[str, str] | None, list[int]]] = {}
        self._vocabularies: dict[int, str | None] = {}
        self._asked: set[int] = set()

    @cached_property
    def _hierarchy(self) -> Graph:
        scope_id = self._conn.execute(sa.select(scopes.c.id).where(scopes.c.name == "part_of")).scalar()
        return _confirmed(self._conn, scope_id, None) if scope_id else _NONE

    @property
    def parents(self) -> Links:
        return self._hierarchy.targets

    @property
    def children(self) -> Links:
        return self._hierarchy.sources

    def load(self, ids: Iterable[int]) -> dict[int, str | None]:
        """The vocabulary of each of these nodes that is live; None for a resource."""
        ids = set(ids)
        wanted = sorted(ids - self._asked)
        self._asked |= ids
        for part in chunks(len(wanted)):
            query = sa.select(nodes.c.id, nodes.c.vocabulary).where(nodes.c.status == "live")
            self._vocabularies.update(
                self._conn.execute(query.where(among(self._conn, nodes.c.id, wanted[part]))).all()
            )
        return {one: self._vocabularies[one] for one in ids if one in self._vocabularies}

    def placed(self, vocabulary: str) -> Graph:
        """The concepts of each resource in a vocabulary, and the resources of each concept."""
        if vocabulary not in self._placed:
            query = sa.select(scopes.c.id).where(
                scopes.c.vocabulary == vocabulary, scopes.c.relation.in_(PLACING)
            )
            each = [
                (self._inherited(scope_id), _confirmed(self._conn, scope_id, vocabulary).targets)
                for scope_id in self._conn.execute(query.order_by(scopes.c.id)).scalars().all()
            ]
            self._placed[vocabulary] = _graphs.get(vocabulary, each, lambda: _united(each))
        return self._placed[vocabulary]

    def of_group(self, key: tuple[str, str], *, alone: bool = False) -> list[int]:
        """`alone` says that no other group will be asked for, so that the whole work need not be read."""
        if (groups := self._groups.get(work := key[0])) is None:
            groups = {}
            query = sa.select(nodes.c.id, nodes.c.details).where(
                nodes.c.work == work, nodes.c.status == "live"
            )
            if alone and key[1].isascii() and key[1].isalnum():  # JSON spells such a name as it is.
                query = query.where(nodes.c.details.contains(key[1]))
            else:
                self._groups[work] = groups
            for node, details in self._conn.execute(query).all():
                groups.setdefault(group_key(work, details), []).append(node)
        return groups.get(key, [])

    def exercises(self, ids: list[int]) -> list[int]:
        query = sa.select(nodes.c.id).where(nodes.c.kind.in_(sorted(kinds.EXERCISES)))
        return list(self._conn.execute(query.where(among(self._conn, nodes.c.id, ids))).scalars())

    def of_node(self, whole: int) -> dict[int, int]:
        """The whole's resources, live or not, each with the number of `part_of` steps down to it or its concept."""
        steps, level = {whole: 0}, {whole}
        for depth in range(1, limits.NESTING + 1):
            level = {part for node in level for part in self.children.get(node, ()) if part not in steps}
            steps |= dict.fromkeys(level, depth)
            if not level:
                break
        found: dict[int, int] = {}
        for node, vocabulary in sorted(self.load(steps).items(), key=lambda one: -steps[one[0]]):
            resources = (
                self.placed(vocabulary).sources.get(node, ()) if vocabulary else {node} - self._containers
            )
            found |= dict.fromkeys(resources, steps[node])
        return found

    @cached_property
    def _containers(self) -> set[int]:
        """The resources that only hold others, as a category or a chapter does. They teach and assess nothing."""
        ids, empty = (
            sorted(self.children),
            sa.select(nodes.c.id).where(sa.func.coalesce(nodes.c.text, "") == ""),
        )
        return {
            one
            for part in chunks(len(ids))
            for one in self._conn.execute(empty.where(among(self._conn, nodes.c.id, ids[part]))).scalars()
        }


def _both_ways(links: Links) -> Graph:
    found = defaultdict[int, set[int]](set)
    for source, targets in links.items():
        for target in targets:
            found[target].add(source)
    return Graph(links, dict(found))


def _united(each: list[tuple[Links, Links]]) -> Graph:
    """From each scope's inherited and own tags. A resource that has its own in a scope inherits none there."""
    found = defaultdict[int, set[int]](set)
    for inherited, own in each:
        for resource, concepts in {**inherited, **own}.items():
            found[resource] |= concepts
    return _both_ways(dict(found))


def said_by(conn: sa.Connection, ledger: LedgerTable, scope_id: int, who: sa.Select[int]) -> Entries:
    """These actors' entries in a scope. They are read by batch, so that the algorithms' far larger part is not."""
    theirs = sa.select(batches.c.id).where(batches.c.scope_id == scope_id, batches.c.actor_id.in_(who))
    return ledger.read(conn, None, ledger.table.c.added.in_(theirs))


def _confirmed(conn: sa.Connection, scope_id: int, vocabulary: str | None) -> Graph:
    """The links for which most experts and admins are. A resource that they have reviewed is there even without one.

    They are counted again when those actors have other batches in the scope, or its concepts other merges.
    """
    theirs = sa.select(sa.func.count(), sa.func.sum(batches.c.id), sa.func.max(batches.c.at)).where(
        batches.c.scope_id == scope_id, batches.c.actor_id.in_(CURATORS), batches.c.number.is_not(None)
    )
    stamp = tuple(conn.execute(theirs).one()), vocabulary and conn.execute(merged_in(vocabulary)).all()
    return _graphs.get(scope_id, stamp, lambda: _both_ways(_tally(conn, scope_id, vocabulary)))


def _tally(conn: sa.Connection, scope_id: int, vocabulary: str | None) -> Links:
    cast, looked = (said_by(conn, ledger, scope_id, CURATORS) for ledger in (VOTES, COVERAGE))
    cast = cast[~is_derived(cast.value)]
    first = distinct_rows(cast.source, cast.target)
    source, target = cast.source[first], cast.target[first]
    pair = find_rows((cast.source, cast.target), (source, target))
    lead = np.bincount(pair, 2 * cast.yes - 1, len(first)).astype(float)
    # Where an actor has coverage and no vote, it says no.
    for span, concepts in follow_merges(conn, vocabulary, spans.load(conn, distinct(looked.value))).items():
        own, inside = looked[looked.value == span], np.isin(target, concepts)
        looks = np.searchsorted(ordered := np.sort(own.source), source, "right") - np.searchsorted(
            ordered, source
        )
        voted = find_rows((cast.source, cast.actor), (own.source, own.actor)) >= 0
        lead -= inside * (looks - np.bincount(pair, voted, len(first)))
    found: dict[int, set[int]] = {one: set() for one in looked.source.tolist()}
    for one, other in zip(source[lead > 0].tolist(), target[lead > 0].tolist(), strict=True):
        found.setdefault(one, set()).add(other)
    return found

"""A learner's request, with its names resolved to positions in a vocabulary's graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Bools, Ints, distinct
from linkify.errors import InputError
from linkify.schemas.paths import Learner
from linkify.schemas.relations import End
from linkify_api.nodes.addresses import by_label, candidates, choose, look_up
from linkify_api.paths import loading
from linkify_api.paths.graph import Graph, spread
from linkify_api.problems import NotFoundError


@dataclass(frozen=True)
class LearnerState:
    asked: Learner
    graph: Graph
    trusted: list[int]
    known: Bools
    excluded: Ints
    """The node ids of the resources that the learner excludes."""
    allowed: Bools

    @classmethod
    def of(cls, conn: sa.Connection, asked: Learner) -> Self:
        trusted = loading.actor_ids(conn, asked.trust)
        graph = loading.graph_of(conn, asked.vocabulary, trusted)
        known = graph.with_prerequisites(
            np.flatnonzero(np.isin(graph.concept_ids, _ids(conn, asked.known, "concept", asked.vocabulary)))
        )
        excluded = _ids(conn, asked.exclude, "resource", None)
        kinds = [at for at, kind in enumerate(graph.kinds) if kind in map(str.lower, asked.exclude_kinds)]
        return cls(
            asked,
            graph,
            trusted,
            known,
            excluded,
            ~np.isin(graph.resource_ids, excluded) & ~np.isin(graph.kind, kinds),
        )

    @cached_property
    def presumed(self) -> Bools:
        """What is known, and what advice puts before that."""
        return spread(self.graph.before, np.flatnonzero(self.known)) >= 0

    def concepts(self, conn: sa.Connection, names: list[str]) -> Ints:
        ids = _ids(conn, names, "concept", self.asked.vocabulary)
        numbers = np.flatnonzero(np.isin(self.graph.concept_ids, ids))
        if len(numbers) < len(ids):
            raise InputError("a retired concept cannot be asked about")
        return numbers


def _ids(conn: sa.Connection, names: list[str], sort: End, vocabulary: str | None) -> Ints:
    places = {name: candidates(name, sort, vocabulary) for name in names}
    known, ids = look_up(conn, {address for some in places.values() for address in some}), []
    for name, options in places.items():
        found = choose(name, options, known) or by_label(conn, name, sort, vocabulary)
        if found is None or found.vocabulary != vocabulary:
            raise NotFoundError(
                f"{name!r} is no " + (f"concept of {vocabulary!r}." if vocabulary else "known resource.")
            )
        ids.append(found.id)
    return distinct(np.array(ids, np.int64))

"""A collection's accepted tags, each as taught or assessed, and as confirmed or proposed."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, find_rows
from linkify.schemas.correlation import Status
from linkify_api.collections import service as collections
from linkify_api.db.bulk import among, read_columns
from linkify_api.db.tables import SCORE_UNIT, members, nodes, votes
from linkify_api.inheritance import resolving
from linkify_api.inheritance.parts import said_by
from linkify_api.inheritance.resolving import ASSESSES, PAIRED
from linkify_api.ledger.siblings import REVIEWERS
from linkify_api.ledger.tables import VOTES, is_derived
from linkify_api.related.queries import accepted

Use = Literal["teaches", "assesses"]


class Tag(NamedTuple):
    resource: int
    concept: int
    use: Use
    confirmed: bool
    probability: float

    @property
    def status(self) -> Status:
        return "confirmed" if self.confirmed else "proposed"


def of(
    conn: sa.Connection, collection: str, its_scopes: Sequence[sa.RowMapping], concepts: list[int]
) -> Iterator[Tag]:
    """The tags of its live resources in one vocabulary's scopes. Where experts have said all that a resource teaches
    or assesses, the guesses at what it is about are left out."""
    live, assessing = _resources(conn, collection)
    if not len(live):
        return
    decided: dict[Use, set[int]] = {"teaches": set(), "assesses": set()}
    structure = resolving.structure_of(conn)
    tags = {scope["id"]: _accepted(conn, scope["id"], live, concepts) for scope in its_scopes}
    guessed = {tag[0] for scope in its_scopes if scope["relation"] not in PAIRED for tag in tags[scope["id"]]}
    for scope in sorted(its_scopes, key=lambda scope: scope["relation"] not in PAIRED):
        tagged = {tag[0] for tag in tags[scope["id"]]} | guessed
        relation, bequests = scope["relation"], resolving.bequests(conn, scope, tagged, structure=structure)
        for resource, concept, said, probability in tags[scope["id"]]:
            use: Use = relation if relation in PAIRED else "assesses" if resource in assessing else "teaches"
            confirmed = said or (resource in bequests and bequests[resource].shares.get(concept) == 1)
            if confirmed or resource not in decided[use]:
                yield Tag(resource, concept, use, confirmed, probability)
        if relation in PAIRED:
            decided[relation] |= resolving.reviewed(conn, [scope["id"]])
            decided[relation] |= {one for one, bequest in bequests.items() if bequest.complete}


def _resources(conn: sa.Connection, collection: str) -> tuple[Ints, set[int]]:
    """The live ones, and those of them whose kind assesses."""
    query = sa.select(nodes.c.id, ASSESSES).join_from(members, nodes, nodes.c.id == members.c.node_id)
    its_id = collections.row(conn, collection)["id"]
    live, assesses = read_columns(
        conn, query.where(members.c.collection_id == its_id, nodes.c.status == "live")
    )
    return live, set(live[assesses > 0].tolist())


def _accepted(
    conn: sa.Connection, scope_id: int, resources: Ints, concepts: list[int]
) -> list[tuple[int, int, bool, float]]:
    """Each accepted tag's ends, whether an expert voted for it, and its probability."""
    # They are read by concept, since a resource has many more links to other resources than it has tags.
    query = sa.select(votes.c.source_id, votes.c.target_id, votes.c.score).where(
        accepted(),
        among(conn, votes.c.target_id, concepts),
        votes.c.scope_id == scope_id,
        (votes.c.source_id + 0).between(int(resources.min()), int(resources.max())),
    )
    source, target, score = read_columns(conn, query)
    said = said_by(conn, VOTES, scope_id, REVIEWERS)
    said = said[said.yes & ~is_derived(said.value)]
    by_expert = find_rows((source, target), (said.source, said.target)) >= 0
    own, columns = np.isin(source, resources), (source, target, by_expert, (score / SCORE_UNIT).round(3))
    return list(zip(*(one[own].tolist() for one in columns), strict=True))

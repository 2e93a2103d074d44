"""A collection's accepted tags, gathered by concept and by the section that holds them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import orjson
import sqlalchemy as sa

from linkify import kinds, limits
from linkify.columnar.arrays import find_rows
from linkify.schemas.correlation import Location, Status, TaggedResource
from linkify_api.caller import Caller
from linkify_api.collections import service as collections
from linkify_api.db.tables import CONSENSUS_ID, members, nodes, votes
from linkify_api.inheritance import resolving
from linkify_api.inheritance.resolving import PAIRED
from linkify_api.ledger.siblings import REVIEWERS
from linkify_api.ledger.tables import VOTES
from linkify_api.links.structure import standing
from linkify_api.nodes.reading import public_url

Use = Literal["teaches", "assesses"]


class Tag(NamedTuple):
    resource: int
    concept: int
    use: Use
    confirmed: bool
    probability: float


def best(statuses: Iterable[Status]) -> Status:
    return "confirmed" if "confirmed" in statuses else "proposed"


@dataclass(frozen=True)
class Course:
    """A collection's live resources in order, and what each is part of."""

    name: str
    resources: dict[int, sa.Row[*tuple[Any, ...]]]
    parents: dict[int, int]

    @classmethod
    def read(cls, conn: sa.Connection, name: str) -> "Course":
        query = (
            sa.select(
                nodes.c.id, nodes.c.url, nodes.c.title, nodes.c.kind, nodes.c.details, members.c.position
            )
            .join_from(members, nodes, nodes.c.id == members.c.node_id)
            .where(members.c.collection_id == collections.row(conn, name)["id"], nodes.c.status == "live")
        )
        resources = {row.id: row for row in conn.execute(query.order_by(members.c.position))}
        edges = reversed(standing(conn, ["part_of"], "source", resources))
        return cls(name, resources, {edge.source: edge.target for edge in edges if edge.target in resources})

    def tags(self, conn: sa.Connection, its_scopes: Sequence[sa.RowMapping]) -> Iterator[Tag]:
        """The accepted tags of one vocabulary's scopes. Where experts have said all that a resource teaches or
        assesses, the guesses at what it is about are left out."""
        decided: set[tuple[int, Use]] = set()
        for scope in sorted(its_scopes, key=lambda scope: scope["relation"] not in PAIRED):
            relation, bequests = scope["relation"], resolving.bequests(conn, scope)
            for resource, concept, said, probability in self._accepted(conn, scope["id"]):
                if row := self.resources.get(resource):
                    by_kind: Use = "assesses" if kinds.assesses(row.kind) else "teaches"
                    use = relation if relation in PAIRED else by_kind
                    confirmed = said or (resource in bequests and bequests[resource].shares.get(concept) == 1)
                    if confirmed or (resource, use) not in decided:
                        yield Tag(resource, concept, use, confirmed, probability)
            if relation in PAIRED:
                decided |= {(one, relation) for one in resolving.reviewed(conn, [scope["id"]])}
                decided |= {(one, relation) for one, bequest in bequests.items() if bequest.complete}

    def _accepted(self, conn: sa.Connection, scope_id: int) -> Iterator[tuple[int, int, bool, float]]:
        """Each accepted tag's ends, whether an expert voted for it, and its probability."""
        yeses = (votes.c.yes == 1) & collections.holds(conn, self.name, votes.c.source_id)
        accepted = VOTES.read(conn, scope_id, yeses, votes.c.actor_id == CONSENSUS_ID)
        said = VOTES.read(conn, scope_id, yeses, (votes.c.actor_id + 0).in_(REVIEWERS), votes.c.derived == 0)
        by_expert = find_rows((accepted.source, accepted.target), (said.source, said.target)) >= 0
        columns = (accepted.source, accepted.target, by_expert, accepted.score.round(3))
        return zip(*(one.tolist() for one in columns), strict=True)

    def locations(self, caller: Caller, tags: Iterable[Tag]) -> list[Location]:
        """In the collection's order. A resource that has the tag in two scopes is listed once, at its best."""
        strongest = {
            tag.resource: tag for tag in sorted(tags, key=lambda tag: (tag.confirmed, tag.probability))
        }
        held: dict[int, list[TaggedResource]] = defaultdict(list)
        for one in sorted(strongest, key=self._position):
            row, tag = self.resources[one], strongest[one]
            holder = next(
                (up for up in self._upward(one) if self.resources[up].kind not in kinds.EXERCISES), one
            )
            held[holder].append(
                TaggedResource(
                    title=row.title,
                    url=public_url(caller, row.url),
                    kind=row.kind,
                    status="confirmed" if tag.confirmed else "proposed",
                    probability=tag.probability,
                )
            )
        return [
            Location(
                number=self._number(one),
                title=self.resources[one].title,
                url=public_url(caller, self.resources[one].url),
                status=best(tagged.status for tagged in held[one]),
                resources=held[one],
            )
            for one in sorted(held, key=self._position)
        ]

    def _position(self, one: int) -> int:
        return int(self.resources[one].position)

    def _upward(self, one: int) -> Iterator[int]:
        """A resource, then what holds it, and so on. The limit ends a cycle."""
        for _ in range(limits.NESTING):
            yield one
            if one not in self.parents:
                return
            one = self.parents[one]

    def _number(self, one: int) -> str:
        numbers = (orjson.loads(self.resources[up].details or "{}").get("number") for up in self._upward(one))
        return str(next(filter(None, numbers), ""))

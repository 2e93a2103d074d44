"""A collection's tags, gathered by the section that holds them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import orjson
import sqlalchemy as sa

from linkify import kinds, limits
from linkify.schemas.correlation import Location, Status, TaggedResource
from linkify_api.caller import Caller
from linkify_api.collections import service as collections
from linkify_api.correlation.tags import Tag
from linkify_api.db.bulk import among
from linkify_api.db.tables import members, nodes
from linkify_api.links.structure import standing
from linkify_api.nodes.reading import public_url


def best(statuses: Iterable[Status]) -> Status:
    return "confirmed" if "confirmed" in statuses else "proposed"


@dataclass(frozen=True)
class Course:
    """Live resources of a collection, and what each is part of."""

    resources: dict[int, sa.Row[*tuple[Any, ...]]]
    parents: dict[int, int]

    @classmethod
    def read(cls, conn: sa.Connection, name: str, ids: set[int]) -> "Course":
        """These resources, and all that holds them."""
        columns = (nodes.c[column] for column in ("id", "url", "title", "kind", "details"))
        query = sa.select(*columns, members.c.position).join_from(
            members, nodes, nodes.c.id == members.c.node_id
        )
        query = query.where(
            members.c.collection_id == collections.row(conn, name)["id"], nodes.c.status == "live"
        )
        resources: dict[int, sa.Row[*tuple[Any, ...]]] = {}
        edges = []
        while ids and (rows := conn.execute(query.where(among(conn, nodes.c.id, sorted(ids)))).all()):
            resources |= {row.id: row for row in rows}
            edges += (upward := standing(conn, ["part_of"], "source", [row.id for row in rows]))
            ids = {edge.target for edge in upward} - resources.keys()
        return cls(resources, {edge.source: edge.target for edge in edges[::-1] if edge.target in resources})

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
                    status=tag.status,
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

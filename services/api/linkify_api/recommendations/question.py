"""What the module of each want is given, and what it returns.

Such a module has one function, `async def recommend(question: Question) -> list[Pick]`. It returns the picks in the
order in which to show them. The service drops the asked node and repeats, and cuts the list to the limit.

Anonymous readers get the same picks as everyone else. So a pick is a live node that is reached by accepted links,
and its reason names only the titles of live nodes: never a node's text or key, an actor, or the reason of a vote.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from linkify_api.db.database import Database, Query
from linkify_api.db.dialects import Rows

NODE = sa.bindparam("node", 0, sa.BigInteger)
"""In a statement: the id of the asked node."""
LIMIT = sa.bindparam("limit", 0, sa.BigInteger)
"""In a statement: how many picks are wanted."""


class Pick(NamedTuple):
    node: Sequence[Any]
    """The columns of `nodes.reading.BRIEF`."""
    score: float
    """From 0 to 1."""
    reason: str
    """One short sentence for a student."""


@dataclass(frozen=True, slots=True)
class Question:
    db: Database
    node_id: int
    collections: Sequence[str]
    limit: int

    async def fetch(self, build: Callable[..., Query], *shape: Any, **values: Any) -> Rows:
        """Run `build(number of collections, *shape)`, which is compiled once and may use `NODE` and `LIMIT`."""
        named = {f"collection{at}": name for at, name in enumerate(self.collections)}
        values = {"node": self.node_id, "limit": self.limit, **named, **values}
        return await self.db.fetch(build, len(named), *shape, **values)

"""Related search through a concept's descendants, and through `same_as` into other vocabularies."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, distinct_rows
from linkify.schemas.related import RelatedFilter
from linkify_api.caller import Caller
from linkify_api.db.bulk import among, read_columns
from linkify_api.db.database import Database
from linkify_api.db.dialects import int_rows
from linkify_api.db.tables import SCORE_UNIT, nodes, relations, scopes
from linkify_api.links import structure
from linkify_api.nodes.reading import BRIEF, briefs
from linkify_api.paging import decode_place, encode_cursor
from linkify_api.related import queries
from linkify_api.related.service import Json, Search, node_named

_TAGS = 1_000
"""Of a node's own concepts, so many are followed into other vocabularies."""
_FEW = 30
"""The most statements that read one reached node's best links each. Past that, all links are read at once."""
_SPARE = 200
"""Links read beyond a page, since those between the reached nodes are left out."""


@dataclass(frozen=True)
class WideSearch:
    db: Database
    caller: Caller
    wanted: RelatedFilter
    after: str | None

    async def page(self, node_id: int) -> Json:
        search, tags = await Search.prepare(self.db, self.caller, self.wanted), []
        if self.wanted.same_as:
            own = self.wanted.model_copy(
                update={"kind": ["concept"], "vocabulary": None, "collection": [], "limit": _TAGS}
            )
            tags = (await (await Search.prepare(self.db, self.caller, own)).page(node_id))["items"]
        start = decode_place(self.after)
        reach = partial(structure.reach, descendants=self.wanted.descendants, same_as=self.wanted.same_as)
        reached = await self.db.read(reach, node_id)
        if len(reached) * max(len(search.trusted), 1) <= _FEW:
            links = await _first_links(search, list(reached), start + self.wanted.limit + _SPARE)
        else:
            links = await self.db.read(_all_links, search, list(reached))
        return await self.db.read(_page, search, node_id, reached, links, tags, self.wanted, start)

    async def page_at(self, name: str) -> Json | None:
        node_id = await node_named(self.db, self.caller, name)
        return await self.page(node_id) if node_id else None


async def _first_links(search: Search, ids: list[int], count: int) -> Ints:
    """Like `_all_links`, but only the best `count` of each node."""
    pages = await asyncio.gather(*(search.rows(search.shape, node=one, limit=count) for one in ids))
    links = [
        (near, far, score, scope, link, inward)
        for near, page in zip(ids, pages, strict=True)
        for score, scope, inward, link, _, _, _, far, *_ in page
    ]
    return np.array(links, np.int64).reshape(-1, 6).T


def _all_links(conn: sa.Connection, search: Search, ids: list[int]) -> Ints:
    """Six columns: the near and the far node, the score, the scope, the link, and whether it is inward."""
    given = sa.select(int_rows(conn, id=np.array(sorted(ids), np.int64)).c.id)
    sides = (queries.links_around(search.shape, inward, given) for inward in (False, True))
    return np.concatenate([read_columns(conn, side.params(search.values)) for side in sides], axis=1)


def _page(
    conn: sa.Connection,
    search: Search,
    node_id: int,
    reached: dict[int, float],
    links: Ints,
    tags: list[Json],
    wanted: RelatedFilter,
    start: int,
) -> Json:
    """Each node comes once for a relation and direction, at its best. A score is the product along the way."""
    end = start + wanted.limit
    items = _best_links(conn, search, node_id, reached, links, end + 1)
    if outside := [tag for tag in tags if tag["node"]["id"] not in reached]:
        items += _carried_over(conn, search.caller, outside, wanted)
    best: dict[tuple[Any, ...], Json] = {}
    for item in sorted(
        items, key=lambda item: (-item["score"], "via" in item, item["node"]["id"], item["link"])
    ):
        if item["score"] >= wanted.min_score and item["node"]["id"] != node_id:
            best.setdefault((item["node"]["id"], item["relation"], item["direction"]), item)
    chosen = list(best.values())[start:end]
    through = briefs(conn, search.caller, [item["via"] for item in chosen if "via" in item])
    chosen = [item | {"via": through[item["via"]].model_dump()} if "via" in item else item for item in chosen]
    return {"items": chosen, "next": encode_cursor([end]) if len(best) > end else None}


def _best_links(
    conn: sa.Connection, search: Search, node_id: int, reached: dict[int, float], links: Ints, count: int
) -> list[Json]:
    """The reached nodes' links are ranked as arrays, so that only the first `count` become objects."""
    ids = np.array(sorted(reached), np.int64)
    near, far, units, scope, link, inward = links
    score = units / SCORE_UNIT * np.array([reached[one] for one in ids.tolist()])[np.searchsorted(ids, near)]

    of_scopes = sa.select(scopes.c.id, relations).join(relations, relations.c.name == scopes.c.relation)
    known = conn.execute(of_scopes.order_by(scopes.c.id)).all()
    place = np.searchsorted([one.id for one in known], scope)
    relation = np.unique([one.name for one in known], return_inverse=True)[1][place]
    symmetric = np.array([one.symmetric for one in known], np.bool_)[place]
    followed = np.array([one.name in ("part_of", "same_as") for one in known], np.bool_)[place]

    indirect = near != node_id
    order = np.lexsort((link, far, indirect, -score))
    order = order[((far != node_id) & ~(indirect & followed & np.isin(far, ids)))[order]]
    direction = inward * ~symmetric
    best = order[np.sort(distinct_rows(far[order], relation[order], direction[order]))[:count]]

    shown = {row.id: row for row in conn.execute(sa.select(*BRIEF).where(among(conn, nodes.c.id, far[best])))}
    rows = []
    for at in best:
        one = known[place[at]]
        label = one.inverse_label if direction[at] else one.label
        rows.append((0, one.id, inward[at], int(link[at]), one.name, one.symmetric, label, *shown[far[at]]))
    return [
        item | {"score": float(score[at])} | ({"via": int(near[at])} if indirect[at] else {})
        for at, item in zip(best, search.items(rows), strict=True)
    ]


def _carried_over(conn: sa.Connection, caller: Caller, tags: list[Json], wanted: RelatedFilter) -> list[Json]:
    if wanted.collection or (wanted.kind and "concept" not in wanted.kind):
        return []
    equal = structure.equivalents(conn, {tag["node"]["id"] for tag in tags})
    shown = briefs(conn, caller, (there for _, there, _ in equal))
    return [
        tag | {"node": shown[there].model_dump(), "score": tag["score"] * chance, "via": here}
        for here, there, chance in equal
        if shown[there].vocabulary and wanted.vocabulary in (None, shown[there].vocabulary)
        for tag in tags
        if tag["node"]["id"] == here
    ]

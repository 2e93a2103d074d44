"""Related search through a concept's descendants, and through `same_as` into other vocabularies."""

from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from linkify.schemas.related import RelatedFilter
from linkify_api.auth.caller import Caller
from linkify_api.db.database import Database
from linkify_api.http.paging import decode_place, encode_cursor
from linkify_api.links import structure
from linkify_api.nodes.reading import briefs
from linkify_api.related.service import Json, Search, node_named

_TAGS = 1_000
"""Of a node's own concepts, so many are followed into other vocabularies."""


@dataclass(frozen=True)
class WideSearch:
    db: Database
    caller: Caller
    wanted: RelatedFilter
    after: str | None

    async def page(self, node_id: int) -> Json:
        return await _page(self.db, self.caller, node_id, self.wanted, self.after)

    async def page_at(self, name: str) -> Json | None:
        node_id = await node_named(self.db, self.caller, name)
        return await self.page(node_id) if node_id else None


async def _page(db: Database, caller: Caller, node_id: int, wanted: RelatedFilter, after: str | None) -> Json:
    """Each node comes once for a relation and direction, at its best. A score is the product along the way."""
    start = decode_place(after)
    end = start + wanted.limit
    search = await Search.prepare(db, caller, wanted)
    reached = await db.read(structure.reach, node_id, descendants=wanted.descendants, same_as=wanted.same_as)
    # The best of all are among the best of each, once the links within the reached nodes are set aside.
    deeper = replace(search, values=search.values | {"limit": end + 2 + 2 * len(reached)})
    items = [
        item | ({} if via == node_id else {"score": item["score"] * chance, "via": via})
        for via, chance in reached.items()
        for item in (await deeper.page(via))["items"]
        if via == node_id
        or item["node"]["id"] not in reached
        or item["relation"] not in ("part_of", "same_as")
    ]
    if wanted.same_as:
        own = wanted.model_copy(update={"kind": ["concept"], "vocabulary": None, "limit": _TAGS})
        tags = (await (await Search.prepare(db, caller, own)).page(node_id))["items"]
        items += await db.read(
            _carried_over, caller, [tag for tag in tags if tag["node"]["id"] not in reached], wanted
        )
    best: dict[tuple[Any, ...], Json] = {}
    for item in sorted(
        items, key=lambda item: (-item["score"], "via" in item, item["node"]["id"], item["link"])
    ):
        if item["score"] >= wanted.min_score and item["node"]["id"] != node_id:
            best.setdefault((item["node"]["id"], item["relation"], item["direction"]), item)
    chosen = list(best.values())[start:end]
    through = await db.read(briefs, caller, [item["via"] for item in chosen if "via" in item])
    chosen = [item | {"via": through[item["via"]].model_dump()} if "via" in item else item for item in chosen]
    return {"items": chosen, "next": encode_cursor([end]) if len(best) > end else None}


def _carried_over(conn: sa.Connection, caller: Caller, tags: list[Json], wanted: RelatedFilter) -> list[Json]:
    if wanted.kind and "concept" not in wanted.kind:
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

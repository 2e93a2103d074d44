"""Pages for looking around: search, vocabularies, and a node with its links."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated, Any, get_args

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response

from linkify.schemas.base import Key, Page, Slug
from linkify.schemas.nodes import Concept, Node, Resource
from linkify.schemas.recommendations import RECOMMENDING, RecommendationFilter, Want
from linkify.schemas.related import RelatedFilter, SimilarFilter
from linkify_api.auth.permissions import Reader
from linkify_api.caller import Caller
from linkify_api.collections import service as collections
from linkify_api.concepts import service as concepts
from linkify_api.concepts import tree
from linkify_api.concepts.chapters import chapters
from linkify_api.db.bulk import among
from linkify_api.db.database import Database
from linkify_api.db.tables import nodes
from linkify_api.http.context import Db, PathId
from linkify_api.links import service as links
from linkify_api.nodes import reading
from linkify_api.paging import Cursor
from linkify_api.recommendations.service import recommend
from linkify_api.related import similar
from linkify_api.related.service import Search
from linkify_api.relations import service as relations
from linkify_api.resources import service as resources
from linkify_api.scopes import service as scopes
from linkify_api.vocabularies import service as vocabularies
from linkify_api.web.captions import captions
from linkify_api.web.overview import ALL, ChosenCollection
from linkify_api.web.rendering import page, page_in_thread, wants_page

router = APIRouter()
_SHOWN, _AROUND = 12, 7


@router.get("/browse")
async def browse(
    request: Request,
    db: Db,
    me: Reader,
    q: Annotated[str, Query(max_length=500)] = "",
    kind: Slug | None = None,
    collection: ChosenCollection = "",
    after: Cursor | None = None,
) -> Response:
    def read(conn: sa.Connection) -> Response:
        found: Page[Node] | Page[Resource]
        if collection and not q.strip() and kind != "concept":  # In the collection's order.
            found = resources.listing(
                conn, me, resources.ResourceFilter(collection=collection, kind=kind, after=after, limit=30)
            )
        else:
            of_kind, within = kind or (None if q.strip() else "resource"), [collection] if collection else []
            found = reading.search(
                conn, me, reading.SearchFilter(q=q, kind=of_kind, collection=within, after=after, limit=30)
            )
        listed = [] if q.strip() or after or collection else vocabularies.listing(conn, ALL).items
        return page(
            request,
            "browse",
            me,
            q=q,
            kind=kind,
            vocabularies=listed,
            found=found,
            captions=captions(conn, found.items),
            collection=collection or None,
            collections=collections.titles(conn),
        )

    return await db.read(read)


class TreePiece(tree.Level):
    chapter: Slug | None = None


@router.get("/vocabularies/{name}")
async def vocabulary(
    request: Request, db: Db, me: Reader, name: Slug, level: Annotated[TreePiece, Query()]
) -> Response:
    """The page; or with `under`, `chapter` or `after`, a piece of its tree."""

    def read(conn: sa.Connection) -> Response:
        its_chapters = {} if level.under else chapters(conn, name)
        if level.chapter:
            one = its_chapters.get(level.chapter)
            listed = among(conn, nodes.c.id, one.concepts if one else [])
        else:
            listed = ~among(
                conn, nodes.c.id, sorted(at for one in its_chapters.values() for at in one.concepts)
            )
        branches = tree.level(conn, me, name, level, listed)
        return page(
            request,
            "branches" if level.under or level.chapter or level.after else "vocabulary",
            me,
            name=name,
            branches=branches,
            captions=captions(conn, branches.items),
            under=level.under,
            chapter=level.chapter,
            chapters=its_chapters,
            vocabulary=vocabularies.get(conn, name),
        )

    return await db.read(read)


@router.get("/resources/{id}")
async def resource(
    request: Request,
    db: Db,
    me: Reader,
    id: PathId,
    relation: Slug | None = None,
    after: Cursor | None = None,
) -> Response:
    return await _node_page(request, db, me, await db.read(resources.get, me, id), relation, after)


@router.get("/parts/{course}/{key}", response_model=None)
async def part(
    request: Request,
    db: Db,
    me: Reader,
    course: Slug,
    key: Slug,
    relation: Slug | None = None,
    after: Cursor | None = None,
) -> Response | Resource:
    """The own URL of a course's part: a page for a browser, JSON for a program."""
    found = await db.read(resources.by_key, me, f"{course}:{key}")
    return await _node_page(request, db, me, found, relation, after) if wants_page(request) else found


@router.get("/concepts/{vocabulary}/{key:path}", response_model=None)
async def concept(
    request: Request,
    db: Db,
    me: Reader,
    vocabulary: Slug,
    key: Key,
    relation: Slug | None = None,
    after: Cursor | None = None,
) -> Response | Concept:
    """A concept's own URL: a page for a browser, JSON for a program."""
    found = await db.read(concepts.by_key, me, vocabulary, key)
    return await _node_page(request, db, me, found, relation, after) if wants_page(request) else found


@router.get("/resources/{id}/similar")
async def similar_resources(request: Request, db: Db, me: Reader, id: PathId) -> Response:
    return await page_in_thread(
        request, "similar", me, found=await db.read(similar.similar, me, id, SimilarFilter(limit=8), None)
    )


@dataclass(frozen=True)
class Neighbour:
    node: dict[str, Any]
    label: str


async def _node_page(
    request: Request, db: Database, me: Caller, node: Resource | Concept, only: str | None, after: str | None
) -> Response:
    def read(conn: sa.Connection) -> tuple[Any, ...]:
        known = {one.name: one for one in relations.listing(conn, ALL).items}
        return (
            known,
            scopes.relations_into(conn, node.vocabulary),
            links.around(conn, me, node.id, _SHOWN * 8),
        )

    known, inward, own = await db.read(read)
    incoming = {}
    for name in [only] if only else [name for name in inward if not known[name].symmetric]:
        search = await Search.prepare(
            db, me, RelatedFilter(relation=[name], direction="in", limit=100 if only else _SHOWN), after
        )
        if (found := await search.page(node.id))["items"]:
            incoming[name] = found
    outgoing = defaultdict(list)
    for link, mine in own:
        outgoing[link.relation].append(
            (link, link.target if link.source.id == node.id else link.source, mine)
        )
    left = _spread(
        [
            [Neighbour(item["node"], item["label"]) for item in found["items"]]
            for name, found in incoming.items()
            if name not in RECOMMENDING
        ]
    )
    right = _spread(
        [
            [Neighbour(dict(other), known[name].label) for link, other, _ in rows if link.accepted]
            for name, rows in outgoing.items()
            if name not in RECOMMENDING
        ]
    )
    shown = [node, *(other for rows in outgoing.values() for _, other, _ in rows)]
    shown += [Node.model_validate(item["node"]) for found in incoming.values() for item in found["items"]]
    wants = () if only or node.vocabulary else get_args(Want)
    recommended = {want: await recommend(db, me, node.id, RecommendationFilter(want=want)) for want in wants}
    shown += [Node.model_validate(item["node"]) for items in recommended.values() for item in items]
    return await page_in_thread(
        request,
        "node",
        me,
        node=node,
        captions=await db.read(captions, shown),
        relations=known,
        incoming=incoming,
        outgoing=outgoing,
        left=left,
        right=right,
        only=only,
        folded=() if only else RECOMMENDING,
        recommended=recommended,
    )


def _spread(groups: list[list[Neighbour]]) -> list[Neighbour]:
    """As many as the picture holds, with some of each relation."""
    places = sorted((rank, at) for at, group in enumerate(groups) for rank in range(len(group)))[:_AROUND]
    return [groups[at][rank] for rank, at in sorted(places, key=lambda place: place[::-1])]

"""Pages about the whole install: home, actors, gaps, and the snippet for sites."""

from typing import Annotated, Any, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response

from linkify.report import strengths
from linkify.schemas.base import ActorName, Slug
from linkify.schemas.scopes import Scope
from linkify_api.actors import keys
from linkify_api.actors import service as actors
from linkify_api.auth.permissions import Reader
from linkify_api.collections import service as collections
from linkify_api.gaps import service as gaps
from linkify_api.http.context import Db, context_of
from linkify_api.paging import Cursor, Paging
from linkify_api.scopes import findings
from linkify_api.scopes import service as scopes
from linkify_api.scopes.endpoints import SCOPE_NAME
from linkify_api.scopes.titles import scope_titles, vocabulary_titles
from linkify_api.vocabularies import service as vocabularies
from linkify_api.web import names, progress
from linkify_api.web.captions import captions
from linkify_api.web.rendering import page

router = APIRouter()
ALL = Paging(limit=1000)
COLLECTIONS_ON_HOME = 12
ChosenCollection = Annotated[Slug | Literal[""], Query()]
"""Empty, as a form sends it, for all collections."""
ChosenVocabulary = ChosenCollection
ChosenScope = Annotated[str | None, Query(pattern=SCOPE_NAME, max_length=201)]


def all_scopes(conn: sa.Connection) -> list[Scope]:
    """Those with the most work left first."""
    found = scopes.listing(conn, scopes.ScopeFilter(limit=ALL.limit))
    listed = found.items
    while found.next:
        found = scopes.listing(conn, scopes.ScopeFilter(limit=ALL.limit, after=found.next))
        listed += found.items
    return sorted(
        listed,
        key=lambda one: (not one.vocabulary, -(one.summary.unresolved if one.summary else 0), one.name),
    )


def choose_scope(conn: sa.Connection, name: str | None, *, tags: bool = True) -> dict[str, Any]:
    """For a page that is about one scope: that scope, and the others to choose from."""
    choices = [one for one in all_scopes(conn) if one.vocabulary or not tags]
    return {
        "scopes": choices,
        "scope_titles": scope_titles(conn, choices),
        "collections": collections.titles(conn),
        "scope": scopes.get(conn, name) if name else next(iter(choices), None),
    }


@router.get("/")
async def home(
    request: Request, db: Db, me: Reader, after: Cursor | None = None, start: Annotated[int, Query(ge=0)] = 0
) -> Response:
    """`after` pages through the collections, and `start` through the scopes."""

    def read(conn: sa.Connection) -> Response:
        found = collections.listing(conn, Paging(limit=COLLECTIONS_ON_HOME, after=after))
        return page(
            request,
            "home",
            me,
            found=found,
            titles=collections.titles(conn),
            progress={one.name: progress.of(conn, one) for one in found.items},
            scopes=all_scopes(conn),
            start=start,
            vocabularies=vocabulary_titles(conn),
        )

    return await db.read(read)


@router.get("/actors")
async def leaderboard(
    request: Request, db: Db, me: Reader, scope: ChosenScope = None, start: Annotated[int, Query(ge=0)] = 0
) -> Response:
    def read(conn: sa.Connection) -> Response:
        chosen = choose_scope(conn, scope, tags=False)
        found = chosen["scope"] and findings.assessment(conn, scopes.find(conn, chosen["scope"].name)["id"])
        return page(request, "actors", me, report=found and found.report, start=start, **chosen)

    return await db.read(read)


@router.get("/actors/{name}")
async def actor(request: Request, db: Db, me: Reader, name: ActorName, scope: ChosenScope = None) -> Response:
    def read(conn: sa.Connection) -> Response:
        shown, voted_in = actors.get(conn, name), actors.scopes_of(conn, name)
        choices = [one for one in all_scopes(conn) if one.name in voted_in]
        current = next((one for one in choices if one.name == scope), next(iter(choices), None))
        found = findings.assessment(conn, scopes.find(conn, current.name)["id"]) if current else None
        own = next((one for one in found.report.actors if one.name == name), None) if found else None
        by_concept = strengths(found, name, 10) if found else None
        listed = [one.concept for one in by_concept.best + by_concept.worst] if by_concept else []
        concepts = vocabularies.concepts_by_key(conn, me, current.vocabulary or "", listed) if current else {}
        manages = keys.manages(me, actors.row(conn, name))
        issued = keys.listing(conn, me, name, ALL).items if manages else None
        return page(
            request,
            "actor",
            me,
            actor=shown,
            scope=current,
            scopes=choices,
            own=own,
            by_concept=by_concept,
            concepts=concepts,
            codes=names.codes(conn, concepts.values()),
            scope_titles=scope_titles(conn, choices),
            keys=issued,
        )

    return await db.read(read)


@router.get("/gaps")
async def list_gaps(
    request: Request,
    db: Db,
    me: Reader,
    vocabulary: Slug | None = None,
    gap: Literal["teaches", "assesses", "untagged"] = "teaches",
    collection: ChosenCollection = "",
    after: Cursor | None = None,
) -> Response:
    def read(conn: sa.Connection) -> Response:
        titles = vocabulary_titles(conn)
        chosen, found = vocabulary or min(titles, default=None), None
        if chosen and gap == "untagged":
            found = gaps.resources(
                conn, me, gaps.ResourceGap(vocabulary=chosen, collection=collection or None, after=after)
            )
        elif chosen:
            found = gaps.concepts(
                conn,
                me,
                gaps.Gap(vocabulary=chosen, relation=gap, collection=collection or None, after=after),
            )
        return page(
            request,
            "gaps",
            me,
            titles=titles,
            vocabulary=chosen,
            gap=gap,
            captions=captions(conn, found.items if found else []),
            collection=collection,
            found=found,
            collections=collections.titles(conn),
        )

    return await db.read(read)


@router.get("/sites")
async def for_sites(request: Request, me: Reader) -> Response:
    return page(request, "sites", me, settings=context_of(request).settings)

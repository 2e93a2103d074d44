"""The admins' pages."""

from collections.abc import Callable
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response

from linkify.consensus.methods import METHOD_NAMES
from linkify.schemas.base import ActorKind, Slug
from linkify_api.actors import service as actors
from linkify_api.auth import audit_log as audit
from linkify_api.auth.permissions import AdminReader
from linkify_api.caller import Caller
from linkify_api.concepts import service as concepts
from linkify_api.concepts import twins
from linkify_api.db.database import Database
from linkify_api.http.context import Db
from linkify_api.paging import Cursor, Paging
from linkify_api.paths.endpoints import list_cycles
from linkify_api.relations import service as relations
from linkify_api.scopes import runs
from linkify_api.uploads import history as uploads
from linkify_api.vocabularies import service as vocabularies
from linkify_api.web.overview import ALL, ChosenScope, choose_scope
from linkify_api.web.rendering import page, page_in_thread

router = APIRouter(prefix="/admin")


async def _show(
    request: Request, db: Database, me: Caller, name: str, read: Callable[[sa.Connection], dict[str, Any]]
) -> Response:
    return await db.read(lambda conn: page(request, f"admin_{name}", me, section=name, **read(conn)))


@router.get("")
async def people(
    request: Request,
    db: Db,
    me: AdminReader,
    kind: Annotated[ActorKind, Query()] = "person",
    after: Cursor | None = None,
) -> Response:
    wanted = actors.ActorFilter(kind=kind, after=after)
    return await _show(
        request, db, me, "people", lambda conn: {"kind": kind, "found": actors.listing(conn, wanted)}
    )


@router.get("/vocabularies")
async def list_vocabularies(request: Request, db: Db, me: AdminReader) -> Response:
    def read(conn: sa.Connection) -> dict[str, Any]:
        return {
            "found": vocabularies.listing(conn, ALL).items,
            "relations": relations.listing(conn, ALL).items,
        }

    return await _show(request, db, me, "vocabularies", read)


@router.get("/twins")
async def list_twins(
    request: Request, db: Db, me: AdminReader, vocabulary: Slug | None = None, after: Cursor | None = None
) -> Response:
    def read(conn: sa.Connection) -> dict[str, Any]:
        names = vocabularies.names(conn)
        chosen = vocabulary or next(iter(names), None)
        found = twins.listing(conn, me, chosen, Paging(limit=50, after=after)) if chosen else None
        ids = [one.id for pair in (found.items if found else []) for one in (pair.first, pair.second)]
        return {
            "names": names,
            "vocabulary": chosen,
            "found": found,
            "descriptions": concepts.descriptions(conn, ids),
        }

    return await _show(request, db, me, "twins", read)


@router.get("/cycles")
async def cycles(
    request: Request, db: Db, me: AdminReader, vocabulary: Slug | None = None, after: Cursor | None = None
) -> Response:
    names = await db.read(vocabularies.names)
    chosen = vocabulary or next(iter(names), None)
    found = await list_cycles(db, me, chosen, Paging(limit=20, after=after)) if chosen else None
    return await page_in_thread(
        request, "admin_cycles", me, section="cycles", names=names, vocabulary=chosen, found=found
    )


@router.get("/relations")
async def list_relations(request: Request, db: Db, me: AdminReader) -> Response:
    return await _show(
        request, db, me, "relations", lambda conn: {"found": relations.listing(conn, ALL).items}
    )


@router.get("/scopes")
async def scope_settings(request: Request, db: Db, me: AdminReader, scope: ChosenScope = None) -> Response:
    def read(conn: sa.Connection) -> dict[str, Any]:
        chosen = choose_scope(conn, scope, tags=False)
        return chosen | {
            "methods": METHOD_NAMES,
            "runs": chosen["scope"] and runs.listing(conn, chosen["scope"].name, Paging(limit=20)).items,
        }

    return await _show(request, db, me, "scopes", read)


@router.get("/history")
async def history(request: Request, db: Db, me: AdminReader, after: Cursor | None = None) -> Response:
    def read(conn: sa.Connection) -> dict[str, Any]:
        return {
            "uploads": uploads.listing(conn, me, Paging(limit=10)),
            "found": audit.listing(conn, Paging(limit=50, after=after)),
        }

    return await _show(request, db, me, "history", read)

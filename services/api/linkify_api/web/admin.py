"""The admins' pages."""

from collections.abc import Callable
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response

from linkify.consensus.methods import METHOD_NAMES
from linkify.schemas.base import ActorKind, Slug
from linkify_api.actors import service as actors
from linkify_api.actors import sessions
from linkify_api.auth import audit_log as audit
from linkify_api.auth.permissions import AdminReader
from linkify_api.caller import Caller
from linkify_api.concepts import service as concepts
from linkify_api.concepts import twins
from linkify_api.db.database import Database
from linkify_api.http.context import Db
from linkify_api.inheritance import resolving
from linkify_api.paging import Cursor, Paging
from linkify_api.paths.endpoints import load_modules
from linkify_api.relations import service as relations
from linkify_api.scopes import runs
from linkify_api.scopes import service as scopes
from linkify_api.scopes.titles import vocabulary_titles
from linkify_api.uploads import history as uploads
from linkify_api.uploads.undo import standing_undos
from linkify_api.vocabularies import service as vocabularies
from linkify_api.web.names import codes
from linkify_api.web.overview import ALL, ChosenScope, choose_scope
from linkify_api.web.rendering import page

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

    def read(conn: sa.Connection) -> dict[str, Any]:
        found = actors.listing(conn, wanted)
        return {
            "kind": kind,
            "authors": actors.AUTHORS,
            "found": found,
            "access": sessions.access(conn, [one.name for one in found.items]),
        }

    return await _show(request, db, me, "people", read)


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
        shown = [one for pair in (found.items if found else []) for one in (pair.first, pair.second)]
        ids = [one.id for one in shown]
        return {
            "names": names,
            "vocabulary": chosen,
            "found": found,
            "titles": vocabulary_titles(conn),
            "codes": codes(conn, shown),
            "tags": twins.tag_counts(conn, ids),
            "descriptions": concepts.descriptions(conn, ids),
        }

    return await _show(request, db, me, "twins", read)


@router.get("/cycles")
async def list_cycles(
    request: Request, db: Db, me: AdminReader, after: Cursor | None = None, parts_after: Cursor | None = None
) -> Response:
    await load_modules()
    from linkify_api.paths import cycles

    def read(conn: sa.Connection) -> dict[str, Any]:
        prerequisites = cycles.everywhere(conn, me, "prerequisite_of", Paging(limit=20, after=after))
        wholes = cycles.everywhere(conn, me, "part_of", Paging(limit=20, after=parts_after))
        shown = (one for cycle in (*prerequisites.items, *wholes.items) for one in cycle.concepts)
        return {
            "prerequisites": prerequisites,
            "wholes": wholes,
            "codes": codes(conn, shown),
            "titles": vocabulary_titles(conn),
        }

    return await _show(request, db, me, "cycles", read)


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
            "inherits": chosen["scope"] and resolving.standing(conn, scopes.find(conn, chosen["scope"].name)),
            "runs": chosen["scope"] and runs.listing(conn, chosen["scope"].name, Paging(limit=20)).items,
        }

    return await _show(request, db, me, "scopes", read)


@router.get("/history")
async def history(
    request: Request,
    db: Db,
    me: AdminReader,
    by: Annotated[ActorKind, Query()] = "person",
    after: Cursor | None = None,
    older: Cursor | None = None,
) -> Response:
    def read(conn: sa.Connection) -> dict[str, Any]:
        listed = uploads.listing(conn, me, Paging(limit=10, after=older), undos=False, by=by)
        ids, undos = [one.id for one in listed.items], standing_undos(conn)
        return {
            "by": by,
            "uploads": listed,
            "undos": undos,
            "summaries": uploads.summaries(conn, [undos[one] for one in ids if one in undos]),
            "tagged_in": uploads.vocabularies_of(conn, ids),
            "titles": vocabulary_titles(conn),
            "found": audit.listing(conn, Paging(limit=50, after=after)),
        }

    return await _show(request, db, me, "history", read)

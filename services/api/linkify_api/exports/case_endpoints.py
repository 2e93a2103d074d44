"""CASE's read endpoints for documents, packages and items, in versions 1.0 and 1.1."""

from typing import Annotated, Any, Literal
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, Query, Response

from linkify import limits
from linkify_api.auth.caller import Caller
from linkify_api.auth.permissions import Reader
from linkify_api.db.tables import nodes, vocabularies
from linkify_api.exports.vocabularies import catalog_of, concept_row, vocabulary_row
from linkify_api.http.context import Db
from linkify_api.problems import NotFoundError
from linkify_api.vocabularies import service

PREFIX = "/ims/case/"
router = APIRouter(prefix=PREFIX + "{version}", tags=["CASE"])
Version = Literal["v1p0", "v1p1"]
_NUMBERS: dict[Version, Literal["1.0", "1.1"]] = {"v1p0": "1.0", "v1p1": "1.1"}
Json = dict[str, Any]


def _document(caller: Caller, row: sa.RowMapping, version: Version) -> Json:
    from linkify.formats.standards import case_document

    return case_document(vocabulary_row(row), caller.origin, _NUMBERS[version])


def _first(conn: sa.Connection, query: sa.Select[Any], identifier: UUID) -> sa.RowMapping:
    if row := conn.execute(query.limit(1)).mappings().first():
        return row
    raise NotFoundError(f"Nothing has the identifier {identifier}.")


def _vocabulary(conn: sa.Connection, identifier: UUID) -> sa.RowMapping:
    query = sa.select(vocabularies).where(sa.func.lower(vocabularies.c.identifier) == str(identifier))
    return _first(conn, query.order_by(vocabularies.c.created_at), identifier)


@router.get("/CFDocuments")
async def list_case_documents(
    db: Db,
    caller: Reader,
    version: Version,
    response: Response,
    limit: Annotated[int, Query(ge=1, le=limits.PAGE_SIZE)] = 100,
    offset: Annotated[int, Query(ge=0, le=2**31)] = 0,
) -> Json:
    """Paged by offset, as CASE asks."""
    rows = await db.read(
        lambda conn: conn.execute(sa.select(vocabularies).order_by(vocabularies.c.name)).mappings().all()
    )
    response.headers["X-Total-Count"] = str(len(rows))
    return {"CFDocuments": [_document(caller, row, version) for row in rows[offset : offset + limit]]}


@router.get("/CFDocuments/{identifier}")
async def get_case_document(db: Db, caller: Reader, version: Version, identifier: UUID) -> Json:
    return _document(caller, await db.read(_vocabulary, identifier), version)


@router.get("/CFPackages/{identifier}")
async def get_case_package(db: Db, caller: Reader, version: Version, identifier: UUID) -> Json:
    def read(conn: sa.Connection) -> Json:
        from linkify.formats.standards import case_package

        return case_package(
            catalog_of(conn, caller, _vocabulary(conn, identifier)["name"]), caller.origin, _NUMBERS[version]
        )

    return await db.read(read)


@router.get("/CFItems/{identifier}")
async def get_case_item(db: Db, caller: Reader, version: Version, identifier: UUID) -> Json:
    def read(conn: sa.Connection) -> Json:
        from linkify.formats.standards import case_item

        spellings = nodes.c.identifier.in_([str(identifier), str(identifier).upper()])
        query = sa.select(nodes).where(spellings, nodes.c.identifier.is_not(None), nodes.c.status == "live")
        row = _first(conn, query.order_by(nodes.c.id), identifier)
        return case_item(
            concept_row(row),
            vocabulary_row(service.row(conn, row["vocabulary"])),
            caller.origin,
            _NUMBERS[version],
        )

    return await db.read(read)

"""CASE's read endpoints for documents, packages, items and their associations, in versions 1.0 and 1.1."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import orjson
import sqlalchemy as sa
from fastapi import APIRouter, Depends, Query, Request, Response

from linkify_api.auth.permissions import Permission
from linkify_api.caller import Caller
from linkify_api.exports import case_service
from linkify_api.exports.case_errors import DOCUMENTED, PREFIX
from linkify_api.exports.case_query import DocumentQuery, Json
from linkify_api.http.context import Db, context_of, origin_of
from linkify_api.problems import UnauthorizedError

router = APIRouter(prefix=PREFIX + "{version}", tags=["CASE"], responses=DOCUMENTED)
Version = Literal["v1p0", "v1p1"]
_NUMBERS: dict[Version, Literal["1.0", "1.1"]] = {"v1p0": "1.0", "v1p1": "1.1"}


class _ReaderOrKeyless(Permission):
    """Lets a caller without a key through as anonymous, whether or not anonymous reading is on."""

    async def __call__(self, request: Request) -> Caller:
        try:
            return await super().__call__(request)
        except UnauthorizedError:
            if "authorization" in request.headers:
                raise
        context = context_of(request)
        context.rates.admit(request.client and request.client.host, context.settings.rate_limit / 10)
        return Caller(origin_of(request))


Consumer = Annotated[
    Caller,
    Depends(_ReaderOrKeyless(lambda who: not who.is_combiner, "The combiner's key reads no vocabulary.")),
]


def _encoded(
    conn: sa.Connection, read: Callable[..., Json], caller: Caller, version: Version, *args: Any
) -> Response:
    """Encodes in the reader's thread, since a package can be large."""
    return Response(orjson.dumps(read(conn, caller, _NUMBERS[version], *args)), media_type="application/json")


@router.get("/CFDocuments")
async def list_case_documents(
    db: Db, caller: Consumer, version: Version, response: Response, wanted: Annotated[DocumentQuery, Query()]
) -> Json:
    """Paged by offset, as CASE asks. Without a key, only the published vocabularies."""
    documents, total = await db.read(case_service.documents, caller, _NUMBERS[version], wanted)
    response.headers["X-Total-Count"] = str(total)
    response.headers["Link"] = wanted.link_header(f"{caller.origin}{PREFIX}{version}/CFDocuments", total)
    return {"CFDocuments": documents}


@router.get("/CFDocuments/{identifier}", response_model=Json)
async def get_case_document(db: Db, caller: Consumer, version: Version, identifier: str) -> Response:
    return await db.read(_encoded, case_service.document, caller, version, identifier)


@router.get("/CFPackages/{identifier}", response_model=Json)
async def get_case_package(db: Db, caller: Consumer, version: Version, identifier: str) -> Response:
    return await db.read(_encoded, case_service.package, caller, version, identifier)


@router.get("/CFItems/{identifier}", response_model=Json)
async def get_case_item(db: Db, caller: Consumer, version: Version, identifier: str) -> Response:
    return await db.read(_encoded, case_service.item, caller, version, identifier)


@router.get("/CFItemAssociations/{identifier}", response_model=Json)
async def get_case_item_associations(db: Db, caller: Consumer, version: Version, identifier: str) -> Response:
    """An item, with the associations that start or end at it."""
    return await db.read(_encoded, case_service.item_associations, caller, version, identifier)

from functools import partial
from typing import Annotated

import anyio.to_thread
from fastapi import APIRouter, Query, Request

from linkify.schemas.comparisons import Comparison, ComparisonOptions
from linkify_api.auth.permissions import Reader
from linkify_api.comparisons import service, versions
from linkify_api.http.bodies import file_body, spooled
from linkify_api.http.context import Db
from linkify_api.nodes import labels
from linkify_api.scopes.endpoints import ScopeName

router = APIRouter(prefix="/scopes/{scope}/comparison", tags=["scopes"])
Options = Annotated[ComparisonOptions, Query()]


@router.get("")
async def compare_versions(db: Db, caller: Reader, scope: ScopeName, wanted: Options) -> Comparison:
    """Two actors, or one actor then and now: what changed, and which is better on the reviews."""
    return await db.read(service.compare, caller, scope, wanted)


@router.post("", openapi_extra=file_body("resource,concept\nhttps://example.org/fractions,fractions\n"))
async def compare_with_file(
    db: Db, caller: Reader, scope: ScopeName, wanted: Options, request: Request
) -> Comparison:
    """The same, with the votes file in the body as the new version. Nothing is stored."""
    known = partial(db.read_now, labels.all_names, scope.partition(":")[2])
    async with spooled(request) as file:
        ballots = await anyio.to_thread.run_sync(versions.read_ballots, file, known)
    return await db.read(service.compare, caller, scope, wanted, ballots)

from typing import Annotated

from fastapi import APIRouter, Query, Request

from linkify.schemas.base import Page
from linkify.schemas.links import LinkReplacement
from linkify.schemas.uploads import PastUpload, Receipt, UploadOptions
from linkify_api.auth.permissions import Reader, Writer
from linkify_api.http.bodies import file_body, spooled
from linkify_api.http.context import Db, PathId, Stager
from linkify_api.paging import Paging
from linkify_api.uploads import history, replacing, service, undo

router = APIRouter(tags=["bulk"])


@router.post(
    "/uploads",
    openapi_extra=file_body("resource,concept,score\nhttps://example.org/fractions,fractions,0.9\n"),
)
async def upload_votes(
    stager: Stager, caller: Writer, options: Annotated[UploadOptions, Query()], request: Request
) -> Receipt:
    """Upload a votes file (CSV, TSV, xlsx, JSON Lines, or packed ballots) as the body.

    All of it takes effect or none, and sending it again changes no vote, so a retry is safe.
    """
    async with spooled(request) as file:
        return await stager.upload(service.upload_file, caller, file, options)


@router.post("/links/replacements")
async def replace_links(stager: Stager, caller: Writer, new: LinkReplacement) -> Receipt:
    """Cast the listed votes, and retract the caller's others on this relation's links from `sources` to `targets`.

    All of it takes effect or none. It is safe to retry, and can be undone like an upload.
    """
    return await stager.upload(replacing.replace_links, caller, new)


@router.get("/uploads")
async def list_uploads(db: Db, caller: Reader, paging: Annotated[Paging, Query()]) -> Page[PastUpload]:
    """The uploads and imports that can be undone, the newest first: the caller's own, or for an admin all."""
    return await db.read(history.listing, caller, paging)


@router.post("/uploads/{id}/undo")
async def undo_upload(db: Db, stager: Stager, caller: Writer, id: PathId) -> Receipt:
    """Leave what would be there had it never been made. What has been said or edited since stays."""
    if await db.read(undo.reaches_catalog, id):
        return await db.write_alone(undo.with_catalog, caller, id)
    return await stager.upload(undo.votes_only, caller, id)

from typing import Annotated

from fastapi import APIRouter, Query, Request

from linkify.schemas.uploads import Receipt, UploadOptions
from linkify_api.auth.permissions import Writer
from linkify_api.http.bodies import file_body, spooled
from linkify_api.http.context import Stager
from linkify_api.uploads import service

router = APIRouter(tags=["bulk"])


@router.post(
    "/uploads",
    openapi_extra=file_body("resource,concept,score\nhttps://example.org/fractions,fractions,0.9\n"),
)
async def upload_votes(
    stager: Stager, caller: Writer, options: Annotated[UploadOptions, Query()], request: Request
) -> Receipt:
    """Upload a votes file (CSV, TSV, xlsx, JSON Lines, or packed ballots) as the body.

    All of it takes effect or none, and sending it again changes nothing, so a retry is safe.
    """
    async with spooled(request) as file:
        return await stager.upload(service.upload_file, caller, file, options)

from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Query, Request

from linkify.schemas.uploads import ImportOptions, Receipt
from linkify_api.auth.permissions import Writer
from linkify_api.collections.linking import after_import
from linkify_api.http.bodies import file_body, spooled
from linkify_api.http.context import Stager, context_of
from linkify_api.imports import service

router = APIRouter(tags=["bulk"])


@router.post("/imports", openapi_extra=file_body("key,label\nfractions,Fractions\n"))
async def import_file(
    stager: Stager,
    caller: Writer,
    options: Annotated[ImportOptions, Query()],
    request: Request,
    after: BackgroundTasks,
) -> Receipt:
    """Import the file in the body: a table, a course, a zipped book, a standard, or Label Studio's export."""
    async with spooled(request) as file:
        receipt = await stager.upload(service.import_file, caller, file, options)
    after.add_task(after_import, stager.db, caller, receipt, context_of(request).settings.link_after_import)
    return receipt

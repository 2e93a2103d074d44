from typing import Annotated

import anyio.to_thread
from fastapi import APIRouter, Query, Response

from linkify.schemas.base import Slug
from linkify.schemas.correlation import Correlation, CorrelationOptions, CorrelationSummary
from linkify.schemas.exports import SUMMARY_HEADER
from linkify_api.auth.permissions import Reader
from linkify_api.correlation import files, service
from linkify_api.http.context import Db

router = APIRouter(tags=["bulk"])


@router.get(
    "/collections/{name}/correlation",
    response_model=Correlation,
    responses={200: {"content": {media: {} for media, _ in files.WRITERS.values()}}},
)
async def export_correlation(
    db: Db, caller: Reader, name: Slug, wanted: Annotated[CorrelationOptions, Query()]
) -> Response:
    """Every standard with where the collection teaches and assesses it, coverage by strand, and the gaps."""
    report = await db.read(service.build, caller, name, wanted)
    media_type, write = files.WRITERS[wanted.format]
    shown = "inline" if wanted.format in ("json", "html") else "attachment"
    headers = {
        "Content-Disposition": f'{shown}; filename="{name}-{wanted.vocabulary}.{wanted.format}"',
        SUMMARY_HEADER: report.model_dump_json(include=set(CorrelationSummary.model_fields)),
    }
    return Response(await anyio.to_thread.run_sync(write, report), media_type=media_type, headers=headers)

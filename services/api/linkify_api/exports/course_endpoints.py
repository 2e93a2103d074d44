import json
import tempfile
from collections.abc import Iterator
from typing import Annotated, BinaryIO, cast

import anyio.to_thread
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from linkify.schemas.exports import SUMMARY_HEADER, CourseExport, CourseExportOptions
from linkify_api.auth.permissions import Reader
from linkify_api.exports.courses import write_course
from linkify_api.http.bodies import file_body, spooled
from linkify_api.http.context import Db

router = APIRouter(tags=["bulk"])

_SUMMARY_BYTES = 3_000
"""By default, nginx refuses an answer whose headers pass 4 KiB."""
_ANSWER = {
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    "headers": {SUMMARY_HEADER: {"schema": CourseExport.model_json_schema()}},
}


@router.post("/exports/course", response_class=Response, responses={200: _ANSWER}, openapi_extra=file_body())
async def export_course(
    db: Db, caller: Reader, options: Annotated[CourseExportOptions, Query()], request: Request
) -> Response:
    """A copy of the imported course file in the body, with the accepted tags added. Nothing is stored.

    The header `Linkify-Export` has the counts and the notes, as JSON.
    """
    out = cast(BinaryIO, tempfile.TemporaryFile())  # noqa: SIM115  It is closed once it has been sent.
    try:
        async with spooled(request) as file:
            summary = await anyio.to_thread.run_sync(write_course, db, caller, file, options, out)
    except BaseException:
        out.close()
        raise
    headers = {
        SUMMARY_HEADER: _header(summary),
        "Content-Length": str(out.tell()),
        "Cache-Control": "no-store",
    }
    return StreamingResponse(_blocks(out), media_type="application/octet-stream", headers=headers)


def _header(summary: CourseExport) -> str:
    """JSON in ASCII. If it is too long, the longest notes are shortened."""
    fields = summary.model_dump()
    longest = max(map(len, summary.notes), default=0)
    while len(text := json.dumps(fields)) > _SUMMARY_BYTES and longest:
        longest = longest * 9 // 10
        fields["notes"] = [
            note if len(note) <= longest else note[:longest] + "…" for note in summary.notes[:20]
        ]
    return text.replace("\x7f", "\\u007f")


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while block := file.read(2**20):
            yield block

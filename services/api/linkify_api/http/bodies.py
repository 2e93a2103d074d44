"""Files that arrive as bodies."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, BinaryIO, cast

import anyio.to_thread
from fastapi import Request

from linkify import limits
from linkify.columnar import packing

LIMIT = "linkify.body_limit"
"""The key in a request's scope under which an endpoint raises the limit on its body."""
_BINARY = {"schema": {"type": "string", "format": "binary"}}

PACKED_ANSWER: dict[int | str, dict[str, Any]] = {200: {"content": {packing.MEDIA_TYPE: _BINARY}}}


def file_body(csv_example: str | None = None) -> dict[str, Any]:
    """The OpenAPI description of a body that is one file."""
    content: dict[str, Any] = {"application/octet-stream": _BINARY}
    if csv_example:
        content = {"text/csv": {"schema": {"type": "string"}, "example": csv_example}, **content}
    return {"requestBody": {"required": True, "content": content}}


@asynccontextmanager
async def spooled(request: Request) -> AsyncIterator[BinaryIO]:
    """The body as a file, on disk if it is large. No work starts until all of it has come."""
    request.scope[LIMIT] = limits.FILE_BYTES
    with tempfile.SpooledTemporaryFile(max_size=2**20) as file:
        async for piece in request.stream():
            await anyio.to_thread.run_sync(file.write, piece)
        file.seek(0)
        yield cast(BinaryIO, file)

"""Limits on request bodies, and files that arrive as bodies."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, BinaryIO, cast

from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from linkify import limits, packing

_LIMIT = "linkify.body_limit"
_BINARY = {"schema": {"type": "string", "format": "binary"}}

PACKED_ANSWER: dict[int | str, dict[str, Any]] = {200: {"content": {packing.MEDIA_TYPE: _BINARY}}}


def file_body(csv_example: str | None = None) -> dict[str, Any]:
    """The OpenAPI description of a body that is one file."""
    content: dict[str, Any] = {"application/octet-stream": _BINARY}
    if csv_example:
        content = {"text/csv": {"schema": {"type": "string"}, "example": csv_example}, **content}
    return {"requestBody": {"required": True, "content": content}}


class BodyLimit:
    """Refuses a body as soon as it is known to be too large."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] == "GET":
            return await self.app(scope, receive, send)
        scope[_LIMIT], compressed = (
            limits.JSON_BYTES,
            dict(scope["headers"]).get(b"content-encoding", b"identity") != b"identity",
        )
        declared, seen = int(dict(scope["headers"]).get(b"content-length", 0)), 0

        async def limited() -> Message:
            nonlocal seen
            if compressed:
                raise HTTPException(415, "Send the body without a Content-Encoding.")
            if declared <= scope[_LIMIT]:
                message = await receive()
                seen += len(message.get("body", b""))
                if seen <= scope[_LIMIT]:
                    return message
            raise HTTPException(413, f"The body is larger than the limit of {scope[_LIMIT] >> 20} MiB.")

        return await self.app(scope, limited, send)


@asynccontextmanager
async def spooled(request: Request) -> AsyncIterator[BinaryIO]:
    """The body as a file, on disk if it is large. No work starts until all of it has come."""
    request.scope[_LIMIT] = limits.FILE_BYTES
    with tempfile.SpooledTemporaryFile(max_size=2**20) as file:
        async for piece in request.stream():
            file.write(piece)
        file.seek(0)
        yield cast(BinaryIO, file)

"""What happens to every request: the path prefix, its id, its timing and its line in the log."""

import logging
import os
import re
import time
from contextlib import suppress
from urllib.parse import unquote

import sqlalchemy as sa
from prometheus_client import Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from linkify.runtime.logs import request_id

log = logging.getLogger("linkify_api.requests")

ON_ANSWER = "linkify.on_answer"
"""Where in the ASGI scope a handler may leave something to await with the answer's status."""
_GIVEN_ID = re.compile(rb"[\w.-]{1,64}")
_SLOW = 1.0


class Edge:
    def __init__(self, app: ASGIApp, seconds: Histogram, prefix: str) -> None:
        self.app, self.seconds, self.prefix = app, seconds, unquote(prefix)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status = time.perf_counter(), 500
        # A proxy may pass the public URL's prefix on, or strip it.
        if self.prefix and f"{scope['path']}/".startswith(f"{self.prefix}/"):
            scope["path"] = scope["path"].removeprefix(self.prefix) or "/"
        given = dict(scope["headers"]).get(b"x-request-id", b"")
        name = given if _GIVEN_ID.fullmatch(given) else os.urandom(8).hex().encode()
        request_id.set(name.decode())

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", name),
                    (b"x-content-type-options", b"nosniff"),
                ]
                if conclude := scope.pop(ON_ANSWER, None):
                    with suppress(sa.exc.SQLAlchemyError):
                        await conclude(status)
            await send(message)

        try:
            return await self.app(scope, receive, noting)
        finally:
            handler, taken = getattr(scope.get("endpoint"), "__name__", "none"), time.perf_counter() - started
            self.seconds.labels(handler, status).observe(taken)
            # The handler, never the URL: that may hold a sign-in token.
            if scope["method"] != "GET" or status >= 400 or taken > _SLOW:
                fields = {
                    "method": scope["method"],
                    "handler": handler,
                    "status": status,
                    "ms": round(1000 * taken, 1),
                }
                log.info(
                    "%s %s", handler, status, extra={"fields": fields | {"actor": scope.get("linkify.actor")}}
                )

"""Tells browsers and proxies which answers they may keep, and answers `If-None-Match`.

An anonymous read's ETag is a hash of its body. So it changes exactly when the answer does, and all APIs of an
install agree on it. The read is still made: a 304 saves the transfer, and `max_age` saves the call.
"""

import hashlib

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

ANONYMOUS = "linkify.anonymous"
"""The key that is set in the ASGI scope once a call has been let in without a key or a session."""
# A key or a session gets a fuller answer, and the CORS headers name the origin that asked.
_VARY = "Authorization, Cookie, Origin"


class Caching:
    def __init__(self, app: ASGIApp, max_age: int) -> None:
        self.app = app
        self.public = f"public, max-age={max_age}, must-revalidate" if max_age else "public, no-cache"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        held: list[Message] = []

        async def marking(message: Message) -> None:
            if held:
                held.append(message)
                if not message.get("more_body"):
                    await self._send_public(scope, held, send)
                return
            if message["type"] == "http.response.start":
                if ANONYMOUS in scope and scope["method"] == "GET" and message["status"] == 200:
                    held.append(message)
                    return
                headers = MutableHeaders(scope=message)
                # Static files bring an ETag. Without `no-cache`, browsers would run old scripts after an upgrade.
                headers.setdefault("cache-control", "no-cache" if "etag" in headers else "no-store")
            await send(message)

        return await self.app(scope, receive, marking)

    async def _send_public(self, scope: Scope, messages: list[Message], send: Send) -> None:
        start, body = messages[0], b"".join(part.get("body", b"") for part in messages[1:])
        etag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
        headers = MutableHeaders(scope=start)
        headers.update({"etag": etag, "cache-control": self.public, "vary": _VARY})
        if not _known_etags(scope).isdisjoint((etag, "*")):
            start["status"], body = 304, b""
            del headers["content-length"], headers["content-type"]
        await send(start)
        await send({"type": "http.response.body", "body": body})


def _known_etags(scope: Scope) -> set[str]:
    """The ETags in `If-None-Match`. A proxy that compresses an answer puts `W/` before its ETag."""
    given = ",".join(Headers(scope=scope).getlist("if-none-match"))
    return {etag.strip().removeprefix("W/") for etag in given.split(",")}

"""Limits on request bodies."""

import anyio.to_thread
from fastapi import Request, params
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from linkify import limits
from linkify.errors import LimitError
from linkify_api.auth.permissions import Permission, identify
from linkify_api.http.bodies import LIMIT
from linkify_api.http.context import context_of
from linkify_api.middleware import body_size, errors


class BodyLimit:
    """Refuses a body before it is parsed: unread if the caller has no key, or as soon as it is too large.

    FastAPI parses a body before it runs any dependency. It asks for the body after routing, so the checks
    are made then, when the route is known.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # FastAPI's time to read a query grows with the square of its parameters.
        if scope.get("query_string", b"").count(b"&") >= limits.QUERY_PARAMETERS:
            error = LimitError(f"a query has at most {limits.QUERY_PARAMETERS} parameters")
            return await (await errors.answer(Request(scope), error))(scope, receive, send)
        if scope["type"] != "http" or scope["method"] == "GET":
            return await self.app(scope, receive, send)
        seen, started = 0, False

        async def limited(limit: int) -> Message:
            nonlocal seen
            headers = dict(scope["headers"])
            if headers.get(b"content-encoding", b"identity") != b"identity":
                raise HTTPException(415, "Send the body without a Content-Encoding.")
            if int(headers.get(b"content-length", 0)) <= limit:
                message = await receive()
                seen += len(message.get("body", b""))
                if seen <= limit:
                    return message
            amount = f"{limit >> 20} MiB" if limit % 2**20 == 0 else f"{limit:,} bytes"
            raise HTTPException(413, f"The body is larger than this call's limit of {amount}.")

        async def checked() -> Message:
            nonlocal started
            route = scope.get("route")
            field = getattr(route, "body_field", None)
            if started or field is None or isinstance(field.field_info, params.Form):
                return await limited(scope.get(LIMIT, limits.FORM_BYTES))
            started = True
            await _authenticate(Request(scope))
            most, pieces = body_size.most_for(field.field_info.annotation), []
            while (message := await limited(min(most.bytes, limits.JSON_BYTES)))["type"] == "http.request":
                pieces.append(message.get("body", b""))
                if not message.get("more_body"):
                    body = b"".join(pieces)
                    await _check_values(body, most.values)
                    return {"type": "http.request", "body": body}
            return message

        return await self.app(scope, checked, send)


async def _authenticate(request: Request) -> None:
    """What the caller may do is left to the route's permission, which runs once the body has come."""
    for need in request.scope["route"].dependant.dependencies:
        if isinstance(need.call, Permission):
            try:
                is_open = need.call.public and context_of(request).settings.anonymous_reading
                if await identify(request) is None and not is_open:
                    await need.call(request)  # Refuses, in its own words.
            except Exception as error:
                raise errors.BeforeBodyError(error) from None


async def _check_values(body: bytes, most: int) -> None:
    if len(body) <= limits.FORM_BYTES:
        body_size.check_values(body, most)
    else:
        await anyio.to_thread.run_sync(body_size.check_values, body, most)

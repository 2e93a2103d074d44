"""Every error leaves as an RFC 9457 problem, or in the form that a browser or a CASE client reads."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import orjson
import sqlalchemy as sa
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from linkify.errors import InputError, LimitError
from linkify.schemas.base import Problem
from linkify.schemas.explain import explain
from linkify_api.exports import case_errors
from linkify_api.problems import RefusalError
from linkify_api.web.rendering import error_page, wants_page

MEDIA_TYPE = "application/problem+json"
log = logging.getLogger(__name__)

EXPECTED = (
    RefusalError,
    InputError,
    RequestValidationError,
    HTTPException,
    ClientDisconnect,
    sa.exc.OperationalError,
    sa.exc.TimeoutError,
    OSError,
)
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    kind: {"description": description, "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for kind, description in (("4XX", "The call was refused."), ("5XX", "Try again later."))
}


class BeforeBodyError(HTTPException):
    """Carries an error out of FastAPI's reading of a body, which turns every other kind into a 400."""

    def __init__(self, error: Exception) -> None:
        super().__init__(400)
        self.error = error


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **more: Any
) -> Response:
    body = {
        "type": f"urn:linkify:problem:{code}",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail.encode(errors="replace").decode(),
        **more,
    }
    return Response(orjson.dumps(body), status, headers, MEDIA_TYPE)


async def answer(request: Request, error: Exception) -> Response:
    if isinstance(error, BeforeBodyError):
        raise error.error  # The next layer answers it as if a dependency had raised it.
    plain = as_problem(error, request)
    if request.scope["path"].startswith(case_errors.PREFIX):
        headers = {name: value for name, value in plain.headers.items() if not name.startswith("content-")}
        return case_errors.status_info(request.scope["path"], orjson.loads(plain.body), headers)
    if not wants_page(request):
        return plain
    page = error_page(request, plain.status_code, orjson.loads(plain.body)["detail"])
    page.headers.update(
        {name: plain.headers[name] for name in ("connection", "retry-after") if name in plain.headers}
    )
    return page


def as_problem(error: Exception, request: Request | None = None) -> Response:
    match error:
        case RefusalError():
            return problem(error.status, error.code, str(error), error.headers)
        case LimitError():
            return problem(413, "too-large", str(error))
        case InputError():
            more = {name: value for name in ("line", "books") if (value := getattr(error, name))}
            return problem(422, "invalid", str(error), None, **more)
        case RequestValidationError():
            detail = explain(error.errors())
            if isinstance(error.body, bytes):
                detail = "send the body as JSON, with the header `Content-Type: application/json`"
            return problem(422, "invalid", detail)
        case HTTPException(status_code=404) if request:
            hint = "" if wants_page(request) else "; /docs lists the API's calls"
            return problem(404, "not-found", f"Nothing is served at this path{hint}.")
        case HTTPException(status_code=405) if request:
            detail = f"This path does not take {request.method}; /docs lists the API's calls."
            return problem(405, "method-not-allowed", detail, error.headers)
        case HTTPException():
            code = "too-large" if error.status_code == 413 else HTTPStatus(error.status_code).phrase
            return problem(error.status_code, code.lower().replace(" ", "-"), error.detail, error.headers)
        case ClientDisconnect():
            return problem(400, "cut-off", "The body ended early; nothing was changed.")
        case sa.exc.OperationalError() | sa.exc.TimeoutError() | OSError():
            cause = getattr(error, "orig", error)
            log.error("Storage failed: %s", cause)
            return problem(503, "unavailable", "The storage is full or out of reach.", {"Retry-After": "2"})
    # uvicorn drops the connection after an unhandled error; unless told, a client sends its next call into it.
    return problem(500, "internal", "The server failed; its log has the cause.", {"Connection": "close"})


def install(app: FastAPI) -> None:
    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, answer)

"""A way to a hot read past FastAPI's router and its solver of dependencies, which take longer than the read."""

from collections.abc import Callable
from typing import Any, get_origin

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from linkify_api.middleware import errors


class Direct:
    """For an endpoint of one query model and of dependencies that take only the request. It returns a response."""

    def __init__(self, app: ASGIApp, path: str, endpoint: Callable[..., Any]) -> None:
        self.app, self.path, self.endpoint = app, path, endpoint
        dependant = APIRoute(path, endpoint).dependant
        self.needs: list[Any] = dependant.dependencies
        (self.query,) = dependant.query_params
        model: Any = self.query.field_info.annotation
        self.model = model
        self.lists = {
            name for name, field in model.model_fields.items() if get_origin(field.annotation) is list
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") != self.path or scope.get("method") != "GET":
            return await self.app(scope, receive, send)
        scope["endpoint"], request = self.endpoint, Request(scope, receive)
        try:
            response = await self._handle(request)
        except errors.EXPECTED as error:
            response = await errors.answer(request, error)
        return await response(scope, receive, send)

    async def _handle(self, request: Request) -> Response:
        arguments = {need.name: await need.call(request) for need in self.needs}
        given = request.query_params
        try:
            arguments[self.query.name] = self.model.model_validate(
                {name: given.getlist(name) if name in self.lists else given[name] for name in given}
            )
        except ValidationError as error:
            raise RequestValidationError(
                [fault | {"loc": ("query", *fault["loc"])} for fault in error.errors()]
            ) from None
        response: Response = await self.endpoint(**arguments)
        return response

"""A route that spares a hot read FastAPI's general solver of dependencies, which takes longer than the read."""

from collections.abc import Callable, Coroutine
from typing import Any, get_origin

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import ValidationError


class DirectRoute(APIRoute):
    """For an endpoint of one query model and of dependencies that take only the request. It returns a response."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        (query,) = self.dependant.query_params
        model: Any = query.field_info.annotation
        lists = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
        needs: list[Any] = self.dependant.dependencies

        async def handle(request: Request) -> Response:
            arguments = {need.name: await need.call(request) for need in needs}
            given = request.query_params
            try:
                arguments[query.name] = model.model_validate(
                    {name: given.getlist(name) if name in lists else given[name] for name in given}
                )
            except ValidationError as error:
                raise RequestValidationError(
                    [fault | {"loc": ("query", *fault["loc"])} for fault in error.errors()]
                ) from None
            response: Response = await self.endpoint(**arguments)
            return response

        return handle

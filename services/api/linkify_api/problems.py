"""The ways in which the service refuses. Bad input is `linkify.errors.InputError`."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import ClassVar

from linkify.errors import LinkifyError


class RefusalError(LinkifyError):
    """Becomes an RFC 9457 problem whose type ends in `code`."""

    status: ClassVar[int]
    code: str
    headers: Mapping[str, str] = MappingProxyType({})

    def __init__(self, detail: str, code: str | None = None) -> None:
        super().__init__(detail)
        self.code = code or self.code


class UnauthorizedError(RefusalError):
    status, code = 401, "unauthorized"
    headers: Mapping[str, str] = MappingProxyType({"WWW-Authenticate": "Bearer"})


class ForbiddenError(RefusalError):
    status, code = 403, "forbidden"


class NotFoundError(RefusalError):
    status, code = 404, "not-found"


class ConflictError(RefusalError):
    status, code = 409, "conflict"


class RaceError(ConflictError):
    """Another call did the same just before. The server starts again, and then finds it done."""


class GoneError(RefusalError):
    status, code = 410, "cursor-expired"


class TooManyError(RefusalError):
    status, code = 429, "too-many"

    def __init__(self, detail: str, seconds: float) -> None:
        super().__init__(detail)
        self.headers = {"Retry-After": str(math.ceil(seconds))}


class BusyError(RefusalError):
    """An upload holds what this call needs. The server tries again for a while before the caller sees it."""

    status, code = 503, "busy"
    headers: Mapping[str, str] = MappingProxyType({"Retry-After": "2"})

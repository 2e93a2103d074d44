"""HTTP with a key, retries, paging, and problems turned into exceptions."""

import os
import random
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, BinaryIO, ParamSpec, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from linkify.errors import ApiError, InputError, UnreachableError
from linkify.runtime.logs import request_id
from linkify.schemas.base import Page
from linkify.schemas.explain import explain

P = ParamSpec("P")
M = TypeVar("M", bound=BaseModel)

DEFAULT_URL = "http://127.0.0.1:8000"
_NOT_DONE = (429, 503)
_MAYBE_DONE = (502, 504)


def path(*parts: str | int) -> str:
    return "/".join(quote(str(part), safe=":") for part in parts)


def checked(schema: Callable[P, BaseModel], /, *args: P.args, **kwargs: P.kwargs) -> dict[str, Any]:
    """The fields as JSON, after the same checks that the server would make."""
    try:
        return schema(*args, **kwargs).model_dump(mode="json", exclude_unset=True)
    except ValidationError as error:
        raise InputError(explain(error.errors())) from None


class Session:
    def __init__(self, url: str | None, key: str | None, retries: int, timeout: float) -> None:
        self.url = (
            (url or os.environ.get("LINKIFY_URL") or DEFAULT_URL).strip().rstrip("/").removesuffix("/api/v1")
        )
        self._key = (key or os.environ.get("LINKIFY_API_KEY") or "").strip()
        self._retries = retries
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("the API key holds characters that no key has")
        try:
            base = httpx.URL(f"{self.url}/api/v1/")
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https"):
            raise InputError(f"the server's URL must look like {DEFAULT_URL}, not {self.url!r}")
        self.http = httpx.Client(
            base_url=base,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(timeout, connect=5),
            # Loading certificates takes longer than most calls. Redirects are not followed.
            verify=base.scheme == "https",
        )

    def send(
        self,
        method: str,
        where: str,
        params: Mapping[str, Any] | None = None,
        *,
        json: Any = None,
        body: Callable[[], bytes | Iterator[bytes]] | None = None,
        repeatable: bool = True,
        slow: bool = False,
        into: BinaryIO | None = None,
    ) -> httpx.Response:
        """One call. One that is not `repeatable` is sent again only if it surely had no effect.

        With `into`, the body of a successful answer replaces that file's content, and is not kept in memory.
        """
        query = {name: value for name, value in (params or {}).items() if value not in (None, [])}
        timeout = httpx.Timeout(3600, connect=5) if slow else self.http.timeout
        traced = {"X-Request-ID": name} if (name := request_id.get()) else None
        attempt = 0
        while True:
            pause = min(0.1 * 2**attempt, 5) * random.uniform(1, 1.5)
            attempt += 1
            try:
                content = body() if body else None
                with self.http.stream(
                    method, where, params=query, json=json, content=content, timeout=timeout, headers=traced
                ) as response:
                    if into and response.is_success:
                        into.truncate(into.seek(0))
                        into.writelines(response.iter_bytes())
                    else:
                        response.read()
            except httpx.TransportError as error:
                unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
                if attempt > self._retries or not (repeatable or unsent):
                    raise UnreachableError(
                        f"no answer from {self.url} ({error or type(error).__name__}); is the server running, "
                        "and is LINKIFY_URL right?"
                    ) from error
            else:
                status = response.status_code
                if response.is_success:
                    return response
                if attempt > self._retries or not (
                    status in _NOT_DONE or (repeatable and status in _MAYBE_DONE)
                ):
                    raise self._refusal(response)
                if (asked := response.headers.get("Retry-After", "")).isdigit():
                    pause = max(pause, min(int(asked), 60))
            time.sleep(pause)

    def call(
        self, answer: type[M], method: str, where: str, params: Mapping[str, Any] | None = None, **more: Any
    ) -> M:
        response = self.send(method, where, params, **more)
        try:
            return answer.model_validate_json(response.content)
        except ValidationError as error:
            raise UnreachableError(
                f"{self.url} does not answer as a Linkify server does; is LINKIFY_URL right?"
            ) from error

    def pages(
        self, item: type[M], where: str, params: Mapping[str, Any], limit: int | None = None
    ) -> Iterator[M]:
        """The items of every page, fetched as they are needed; at most `limit`."""
        after = None
        while limit is None or limit > 0:
            place = {"after": after, "limit": min(limit or 1000, 1000)}
            page = self.call(Page[item], "GET", where, {**params, **place})  # type: ignore[valid-type]
            yield from page.items
            if not (after := page.next):
                return
            limit = limit and limit - len(page.items)

    def _refusal(self, response: httpx.Response) -> ApiError:
        status = response.status_code
        if "problem+json" not in response.headers.get("Content-Type", ""):
            detail = f"{self.url} answered HTTP {status} {response.reason_phrase}"
            hint = "; raise the limit on bodies in the proxy in front of Linkify" if status == 413 else ""
            return ApiError(status, {"detail": detail + hint})
        problem = response.json()
        if status == 401 and not self._key:
            problem["detail"] = "No API key was given; set LINKIFY_API_KEY."
        return ApiError(status, problem)

"""One chat completion from an OpenAI-compatible server."""

import random
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx
from pydantic import BaseModel, Field, ValidationError

from linkify.errors import LinkifyError
from linkify_algorithms.taggers.llm.prompt import REASON_LENGTH, ReplyError, shortened
from linkify_algorithms.taggers.llm.settings import PREFIX, Settings

RETRIES = 5
FIRST_PAUSE, LONGEST_PAUSE = 1.0, 300
MOST_BYTES = 1_000_000
_BUSY = (408, 429, 502, 503, 504, 529)
_OF_ONE_REQUEST = (400, 413, 422, 500)
"""Statuses that one text can cause, as by being too long for the model."""
_OPTIONAL = {
    "temperature": ("temperature",),
    "max_tokens": ("max_tokens",),
    "max_completion_tokens": ("max_completion_tokens",),
    "response_format": ("response_format", "json_schema"),
}
"""The parameters that some models refuse, and the words by which a refusal names each."""
_TOO_LONG = ("context length", "context size", "context window", "too large")
"""A complaint about length may name `max_tokens` too, and is no refusal of the parameter."""


class EndpointError(LinkifyError):
    """The endpoint is of no use for now, whatever the text."""


class UnansweredError(ReplyError):
    """The server turned the request down, so it used no tokens."""


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    total_tokens: int | None = Field(default=None, ge=0)


class Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None

    def content(self) -> str:
        choice = self.choices[0]
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise ReplyError("the model refused", choice.message.refusal or "")
        if choice.finish_reason == "length":
            raise ReplyError(f"the reply was cut off; see {PREFIX}REPLY_TOKENS")
        if not choice.message.content:
            raise ReplyError("the reply was empty")
        return choice.message.content


@dataclass(frozen=True)
class _Response:
    status: int
    text: str
    retry_after: float | None


def seconds_in(retry_after: str) -> float | None:
    """The header gives a number of seconds, or a date."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(retry_after):
            return max(0.0, mktime_tz(date) - time.time())
    return None


class Endpoint:
    """Threads share it, and so share a pause and what is known of the model's parameters."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._key = settings, settings.key.get_secret_value().strip()
        self._refused: set[str] = set()
        self._not_before, self._lock, self._stopped = 0.0, threading.Lock(), threading.Event()
        # Redirects are not followed, so texts go only where the admin said.
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(settings.timeout, connect=10),
        )

    def stop(self) -> None:
        """End the calls that are waiting to try again. Those that await a reply go on."""
        self._stopped.set()

    def close(self) -> None:
        self._http.close()

    def pause(self) -> float:
        """How many seconds remain until the next request may be sent."""
        return max(0.0, self._not_before - time.monotonic())

    def complete(self, request: dict[str, Any]) -> Completion:
        attempt, host = 0, self._settings.host
        while True:
            while self.pause() and not self._stopped.wait(self.pause()):
                pass
            if self._stopped.is_set():
                raise UnansweredError("the run was stopped")
            body = self._body(request)
            try:
                response = self._post(body)
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
                trouble, asked = f"cannot be reached ({self._quoted(str(error))}); see {PREFIX}URL", None
            except httpx.TimeoutException:
                raise ReplyError(f"no reply came in time; see {PREFIX}TIMEOUT") from None
            except (
                httpx.HTTPError
            ) as error:  # The model may have run, so another try could be paid for twice.
                raise ReplyError("the connection broke", type(error).__name__) from None
            else:
                if response.status == 200:
                    return self._completion(response)
                if refused := _refused_parameter(response, body):
                    self._refused.add(refused)
                    continue
                if response.status not in _BUSY and (response.status != 500 or attempt > 1):
                    raise self._error(response)
                trouble = f"answered HTTP {response.status}: {self._quoted(response.text)}"
                asked = response.retry_after
            if (attempt := attempt + 1) > RETRIES:
                raise EndpointError(f"after {attempt} tries, {host} {trouble}")
            if asked and asked > LONGEST_PAUSE:
                raise EndpointError(f"{host} asks for a pause of {asked:,.0f} s; run this again after it")
            pause = FIRST_PAUSE * 2 ** (attempt - 1) * random.uniform(1, 1.5) if asked is None else asked
            with self._lock:
                self._not_before = max(self._not_before, time.monotonic() + pause)

    def _body(self, request: dict[str, Any]) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        body = {"model": self._settings.model, "temperature": 0, limit: self._settings.reply_tokens} | request
        return {name: value for name, value in body.items() if name not in self._refused}

    def _post(self, body: dict[str, Any]) -> _Response:
        deadline, content = time.monotonic() + self._settings.timeout, bytearray()
        with self._http.stream("POST", self._settings.address, json=body) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MOST_BYTES:
                    raise ReplyError(f"the reply had more than {MOST_BYTES:,} bytes")
                if time.monotonic() > deadline:  # Some servers send blanks while the model works.
                    raise httpx.ReadTimeout("")
        text = content.decode(errors="replace")
        return _Response(response.status_code, text, seconds_in(response.headers.get("Retry-After", "")))

    def _completion(self, response: _Response) -> Completion:
        try:
            completion = Completion.model_validate_json(response.text)
        except ValidationError:
            raise ReplyError("the reply was no chat completion", self._quoted(response.text)) from None
        message = completion.choices[0].message
        message.content, message.refusal = (
            self._hidden(one or "") for one in (message.content, message.refusal)
        )
        return completion

    def _error(self, response: _Response) -> Exception:
        said = f"{self._settings.host} answered HTTP {response.status}"
        if response.status in _OF_ONE_REQUEST:
            return UnansweredError(said, self._quoted(response.text))
        if response.status in (401, 403):  # The body is left out, because it may quote a part of the key.
            return EndpointError(f"{said}; see {PREFIX}KEY")
        if 300 <= response.status < 400:
            return EndpointError(f"{said}, a redirect, which is not followed; see {PREFIX}URL")
        return EndpointError(f"{said}: {self._quoted(response.text)}; see {PREFIX}URL and {PREFIX}MODEL")

    def _hidden(self, text: str) -> str:
        """A key of a few letters is a placeholder for a local server, and replacing it would spoil ordinary words."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    def _quoted(self, text: str) -> str:
        return shortened(self._hidden(text), REASON_LENGTH)


def _refused_parameter(response: _Response, body: dict[str, Any]) -> str | None:
    """Of the optional parameters that were sent, the one that the server's complaint names first."""
    text = response.text.lower()
    if response.status not in (400, 422) or any(words in text for words in _TOO_LONG):
        return None
    named = [
        (text.index(word), name)
        for name in _OPTIONAL.keys() & body
        for word in _OPTIONAL[name]
        if word in text
    ]
    return min(named)[1] if named else None

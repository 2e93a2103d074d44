"""Every exception that Linkify raises on purpose.

LinkifyError
├── InputError        a file, row, array or argument is wrong; nothing was changed
│   └── LimitError    it is past a stated limit
├── ApiError          the server refused, with an RFC 9457 problem
├── UnreachableError  the server did not answer, retries included
├── JobError          the job that was waited for failed, was cancelled, or was not taken up
└── CombineError      the consensus that was waited for did not come
"""

from typing import Any


class LinkifyError(Exception):
    """The root of the tree."""


class InputError(LinkifyError, ValueError):
    """Bad input. The message names the file and line, where there is one, and the cause."""

    def __init__(
        self,
        cause: str,
        source: str | None = None,
        line: int | None = None,
        books: dict[str, str] | None = None,
    ) -> None:
        """`books` has the titles, by slug, of the books in a file from which one must be chosen."""
        place = ", ".join(part for part in (source, f"line {line}" if line else None) if part)
        super().__init__(f"{place}: {cause}" if place else cause)
        self.cause, self.source, self.line, self.books = cause, source, line, books


class LimitError(InputError):
    """Input that is larger than a stated limit."""


class ApiError(LinkifyError):
    """The server's refusal. `code` is the last part of the problem's `type`."""

    def __init__(self, status: int, problem: dict[str, Any]) -> None:
        super().__init__(problem.get("detail") or problem.get("title") or f"HTTP {status}")
        self.status, self.problem = status, problem
        self.code = str(problem.get("type", "")).rpartition(":")[2]


class UnreachableError(LinkifyError):
    """No answer came from the server."""


class CombineError(LinkifyError):
    """The combiner failed on a scope, or did not finish in the time allowed."""


class JobError(LinkifyError):
    """A job did not come to a good end."""


def is_transient(error: BaseException) -> bool:
    """Whether the server was out of reach or busy, so that the same call may succeed later."""
    is_busy = isinstance(error, ApiError) and error.status in (429, 502, 503, 504)
    return is_busy or isinstance(error, UnreachableError)

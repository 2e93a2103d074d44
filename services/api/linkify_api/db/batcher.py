"""Calls that arrive together are answered together: a round trip to a database costs more than a short read."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")

_MOST = 64
_MOST_WAIT, _SLOW, _APART = 0.002, 0.05, 60.0
"""Seconds: of waiting for an earlier answer, of an answer that counts as slow, and of going alone after one."""


class QueryBatcher(Generic[Question, Answer]):
    """Gathers the questions that come while earlier ones are being answered. A lone one does not wait, and
    none gets an answer that was sought before it was asked.

    All wait for the slowest. So where questions `may_be_slow`, after one slow answer each goes alone for a while.
    """

    def __init__(
        self, answer_all: Callable[[list[Question]], Awaitable[list[Answer]]], *, may_be_slow: bool
    ) -> None:
        self._answer_all, self._may_be_slow = answer_all, may_be_slow
        self._apart_until = 0.0
        self._open: list[tuple[Question, asyncio.Future[Answer]]] | None = None
        self._tasks: list[asyncio.Task[None]] = []

    def ask(self, question: Question) -> Awaitable[Answer]:
        loop = asyncio.get_running_loop()
        if self._open is None or len(self._open) >= _MOST or time.monotonic() < self._apart_until:
            self._open = []
            task = loop.create_task(self._answer(self._open, self._tasks[-1:]))
            self._tasks.append(task)
            task.add_done_callback(self._tasks.remove)
        answer: asyncio.Future[Answer] = loop.create_future()
        self._open.append((question, answer))
        return answer

    async def _answer(
        self, asked: list[tuple[Question, asyncio.Future[Answer]]], earlier: list[asyncio.Task[None]]
    ) -> None:
        if earlier:
            await asyncio.wait(earlier, timeout=_MOST_WAIT)
        if self._open is asked:
            self._open = None
        started = time.monotonic()
        try:
            answers = await self._answer_all([question for question, _ in asked])
        except Exception as error:
            for _, waiting in asked:
                if not waiting.done():
                    waiting.set_exception(error)
        else:
            if self._may_be_slow and time.monotonic() - started > _SLOW:
                self._apart_until = time.monotonic() + _APART
            for (_, waiting), answer in zip(asked, answers, strict=True):
                if not waiting.done():
                    waiting.set_result(answer)

"""Asking many questions, a few at a time, within a budget."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field

from linkify_algorithms.taggers.llm.answers import Answers
from linkify_algorithms.taggers.llm.endpoint import Endpoint, UnansweredError
from linkify_algorithms.taggers.llm.prompt import Question, ReplyError, Tags
from linkify_algorithms.taggers.llm.settings import Settings

FAILURES_IN_A_ROW = 10
"""So many show that the fault is the model's or the server's, and further requests would be wasted."""
_PROGRESS_SECONDS = 10


@dataclass
class Budget:
    """Before a request is sent, there must be room for it and for the longest reply."""

    limit: int
    reply_tokens: int
    used: int = 0
    undercount: float = 1
    """The most that a request has cost so far, as a multiple of its estimate, if that is above 1."""

    def cost(self, question: Question) -> int:
        return round((question.tokens + self.reply_tokens) * self.undercount)

    def allows(self, questions: Sequence[Question]) -> bool:
        return self.used + sum(map(self.cost, questions)) <= self.limit

    def charge(self, question: Question, tokens: int | None) -> None:
        """A request whose tokens the server did not count is charged the most that it could cost."""
        self.used += self.cost(question) if tokens is None else tokens
        self.undercount = max(self.undercount, (tokens or 0) / (question.tokens + self.reply_tokens))


@dataclass
class Asked:
    answers: dict[Question, Tags] = field(default_factory=dict)
    failures: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The details of each failure, by its cause."""
    in_a_row: int = 0

    @property
    def failed(self) -> int:
        return sum(map(len, self.failures.values()))

    def add(self, question: Question, reply: Tags | ReplyError) -> None:
        if isinstance(reply, ReplyError):
            self.failures[str(reply)].append(reply.detail)
            self.in_a_row += 1
        else:
            self.answers[question], self.in_a_row = reply, 0

    def causes(self) -> str:
        return ". ".join(
            f"{len(details):,} × {cause}" + (f" ({details[0]})" if details[0] else "")
            for cause, details in self.failures.items()
        )


Reply = tuple[Tags | ReplyError, int | None]
"""An answer or a failure, and the tokens that it took if they are known."""


def _ask_one(endpoint: Endpoint, cache: Answers, question: Question) -> Reply:
    tokens = None
    try:
        completion = endpoint.complete(question.request())
        tokens = (completion.usage and completion.usage.total_tokens) or None
        tags = question.read(completion.content())
    except ReplyError as error:
        return error, 0 if isinstance(error, UnansweredError) else tokens
    cache.put(question, tags)
    return tags, tokens


def ask(
    questions: Sequence[Question],
    settings: Settings,
    cache: Answers,
    budget: Budget,
    say: Callable[[str], object],
) -> Asked:
    """Stops early if the budget runs out or too many fail. However it ends, replies on their way are cached."""
    asked, waiting, said = Asked(), list(reversed(questions)), time.monotonic()
    sent: dict[Future[Reply], Question] = {}

    def may_send() -> bool:
        # Until one answer has come, requests go singly: a wrong setting then costs little.
        room = len(sent) < (settings.at_once if asked.answers else 1)
        return room and asked.in_a_row < FAILURES_IN_A_ROW and budget.allows([*sent.values(), waiting[-1]])

    with closing(Endpoint(settings)) as endpoint, ThreadPoolExecutor(settings.at_once) as pool:
        try:
            while True:
                while waiting and may_send():
                    question = waiting.pop()
                    sent[pool.submit(_ask_one, endpoint, cache, question)] = question
                if not sent:
                    return asked
                for future in wait(sent, _PROGRESS_SECONDS, FIRST_COMPLETED).done:
                    question, (reply, tokens) = sent.pop(future), future.result()
                    budget.charge(question, tokens)
                    asked.add(question, reply)
                if time.monotonic() - said >= _PROGRESS_SECONDS:
                    said, pause = time.monotonic(), round(endpoint.pause())
                    say(
                        f"{len(asked.answers) + asked.failed:,} of {len(questions):,} asked, {budget.used:,} tokens"
                        + (f"; trying {settings.host} again in {pause} s." if pause else ".")
                    )
        finally:
            endpoint.stop()

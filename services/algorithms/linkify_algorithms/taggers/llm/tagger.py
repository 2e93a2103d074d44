"""From a task to the model's votes."""

import random
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from linkify.errors import InputError
from linkify.votes.ballots import Ballots
from linkify.votes_file import votes_from_rows
from linkify_algorithms.taggers.corpus import Tagger
from linkify_algorithms.taggers.llm.answers import Answers
from linkify_algorithms.taggers.llm.asking import FAILURES_IN_A_ROW, Asked, Budget, ask
from linkify_algorithms.taggers.llm.candidates import retrieved
from linkify_algorithms.taggers.llm.endpoint import EndpointError
from linkify_algorithms.taggers.llm.prompt import Question, Tags, candidates_of, excerpted, instructions
from linkify_algorithms.taggers.llm.settings import PREFIX, Settings
from linkify_algorithms.taggers.reading import Task

Say = Callable[[str], object]


@dataclass(frozen=True)
class Plan:
    questions: dict[str, Question]
    """By URL. Resources with the same text share one."""
    cached: dict[Question, Tags]
    new: list[Question]


class LanguageModel:
    """A language model chooses among the other taggers' candidates, and gives its reasons.

    One budget covers all the tasks that an instance is given.
    """

    def __init__(self, settings: Settings, budget: int | None = None) -> None:
        if budget is not None and budget > settings.budget:
            raise InputError(
                f"the budget may be {settings.budget:,} tokens at most; {PREFIX}BUDGET sets that"
            )
        self.settings = settings
        self.budget = Budget(settings.budget if budget is None else budget, settings.reply_tokens)

    def plan(self, task: Task, retrievers: Sequence[Tagger]) -> Plan:
        """Sends nothing."""
        concepts, told = candidates_of(task.corpus), instructions(task.relation)
        listed, by_text, questions = retrieved(retrievers, task), dict[str, Question](), dict[str, Question]()
        for url, row in task.wanted.items():
            if listed[row] and (text := excerpted(task.corpus.texts[row], self.settings.text_length)):
                question = Question(told, text, tuple(concepts[at] for at in listed[row]))
                questions[url] = by_text.setdefault(text, question)
        allowed = {one.digest for one in concepts}
        with closing(Answers(self.settings, task.vocabulary)) as cache:
            known = {one: tags for one in by_text.values() if (tags := cache.get(one, allowed)) is not None}
        new = [one for one in by_text.values() if one not in known]
        random.Random(0).shuffle(new)  # A budget that runs out has then bought a fair sample.
        return Plan(questions, known, new)

    def answers(self, task: Task, retrievers: Sequence[Tagger], say: Say) -> dict[str, Tags]:
        """By URL. A resource is absent if it was not asked about, or if its request failed."""
        say(self.forecast(plan := self.plan(task, retrievers)))
        with closing(Answers(self.settings, task.vocabulary)) as cache:
            asked = ask(plan.new, self.settings, cache, self.budget, say)
        known = plan.cached | asked.answers
        if asked.failed and not known:
            raise EndpointError(f"{self.settings.model} gave no usable answer: {asked.causes()}")
        for line in self._summary(asked, len(plan.new)):
            say(line)
        return {url: known[one] for url, one in plan.questions.items() if one in known}

    def forecast(self, plan: Plan) -> str:
        new, cached = plan.new, len(plan.cached)
        if not new:
            return f"Nothing to send to {self.settings.model}; {cached:,} answers are in the cache."
        return (
            f"To send to {self.settings.model} at {self.settings.host}: {len(new):,} texts, about "
            f"{sum(one.tokens for one in new):,} tokens; {cached:,} answers are in the cache. "
            f"The budget, replies included, is {max(self.budget.limit - self.budget.used, 0):,} tokens."
        )

    def _summary(self, asked: Asked, wanted: int) -> list[str]:
        lines, left = [], wanted - len(asked.answers) - asked.failed
        if left < wanted:
            empty = sum(not tags for tags in asked.answers.values())
            answered = f"{len(asked.answers):,} answered, {empty:,} of them that nothing fits"
            lines.append(f"{answered}; {self.budget.used:,} tokens used.")
        if asked.failed:
            lines.append(
                f"{asked.failed:,} failed, and will be asked again in the next run: {asked.causes()}."
            )
        if left:
            broken = asked.in_a_row >= FAILURES_IN_A_ROW
            why = (
                f"{asked.in_a_row} requests in a row failed" if broken else "the budget has no room for them"
            )
            lines.append(f"{left:,} texts were not sent, because {why}. The next run goes on with them.")
        return lines


def ballots_of(answers: dict[str, Tags]) -> Ballots:
    """A score gives only the tag's place in the answer: 0.9, 0.8 and so on. An empty answer is coverage alone."""
    rows: list[dict[str, object]] = []
    for url, tags in answers.items():
        rows += [
            {"resource": url, "concept": key, "score": (9 - place) / 10, "reason": reason}
            for place, (key, reason) in enumerate(tags.items())
        ] or [{"resource": url, "concept": None}]
    return votes_from_rows(rows, exact=True)

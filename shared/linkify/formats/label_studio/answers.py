"""What all shapes of export are read into, and the parts that they write alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from linkify.errors import InputError
from linkify.names.urls import is_url
from linkify.tables.cells import as_text, listed
from linkify.tables.header import fold

RESOURCE_FIELDS = [
    fold(name)
    for name in ("resource", "resource url", "resource key", "resource id", "url", "key", "id", "item id")
]
CHOICE_KINDS = ("choices", "taxonomy")
_ISO_TIME = re.compile(r"\d{4}-\d\d")

Task = dict[str, Any]
Steps = tuple[str, ...]
"""A path through a taxonomy or through nested choices. A plain choice is a path of one step."""


@dataclass(slots=True)
class Answer:
    """One annotation or prediction."""

    place: int
    actor: str
    resource: str
    choices: list[tuple[str, Steps, float | None]]
    """The control, the choice and its score."""
    age: tuple[str, int]
    by_model: bool = False


@dataclass
class Export:
    """The answers that were read so far, and what was left out."""

    name: str | None
    control: str | None
    """The one control that the user asked for."""
    has_lines: bool = False
    """Whether a place is a line of a table, and not a position in a JSON list."""
    answers: list[Answer] = field(default_factory=list)
    _counts: Counter[str] = field(default_factory=Counter)
    _names: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def add(self, answer: Answer, only_others: bool) -> None:
        """Whoever filled in only controls that are not read has not said that no choice applies."""
        if answer.choices or not only_others:
            self.answers.append(answer)
        else:
            self.note("answers left out because they hold only other controls")

    def note(self, what: str) -> None:
        self._counts[what] += 1

    def name_in_note(self, what: str, name: str) -> None:
        self._names[what].add(name)

    def notes(self) -> list[str]:
        named = [f"{what}: {listed(sorted(names))}" for what, names in self._names.items()]
        return named + [f"{what}: {count:,}" for what, count in self._counts.items()]

    def error(self, error: InputError, place: int | None) -> InputError:
        if self.has_lines or not place:
            return type(error)(error.cause, self.name, place)
        return type(error)(f"task {place} of the list: {error.cause}", self.name)

    @contextmanager
    def at(self, place: int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.error(error, place) from None


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def holds_choices(value: object) -> bool:
    """Whether this is the value of a Choices or Taxonomy control, even one with nothing chosen."""
    return isinstance(value, dict) and any(kind in value for kind in CHOICE_KINDS)


def choices_in(value: Task) -> list[Steps]:
    paths = [as_list(path) for kind in CHOICE_KINDS for path in as_list(value.get(kind))]
    return [steps for path in paths if (steps := tuple(filter(None, map(as_text, path))))]


def is_cancelled(answer: Task) -> bool:
    return any(str(answer.get(flag)).lower() in ("true", "1") for flag in ("was_cancelled", "skipped"))


def resource_of(data: Task, task: Task) -> str:
    fields = {fold(name): value for name, value in data.items() if isinstance(value, str | int)}
    for name in RESOURCE_FIELDS:
        if named := as_text(fields.get(name)):
            return named
    urls = {value for value in fields.values() if isinstance(value, str) and is_url(value)}
    if resource := urls.pop() if len(urls) == 1 else as_text(task.get("id")):
        return resource
    raise InputError("nothing names its resource; give its data a `url`, `key` or `id`")


def actor_of(who: object) -> str:
    if isinstance(who, dict):
        who = who.get("email") or who.get("username") or who.get("id")
    return as_text(who)


def age_of(answer: Task, number: object) -> tuple[str, int]:
    """Sorts answers from old to new. Where a spreadsheet has rewritten the times, the answers' numbers decide."""
    time, digits = as_text(answer.get("updated_at") or answer.get("created_at")), as_text(number)
    return time if _ISO_TIME.match(time) else "", int(digits) if re.fullmatch(r"[0-9]{1,18}", digits) else 0

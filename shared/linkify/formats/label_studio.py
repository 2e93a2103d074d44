"""Votes from Label Studio's exports of choice tasks, JSON and JSON-MIN. See docs/reference/books.md."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from linkify import limits
from linkify.errors import InputError
from linkify.formats.source import Source
from linkify.names.urls import is_url
from linkify.schemas.uploads import ImportOptions
from linkify.tables.cells import as_text, shown
from linkify.tables.header import fold
from linkify.votes.ballots import Ballots
from linkify.votes_file import votes_from_rows

_RESOURCE_FIELDS = [
    fold(name)
    for name in ("resource", "resource url", "resource key", "resource id", "url", "key", "id", "item id")
]
_DATA_FIELDS = frozenset((*_RESOURCE_FIELDS, "text", "title", "question", "content", "html"))
_BOOKKEEPING = frozenset(
    ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "state")
)

Task = dict[str, Any]


@dataclass(slots=True)
class _Answer:
    """One annotation or prediction."""

    task: int
    actor: str
    resource: str
    choices: list[tuple[str, str, float | None]]
    """The control, the choice and its score."""
    time: str
    by_model: bool = False


def recognise(source: Source) -> bool:
    return is_export(source.json)


def read(source: Source, options: ImportOptions) -> Ballots:
    if not recognise(source):
        raise InputError("Label Studio's export is a JSON list of tasks with annotations", source.name)
    return read_export(source.json, source.name, control=options.control)


def is_export(parsed: object) -> bool:
    """Whether parsed JSON is a list of Label Studio's tasks, in either shape."""
    return isinstance(parsed, list) and any(
        isinstance(task, dict) and (_is_full(task) or {"annotator", "annotation_id"} <= task.keys())
        for task in parsed
    )


def read_export(tasks: list[Any], name: str, *, control: str | None = None) -> Ballots:
    """Each annotation or prediction is its actor's whole answer for the task's resource.

    `name` stands for the file in messages. `control` reads the choices of that control alone.
    """
    try:
        answers = _answers(tasks, control)
    except InputError as error:
        raise _at_task(error, name, error.line) from None
    concepts = _concept_names(answers)
    if not concepts:
        which = f"under the control {shown(control)}" if control else "of a Choices or Taxonomy control"
        raise InputError(f"no task has a choice {which}", name)
    people = {answer.actor for answer in answers if not answer.by_model}
    latest: dict[tuple[str, str], _Answer] = {}
    for answer in sorted(answers, key=lambda answer: answer.time):
        actor = answer.actor
        if answer.by_model and (actor in people or not any(map(str.isalpha, actor))):
            actor = f"model-{actor}".rstrip("-")
        latest[re.sub("[,/]", "-", actor), answer.resource] = answer
    anonymous = not any(actor for actor, _ in latest)
    rows, numbers = [], []
    for (actor, resource), answer in sorted(latest.items(), key=lambda item: item[1].task):
        who = {} if anonymous else {"actor": actor or "unknown"}
        chosen = [(concepts[field, choice], score) for field, choice, score in answer.choices]
        for concept, score in chosen or [("", None)]:
            rows.append(who | {"resource": resource, "concept": concept, "score": as_text(score)})
            numbers.append(answer.task)
    try:
        return replace(votes_from_rows(rows, exact=True), source=name, lines={})
    except InputError as error:
        raise _at_task(error, name, error.line and numbers[error.line - 1]) from None


def _at_task(error: InputError, name: str, number: int | None) -> InputError:
    return type(error)(f"task {number} of the list: {error.cause}" if number else error.cause, name)


def _is_full(task: Task) -> bool:
    return isinstance(task.get("data"), dict) and not task.keys().isdisjoint(
        ("annotations", "completions", "predictions")
    )


def _answers(tasks: list[Any], control: str | None) -> list[_Answer]:
    """The line of an error is the task's place in the list."""
    flat = [task for task in tasks if isinstance(task, dict) and not isinstance(task.get("data"), dict)]
    controls = [control] if control else _flat_controls(flat)
    answers: list[_Answer] = []
    for number, task in enumerate(tasks, 1):
        try:
            if not isinstance(task, dict):
                raise InputError(f"expected an object, found {shown(task)}")
            full = isinstance(task.get("data"), dict)
            answers += _full(task, number, control) if full else _flat(task, number, controls)
        except InputError as error:
            raise type(error)(error.cause, line=number) from None
    return answers


def _full(task: Task, number: int, control: str | None) -> Iterator[_Answer]:
    for field in ("annotations", "completions", "predictions"):
        by_model = field == "predictions"
        # An export may list its predictions as bare ids.
        for given in _objects(task.get(field)):
            if given.get("was_cancelled") or given.get("skipped"):
                continue
            choices = [
                (as_text(result.get("from_name")), choice, _score(result, given) if by_model else None)
                for result in _objects(given.get("result"))
                if control in (None, result.get("from_name"))
                for choice in _choices(result.get("value"))
            ]
            actor = _actor(given.get("model_version" if by_model else "completed_by"))
            yield _Answer(number, actor, _resource(task["data"], task), choices, _time(given), by_model)


def _flat(task: Task, number: int, controls: list[str]) -> Iterator[_Answer]:
    choices: list[tuple[str, str, float | None]] = []
    for field in filter(task.__contains__, controls):
        for value in _listed(task[field]):
            found = [value.strip()] if isinstance(value, str) else _choices(value)
            choices += [(field, choice, None) for choice in found if choice]
    if (choices or task.get("annotation_id")) and not task.get("was_cancelled"):
        data = {field: value for field, value in task.items() if field not in controls and field != "id"}
        yield _Answer(number, _actor(task.get("annotator")), _resource(data, task), choices, _time(task))


def _flat_controls(tasks: list[Task]) -> list[str]:
    """JSON-MIN writes a task's data, its `id`, and then the answers, where a single choice is bare text."""
    marked: set[str] = set()
    bare: set[str] = set()
    prose: set[str] = set()
    for task in tasks:
        past_data = "id" not in task
        for field, value in task.items():
            past_data = past_data or field == "id"
            if not isinstance(value, str):
                marked.update([field] if any(map(_choices, _listed(value))) else [])
            elif len(value) > limits.KEY_LENGTH or "\n" in value or is_url(value):
                prose.add(field)
            elif past_data and field not in _BOOKKEEPING:
                bare.add(field)
    bare = {field for field in bare - prose - marked if fold(field) not in _DATA_FIELDS}
    # If the data has an id of its own, `id` keeps that place and no longer marks where the data ends.
    if bare and len(bare | marked) > 1 and any(next(iter(task), "") == "id" for task in tasks):
        fields = ", ".join(map(shown, sorted(bare | marked)[:10]))
        raise InputError(f"it is unclear which of {fields} hold choices; export as JSON, not JSON-MIN")
    return sorted(bare | marked)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _objects(value: object) -> list[Task]:
    return [item for item in _listed(value) if isinstance(item, dict)]


def _choices(value: object) -> list[str]:
    """Of a path through a taxonomy or through nested choices, the last step."""
    if not isinstance(value, dict):
        return []
    paths = [_listed(path) for field in ("choices", "taxonomy") for path in _listed(value.get(field))]
    return [choice for path in paths if path and (choice := as_text(path[-1]))]


def _concept_names(answers: list[_Answer]) -> dict[tuple[str, str], str]:
    """Controls that share a choice, such as "Yes", ask different things, so their names go before their choices."""
    pairs = {(field, choice) for answer in answers for field, choice, _ in answer.choices}
    uses = Counter(choice for _, choice in pairs)
    alike = {field for field, choice in pairs if uses[choice] > 1}
    return {(field, choice): f"{field}:{choice}" if field in alike else choice for field, choice in pairs}


def _resource(data: Task, task: Task) -> str:
    fields = {fold(field): value for field, value in data.items() if isinstance(value, str | int)}
    for field in _RESOURCE_FIELDS:
        if named := as_text(fields.get(field)):
            return named
    urls = {value for value in fields.values() if isinstance(value, str) and is_url(value)}
    if resource := urls.pop() if len(urls) == 1 else as_text(task.get("id")):
        return resource
    raise InputError("nothing names its resource; give its data a `url`, `key` or `id`")


def _actor(who: object) -> str:
    if isinstance(who, dict):
        who = who.get("email") or who.get("username") or who.get("id")
    return as_text(who)


def _score(result: Task, prediction: Task) -> float | None:
    """Label Studio allows any number, but only one from 0 to 1 is a confidence."""
    score = result.get("score", prediction.get("score"))
    return float(score) if isinstance(score, int | float) and 0 <= score <= 1 else None


def _time(answer: Task) -> str:
    return as_text(answer.get("updated_at") or answer.get("created_at"))

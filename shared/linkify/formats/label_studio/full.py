"""The JSON export: each task with its data, annotations and predictions."""

from linkify.formats.label_studio.answers import (
    Answer,
    Export,
    Task,
    actor_of,
    age_of,
    as_list,
    choices_in,
    holds_choices,
    is_cancelled,
    resource_of,
)
from linkify.tables.cells import as_text

_ANSWERS = ("annotations", "completions", "predictions")


def is_task(task: Task) -> bool:
    return isinstance(task.get("data"), dict) and not task.keys().isdisjoint(_ANSWERS)


def add_task(export: Export, place: int, task: Task) -> None:
    if not any(map(task.get, _ANSWERS)):
        export.note("tasks left out because nobody annotated them")
    for _ in as_list(task.get("drafts") or []):
        export.note("drafts left out")
    for field in _ANSWERS:
        for given in as_list(task.get(field) or []):
            if not isinstance(given, dict):
                export.note(f"{field} left out because the export has only their ids")
            elif is_cancelled(given):
                export.note("cancelled annotations left out")
            else:
                _add_answer(export, place, task, given, by_model=field == "predictions")


def _add_answer(export: Export, place: int, task: Task, given: Task, by_model: bool) -> None:
    actor = actor_of(given.get("model_version" if by_model else "completed_by"))
    resource = resource_of(task["data"], task)
    answer = Answer(place, actor, resource, [], age_of(given, given.get("id")), by_model)
    results = [result for result in as_list(given.get("result")) if isinstance(result, dict)]
    only_others = bool(results)
    for result in results:
        control = as_text(result.get("from_name"))
        if holds_choices(result.get("value")) and export.control in (None, control):
            only_others = False
            score = _score(export, result, given) if by_model else None
            answer.choices += [(control, steps, score) for steps in choices_in(result["value"])]
        else:
            export.name_in_note("controls left out", control or as_text(result.get("type")))
    export.add(answer, only_others)


def _score(export: Export, result: Task, prediction: Task) -> float | None:
    """Label Studio allows any number, but only one from 0 to 1 is a confidence."""
    score = result.get("score", prediction.get("score"))
    if isinstance(score, int | float) and 0 <= score <= 1:
        return float(score)
    if score is not None:
        export.note("scores left out because they are not from 0 to 1")
    return None

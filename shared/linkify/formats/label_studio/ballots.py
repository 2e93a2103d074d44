"""Turns an export's answers into votes: names the actors and concepts, and keeps each actor's latest answer."""

from collections import Counter
from dataclasses import replace

from linkify.errors import InputError
from linkify.formats.label_studio.answers import Answer, Export, Steps
from linkify.tables.cells import as_text, shown
from linkify.votes.ballots import Ballots
from linkify.votes_file import votes_from_rows


def as_ballots(export: Export) -> Ballots:
    names = _concept_names(export)
    latest = _latest(export)
    anonymous = not any(actor for actor, _ in latest)
    rows, places = [], []
    for actor, answer in latest:
        who = {} if anonymous else {"actor": actor or "unknown"}
        chosen = [(names[control, steps], score) for control, steps, score in answer.choices]
        for concept, score in chosen or [("", None)]:
            rows.append(who | {"resource": answer.resource, "concept": concept, "score": as_text(score)})
            places.append(answer.place)
    try:
        ballots = votes_from_rows(rows, exact=True)
    except InputError as error:
        raise export.error(error, error.line and places[error.line - 1]) from None
    return replace(ballots, source=export.name, lines={}, notes=[*ballots.notes, *export.notes()])


def _latest(export: Export) -> list[tuple[str, Answer]]:
    """Each actor's latest answer for each resource, in the order of the file."""
    people = {answer.actor.casefold() for answer in export.answers if not answer.by_model}
    latest: dict[tuple[str, str], tuple[str, Answer]] = {}
    for answer in sorted(export.answers, key=lambda answer: answer.age):
        actor = answer.actor
        if answer.by_model and (actor.casefold() in people or not any(map(str.isalpha, actor))):
            actor = f"model-{actor}".rstrip("-")
        actor = actor.replace("/", "-")
        if (actor.casefold(), answer.resource) in latest:
            export.note("answers left out because their actor has a later one on the resource")
        latest[actor.casefold(), answer.resource] = actor, answer
    return sorted(latest.values(), key=lambda pair: pair[1].place)


def _concept_names(export: Export) -> dict[tuple[str, Steps], str]:
    """A choice is named by its last step, unless that would merge it with another choice.

    Leaves of one control that share a name, such as "Other", get their paths. Controls that share a choice, such as
    "Yes", ask different things, so their names go before their choices.
    """
    choices = {(control, steps) for answer in export.answers for control, steps, _ in answer.choices}
    if not choices:
        asked = export.control
        which = f"under the control {shown(asked)}" if asked else "of a Choices or Taxonomy control"
        raise InputError("; ".join([f"no task has a choice {which}", *export.notes()]), export.name)
    leaves = Counter((control, steps[-1].casefold()) for control, steps in choices)
    names = {}
    for control, steps in choices:
        is_shared = leaves[control, steps[-1].casefold()] > 1
        names[control, steps] = "/".join(steps) if is_shared else steps[-1]
        if is_shared and len(steps) > 1:
            export.name_in_note("leaves that share a name are named by their paths", names[control, steps])
    controls = {control for control, _ in choices}
    for control in controls if len(controls) > 1 else ():
        export.name_in_note("controls read together; --control reads one alone", control)
    pairs = {(control, name) for (control, _), name in names.items()}
    uses = Counter(name for _, name in pairs)
    alike = {control for control, name in pairs if uses[name] > 1}
    return {choice: f"{choice[0]}:{name}" if choice[0] in alike else name for choice, name in names.items()}

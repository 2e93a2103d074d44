"""Aligning a collection to a standard: its exercises assess the standards, and its lessons teach them."""

from collections.abc import Callable, Iterator
from typing import Any

from linkify.client import Client
from linkify.kinds import ASSESSING
from linkify.schemas.scopes import scope_name
from linkify_algorithms.taggers.panel import Run
from linkify_algorithms.taggers.reading import Task, read_task

ROLES = ("teaches", "assesses")


def read_tasks(client: Client, vocabulary: str, relation: str | None = None, **chosen: Any) -> list[Task]:
    """The tasks of one run that have anything to tag, the exercises' last. `chosen` are the options of `read_task`."""
    if relation or not _is_by_kind(client, vocabulary, chosen.get("collection")):
        tasks = [read_task(client, vocabulary, relation, **chosen)]
    else:
        tasks = [read_task(client, vocabulary, role, by_kind=True, **chosen) for role in ROLES]
    return [task for task in tasks if task.wanted]


def tag_each(
    client: Client, run: Run, tasks: list[Task], asked: str | None, say: Callable[[str], object]
) -> Iterator[dict[str, Any]]:
    """Each task's scope and outcomes, for JSON. `asked` is the relation that the run was given."""
    for task in tasks:
        outcomes = [one.as_json() for one in run.tag(task)]
        if not asked:
            _adopt_relation(client, task, say)
        yield {"scope": task.scope, "outcomes": outcomes}


def _adopt_relation(client: Client, task: Task, say: Callable[[str], object]) -> None:
    """Make `assesses` the default of a standard that is first tagged by kind, so that a command which names only
    the vocabulary finds the exercises' tags."""
    if task.relation in ROLES and client.vocabularies.get(task.vocabulary).relation not in ROLES:
        client.vocabularies.update(task.vocabulary, relation="assesses")
        say(
            f"The default relation of {task.vocabulary} is now assesses. For lessons, give --relation teaches."
        )


def _is_by_kind(client: Client, vocabulary: str, collection: str | None) -> bool:
    if not collection or not client.outline(vocabulary).standard:
        return False
    if (own := client.vocabularies.get(vocabulary).relation) != "about":
        return own in ROLES
    # Changing the default would hide the tags that are under it already, and takes an admin.
    in_use = any(scope.name == scope_name(own, vocabulary) for scope in client.scopes.list())
    has_exercises = bool(ASSESSING & client.collections.get(collection).kinds.keys())
    return has_exercises and not in_use and client.me().admin

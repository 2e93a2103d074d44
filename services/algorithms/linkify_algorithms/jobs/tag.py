"""Run taggers, as `linkify tag` does."""

from collections.abc import Callable
from typing import Any

from pydantic import Field

from linkify.client import Client
from linkify.errors import InputError
from linkify.schemas.base import Request, Slug
from linkify.schemas.outline import Within
from linkify_algorithms.taggers import panel, reading


class Parameters(Request):
    """Besides `taggers` and `budget`, these are the arguments of `read_task`."""

    vocabulary: Slug
    taggers: list[str] = Field(default=["all"], min_length=1)
    budget: int | None = Field(default=None, ge=0)
    relation: Slug | None = None
    collection: Slug | None = None
    kinds: list[str] = Field(default_factory=list)
    under: str | None = None
    within: Within = Field(default_factory=list)
    headings: bool = False


def run(client: Client, parameters: Parameters, say: Callable[[str], None]) -> dict[str, Any]:
    taggers = panel.named(*map(str.lower, parameters.taggers), budget=parameters.budget)
    task = reading.read_task(client, **parameters.model_dump(exclude={"taggers", "budget"}))
    if not task.wanted:
        raise InputError(panel.NOTHING_TO_TAG)
    notes: list[str] = []

    def tell(message: str) -> None:
        notes.append(message)
        say(message)

    with panel.Run(client, taggers, tell, on_worker=True) as tagging:
        return {"scope": task.scope, "outcomes": [one.as_json() for one in tagging.tag(task)], "log": notes}

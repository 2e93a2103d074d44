"""Run taggers, as `linkify tag` does."""

from collections.abc import Callable
from typing import Any

from pydantic import Field

from linkify.client import Client
from linkify.errors import InputError
from linkify.schemas.jobs import Tagging
from linkify_algorithms.taggers import alignment, panel


class Parameters(Tagging):
    taggers: list[str] = Field(default=["all"], min_length=1)
    budget: int | None = Field(default=None, ge=0)


def run(client: Client, parameters: Parameters, say: Callable[[str], None]) -> dict[str, Any]:
    taggers = panel.named(*map(str.lower, parameters.taggers), budget=parameters.budget)
    tasks = alignment.read_tasks(client, **parameters.model_dump(exclude={"taggers", "budget"}))
    if not tasks:
        raise InputError(panel.NOTHING_TO_TAG)
    notes: list[str] = []

    def tell(message: str) -> None:
        notes.append(message)
        say(message)

    with panel.Run(client, taggers, tell, on_worker=True) as tagging:
        runs = list(alignment.tag_each(client, tagging, tasks, parameters.relation, tell))
    return runs[-1] | {"runs": runs, "log": notes}

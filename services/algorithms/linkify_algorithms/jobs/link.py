"""Run the linkers, as `linkify link` does."""

from collections.abc import Callable
from typing import Any

from pydantic import Field

from linkify.client import Client
from linkify.schemas.base import Request, Slug
from linkify_algorithms.linkers import running


class Parameters(Request):
    collections: list[Slug] = Field(default_factory=list)


def run(client: Client, parameters: Parameters, say: Callable[[str], None]) -> dict[str, Any]:
    return {"outcomes": [one.as_json() for one in running.link(client, parameters.collections, say)]}

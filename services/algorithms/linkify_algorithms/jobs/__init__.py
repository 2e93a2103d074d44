"""The kinds of job that a worker runs.

A kind is a module of this folder, or one that an entry point of the group `linkify.jobs` names. It has a pydantic
model `Parameters`, and a function `run(client, parameters, say)` that returns a dictionary for JSON. The client
acts as the job's creator, and `say` reports progress. A job may be run again after a crash, so it must be safe to
repeat. A module is imported only when a job needs it.
"""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from pydantic import ValidationError

from linkify.client import Client
from linkify.errors import InputError
from linkify.schemas.explain import explain


def kinds() -> dict[str, str]:
    """The module of each kind, by name."""
    plugged = {point.name: point.module for point in entry_points(group="linkify.jobs")}
    return plugged | {found.name: f"{__name__}.{found.name}" for found in pkgutil.iter_modules(__path__)}


def run(kind: str, given: dict[str, Any], client: Client, say: Callable[[str], None]) -> dict[str, Any]:
    if kind not in (known := kinds()):
        raise InputError(f"this worker has no job kind {kind!r}; it has {', '.join(sorted(known))}")
    module = import_module(known[kind])
    try:
        parameters = module.Parameters.model_validate(given)
    except ValidationError as error:
        raise InputError(explain(error.errors())) from None
    return dict(module.run(client, parameters, say))

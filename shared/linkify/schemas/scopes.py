"""Scopes: what is combined together."""

from datetime import datetime

from linkify.schemas.base import Fraction, Request, Response, Slug, Text, example
from linkify.schemas.consensus import Fit, Settings


def scope_name(relation: str, vocabulary: str | None) -> str:
    """`about:physics` for tags, `prerequisite_of` for other links."""
    return f"{relation}:{vocabulary}" if vocabulary else relation


class SettingsChange(Request):
    """Fields that are left out stay; null goes back to the default."""

    model_config = example(method="majority")
    method: Slug | None = None
    threshold: Fraction | None = None


class Run(Fit):
    at: datetime
    changed: int
    """How many links it published."""


class Failure(Response):
    at: datetime
    version: int
    message: str


class Scope(Response):
    name: str
    relation: str
    vocabulary: str | None
    settings: Settings
    version: int
    """Raised by whatever changes the tensor."""
    combined_version: int
    """The version that the published consensus came from."""
    stale: bool
    combining: bool
    """A combiner holds the lease."""
    last_run: Run | None
    last_error: Failure | None
    """Cleared by the next result."""


class Lease(Response):
    """The right to combine a scope. It keeps two combiners from doing the same work."""

    token: str
    seconds: float
    """Renew it well within this time."""


class Release(Request):
    model_config = example(error=None)
    error: Text | None = None
    """Why the run failed, if it did."""

"""Scopes: what is combined together."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from linkify.consensus.methods import MethodName
from linkify.schemas.assessment import Summary
from linkify.schemas.base import Change, Fraction, Request, Response, Text, example
from linkify.schemas.consensus import Fit, Quorum, Settings

TableFormat = Literal["csv", "tsv", "xlsx", "jsonl"]
TABLE_MEDIA_TYPES: dict[TableFormat, str] = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/jsonl",
}


def scope_name(relation: str, vocabulary: str | None) -> str:
    """`about:physics` for tags, `prerequisite_of` for other links."""
    return f"{relation}:{vocabulary}" if vocabulary else relation


class SettingsChange(Change):
    """Fields that are left out stay; null goes back to the default."""

    model_config = example(method="majority")
    method: MethodName | None = None
    threshold: Fraction | None = None
    precision: Fraction | None = None
    quorum: Quorum | None = None


class Run(Fit):
    at: datetime
    changed: int = Field(description="How many links it published.")


class Failure(Response):
    at: datetime
    version: int
    message: str


class PastRun(Response):
    at: datetime
    version: int
    method: str | None
    changed: int | None
    error: str | None


class Scope(Response):
    name: str
    relation: str
    vocabulary: str | None
    settings: Settings
    version: int = Field(description="Raised by whatever changes the tensor.")
    combined_version: int = Field(description="The version that the published consensus came from.")
    rescored_version: int = Field(
        default=0,
        description="Where this is above `combined_version`, the links that small writes up to this version touched "
        "have provisional results.",
    )
    assessed_version: int = Field(description="The version that the report and the review queue came from.")
    stale: bool
    combining: bool = Field(description="A combiner holds the lease.")
    summary: Summary | None
    last_run: Run | None
    last_error: Failure | None = Field(description="Cleared by the next result.")


class Lease(Response):
    """The right to combine a scope. It keeps two combiners from doing the same work."""

    token: str
    seconds: float = Field(description="Renew it well within this time.")
    version: int = Field(description="The scope's version now.")
    votes: int = Field(default=0, description="How many votes the last full run read.")
    request_id: str | None = Field(
        default=None, description="Of the request that last changed the scope, for the combiner's log."
    )


class Release(Request):
    model_config = example(error=None)
    error: Text | None = Field(default=None, description="Why the run failed, if it did.")
    version: Annotated[int, Field(ge=0, le=2**53)] = Field(
        default=0, description="The version on which it failed."
    )

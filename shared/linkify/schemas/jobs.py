"""Jobs: work that is recorded in the database, and outlives the call that asked for it."""

from datetime import datetime
from typing import Annotated, Any, Literal

import orjson
from pydantic import AfterValidator, Field

from linkify.schemas.base import Request, Response, Slug, Text, Title, example
from linkify.schemas.outline import Within

JobState = Literal["queued", "running", "done", "failed", "cancelled"]
UNFINISHED = ("queued", "running")
AWAITING_IMPORTS = "Waiting for imports to pause."
"""The progress of the `link` job that follows imports, until it starts."""


def _storable(value: dict[str, Any]) -> dict[str, Any]:
    """Python's JSON reader accepts numbers and strings that neither database can store."""
    try:
        return dict(orjson.loads(orjson.dumps(value)))
    except orjson.JSONEncodeError as error:
        raise ValueError(str(error)) from None


class NewJob(Request):
    model_config = example(kind="tag", parameters={"vocabulary": "physics", "taggers": ["all"]})
    kind: Slug
    parameters: Annotated[dict[str, Any], AfterValidator(_storable)] = Field(default_factory=dict)


class Tagging(Request):
    """What a run of taggers tags, and with what."""

    vocabulary: Slug
    relation: Slug | None = None
    collection: Slug | None = None
    kinds: list[Title] = Field(default_factory=list, max_length=100)
    under: Title | None = None
    within: Within = Field(default_factory=list, description="By default, the collection's stored limits.")
    headings: bool = False


class Retraining(Tagging):
    model_config = example(vocabulary="physics", taggers=["all"])
    taggers: list[Title] = Field(max_length=100)


class JobFailure(Response):
    """For a job that the API runs, this is the problem that the direct call would have answered with."""

    detail: str
    status: int | None = None
    type: str | None = None
    title: str | None = None
    line: int | None = None
    books: dict[str, str] | None = Field(
        default=None, description="Of a file with several books, their titles by slug."
    )


class Job(Response):
    id: int
    kind: str
    parameters: dict[str, Any]
    creator: str
    state: JobState
    attempts: int
    progress: str | None = Field(description="What it last said that it was doing.")
    result: dict[str, Any] | None
    error: JobFailure | None = Field(description="Why it failed, or why its last attempt did.")
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


class WaitingJobs(Response):
    ids: list[int] = Field(description="The oldest hundred.")


class JobLease(Response):
    token: str
    seconds: float = Field(description="Renew it well within this time.")
    job: Job
    key: str = Field(description="An API key of the job's creator. It works for as long as the lease lasts.")


class JobProgress(Request):
    progress: Title | None = None


class JobOutcome(Request):
    """With neither a result nor an error, the job goes back to the queue and the attempt does not count."""

    result: Text | None = Field(default=None, description="A JSON object, as text.")
    error: Title | None = None
    transient: bool = Field(default=False, description="The error may pass, so the job is tried again.")

"""Collections: named sets of resources in order."""

from datetime import datetime

from pydantic import Field

from linkify.schemas.base import Request, Response, Slug, example
from linkify.schemas.outline import Within


class Collection(Response):
    name: str
    resources: int = Field(description="How many live resources it holds.")
    kinds: dict[str, int] = Field(description="The same, by kind.")
    creator: str | None
    created_at: datetime


class CollectionChange(Request):
    name: Slug


class Alignment(Response):
    collection: str
    vocabulary: str
    within: list[str] = Field(description="Its grades or strands. Empty means the whole vocabulary.")
    lost: list[str] = Field(
        description="Limits that were stored, and name nothing in the vocabulary any more."
    )
    leaves: int = Field(description="How many concepts without parts lie within the limits.")


class AlignmentChange(Request):
    model_config = example(within=["6", "7.RP"])
    within: Within = Field(default_factory=list)

"""Two versions of a tagger, side by side."""

from typing import Literal

from pydantic import Field

from linkify.schemas.base import ActorName, Address, Id, Request, Response, Slug
from linkify.schemas.nodes import Node


class ComparisonOptions(Request):
    """With only `actor`, its votes before its last change are compared with its votes now."""

    actor: ActorName = Field(description="Whose votes are the old version.")
    other: ActorName | None = Field(default=None, description="Whose votes are the new version.")
    upload: Id | None = Field(
        default=None, description="The old version is the actor's votes as this upload left them."
    )
    collection: Slug | None = Field(default=None, description="Only this collection's resources.")
    base_url: Address | None = Field(default=None, description="For a votes file, as in an upload.")
    examples: int = Field(default=10, ge=0, le=1000, description="How many changed resources to list.")


class TaggerVersion(Response):
    name: str
    resources: int = Field(description="The resources that it looked at or voted on.")
    tags: int = Field(description="Its yeses on the resources that both versions looked at.")
    precision: float | None = Field(description="On the reviewed resources that both looked at.")
    recall: float | None
    f1: float | None


class Difference(Response):
    """The new version's figure less the old one's, with its 95% interval."""

    value: float
    low: float
    high: float


class ChangedResource(Response):
    resource: Node
    added: list[Node]
    removed: list[Node]
    reviewed: list[Node] | None = Field(
        description="Its tags according to the reviews, if it has any review."
    )


class Comparison(Response):
    old: TaggerVersion
    new: TaggerVersion
    shared: int = Field(description="The resources that both looked at. Only these are compared.")
    changed: int = Field(description="Those of them whose tags differ.")
    added: int = Field(description="Tags that only the new version gives.")
    removed: int
    reviewed: int = Field(description="The shared resources that an expert has reviewed.")
    groups: int = Field(description="The groups that those fall into. The interval resamples whole groups.")
    f1_difference: Difference | None
    better: Literal["old", "new", "same", "unknown"] = Field(
        description="`same` if no tag differs; `unknown` while the interval includes 0."
    )
    examples: list[ChangedResource] = Field(description="Reviewed resources first.")

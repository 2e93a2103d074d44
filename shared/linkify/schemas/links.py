"""Links, the votes on them, and the feed of what one actor recorded."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Generic, Self

from pydantic import Field, model_validator

from linkify import limits
from linkify.schemas.base import Address, Fraction, Id, Page, ReasonText, Request, Response, Slug, T, example
from linkify.schemas.nodes import Node


class NewVote(Request):
    model_config = example(vote=True, score=0.9)
    vote: bool = Field(default=True, description="True agrees, false disagrees.")
    score: Fraction | None = Field(default=None, description="Confidence in the vote cast.")
    reason: ReasonText | None = Field(default=None, description="Why, in plain text.")


class NewLink(NewVote):
    """A link with the caller's vote on it. An end is a node's id (a number), URL or key."""

    model_config = example(
        source="https://example.org/fractions", target="fractions", vocabulary="arithmetic"
    )
    source: Id | Address
    target: Id | Address
    relation: Slug | None = Field(
        default=None, description="For a tag, the default is the vocabulary's relation."
    )
    vocabulary: Slug | None = Field(default=None, description="Where concepts' keys are looked up.")
    by_kind: bool = Field(
        default=False,
        description="If the default relation is `teaches` or `assesses`, the resource's kind chooses between them.",
    )


_Column = Annotated[list[T], Field(max_length=limits.REPLACED_LINKS)]
VotedLink = tuple[int, int, bool, float | None]
"""The ids of its source and target, the vote, and its score."""


class LinkColumns(Request):
    """Lists of one length, with an entry for each link."""

    source: _Column[Id]
    target: _Column[Id]
    vote: _Column[bool] | None = Field(default=None, description="The default is a yes on each.")
    score: _Column[Fraction | None] | None = None
    reason: _Column[Annotated[int, Field(ge=0)] | None] | None = Field(
        default=None, description="Positions in the replacement's `reasons`."
    )

    @model_validator(mode="after")
    def _equally_long(self) -> Self:
        if any(column is not None and len(column) != len(self.source) for _, column in self):
            raise ValueError("source, target, vote, score and reason must be equally long")
        return self

    def rows(self) -> Iterator[VotedLink]:
        count = len(self.source)
        return zip(
            self.source, self.target, self.vote or [True] * count, self.score or [None] * count, strict=True
        )


class LinkReplacement(Request):
    """What the caller now says of all the links of a relation that lead from `sources` to `targets`."""

    model_config = example(
        relation="about", sources=[1, 2], targets=[3], links={"source": [1], "target": [3], "score": [0.9]}
    )
    relation: Slug
    sources: _Column[Id] = Field(description="Ids of nodes.")
    targets: _Column[Id] | None = Field(default=None, description="The default is every node.")
    links: LinkColumns
    reasons: list[ReasonText] = Field(default_factory=list, max_length=limits.REPLACED_REASONS)
    derived: bool = Field(
        default=False, description="The votes were worked out from the consensus: keep them out of it."
    )

    @model_validator(mode="after")
    def _reasons_are_listed(self) -> Self:
        if any(at is not None and at >= len(self.reasons) for at in self.links.reason or ()):
            raise ValueError("each link's reason must be a position in `reasons`")
        return self


class Vote(Response):
    actor: str
    vote: bool
    score: float | None
    reason: str | None = None
    derived: bool
    at: datetime


class Link(Response):
    id: int
    source: Node
    relation: str
    target: Node
    scope: str
    creator: str | None
    yes: int = Field(description="How many actors agree, the consensus aside.")
    no: int
    probability: float | None = Field(description="The consensus, or null until the link is first combined.")
    accepted: bool | None


class VoteChange(Response):
    """An actor's vote on a link, or its retraction."""

    link: int
    source: Node
    relation: str
    target: Node
    vote: bool | None = Field(description="Null if retracted.")
    score: float | None
    reason: str | None = None
    retracted: bool
    at: datetime


class CoverageChange(Response):
    """An actor's coverage of a resource, or its retraction."""

    resource: Node
    scope: str | None = Field(description="Null once the scope is deleted.")
    retracted: bool
    at: datetime


class Feed(Page[T], Generic[T]):
    next: str | None = Field(
        default=None, description="Pass it as `since` for the next page. Null when there is no more for now."
    )
    cursor: str = Field(description="Keep it, and pass it as `since` later to get what has changed.")

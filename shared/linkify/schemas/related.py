"""Related-object search."""

from typing import Annotated, Literal

from pydantic import Field

from linkify import limits
from linkify.schemas.base import ActorName, Address, Fraction, Page, Request, Response, Slug, example
from linkify.schemas.nodes import Node

Direction = Literal["out", "in", "both"]
Slugs = Annotated[list[Slug], Field(max_length=50)]


class RelatedFilter(Request):
    relation: Slugs = Field(default_factory=list)
    direction: Direction = "both"
    kind: Slugs = Field(default_factory=list)
    """Kinds of the node on the other side. `resource` stands for every kind but `concept`."""
    vocabulary: Slug | None = None
    """Only concepts of this vocabulary on the other side."""
    min_score: Fraction = 0
    trust: Annotated[list[ActorName], Field(max_length=limits.TRUSTED_ACTORS)] = Field(default_factory=list)
    """Links on which any of these actors voted yes. Without it, links that the consensus accepts."""
    limit: Annotated[int, Field(ge=1, le=limits.PAGE_SIZE)] = 20


class RelatedBatch(RelatedFilter):
    model_config = example(urls=["https://example.org/fractions", "https://example.org/decimals"], limit=5)
    urls: Annotated[list[Address], Field(max_length=limits.BATCH_SIZE)]


class Related(Response):
    node: Node
    """The node on the other side."""
    relation: str
    direction: Direction
    """`out` if the node asked about is the source, `in` if it is the target, `both` if symmetric."""
    label: str
    """How the link reads from the node asked about."""
    score: float
    """The probability; under `trust`, the highest score of a trusted yes, which is 1 if it has none."""
    link: int


class RelatedOf(Page[Related]):
    url: str
    """As it was asked."""
    found: bool


class RelatedPages(Response):
    results: list[RelatedOf]


class SharedConcept(Response):
    concept: Node
    resources: int
    """How many resources have this concept."""
    score: float
    """Its part of the similarity."""


class Similar(Response):
    node: Node
    score: float
    """From 0 to 1: the weighted share of the asked resource's concepts that this one has too."""
    shared: list[SharedConcept]
    """The reason, weightiest first."""

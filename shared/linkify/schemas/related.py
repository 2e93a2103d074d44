"""Related-object search."""

import re
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from linkify import limits
from linkify.schemas.base import ActorName, Address, Fraction, Page, Request, Response, Slug, example
from linkify.schemas.nodes import Node

Direction = Literal["out", "in", "both"]

_LISTED = re.compile(r' *"[^",]*,[^"]*" *(?![^,])|[^,]+')


def _split(given: Any) -> Any:
    """A list may also be written `A,B`, with double quotes around a name that holds a comma."""
    parts = [given] if isinstance(given, str) else list(given) if isinstance(given, tuple) else given
    if not isinstance(parts, list) or not all(isinstance(part, str) for part in parts):
        return given
    # No list may be as long as a page, so splitting further would only cost time.
    found = islice(_LISTED.finditer(",".join(parts)), limits.PAGE_SIZE)
    return [name for one in found if (name := one[0].strip())]


def unquoted(names: list[str]) -> list[str]:
    """The names of a list. They keep their quotes until they are looked up, as a list is split more than once."""
    return [name[1:-1] if "," in name else name for name in names]


Slugs = Annotated[list[Slug], Field(max_length=50), BeforeValidator(_split)]
ActorNames = Annotated[list[ActorName], Field(max_length=limits.TRUSTED_ACTORS), BeforeValidator(_split)]


class SimilarFilter(Request):
    relation: Slugs = Field(default_factory=list, description="Only links of these relations.")
    vocabulary: Slug | None = Field(default=None, description="Only concepts of this vocabulary.")
    kind: Slugs = Field(
        default_factory=list,
        description="Only these kinds of node in the answer. `resource` stands for every kind but `concept`.",
    )
    collection: Slugs = Field(
        default_factory=list, description="Only resources that are in any of these collections."
    )
    min_score: Fraction = 0
    limit: Annotated[int, Field(ge=1, le=limits.PAGE_SIZE)] = 20


class RelatedFilter(SimilarFilter):
    direction: Direction = "both"
    trust: ActorNames = Field(
        default_factory=list,
        description="Links on which any of these actors voted yes. Without it, links that the consensus accepts.",
    )
    descendants: bool = Field(default=False, description="Also the links of the node's parts, at any depth.")
    same_as: bool = Field(
        default=False,
        description="Also the links of what is the same as the node, and what is the same as its concepts.",
    )


class RelatedBatch(RelatedFilter):
    model_config = example(urls=["https://example.org/fractions", "https://example.org/decimals"], limit=5)
    urls: Annotated[list[Address], Field(max_length=limits.BATCH_SIZE)]


class Related(Response):
    node: Node = Field(description="The node on the other side.")
    relation: str
    direction: Direction = Field(
        description="`out` if the node asked about is the source, `in` if it is the target, `both` if symmetric."
    )
    label: str = Field(description="How the link reads from the node asked about.")
    score: float = Field(
        description="The probability; under `trust`, the highest score of a trusted yes, which is 1 if it has "
        "none."
    )
    link: int
    via: Node | None = Field(
        default=None,
        description="With `descendants` or `same_as`: the node whose link this is, or the concept that it is the "
        "same as.",
    )


class RelatedOf(Page[Related]):
    url: str = Field(description="As it was asked.")
    found: bool


class RelatedPages(Response):
    results: list[RelatedOf]


class SharedConcept(Response):
    concept: Node
    resources: int = Field(description="How many resources have this concept.")
    score: float = Field(description="Its part of the similarity.")


class Similar(Response):
    node: Node
    score: float = Field(
        description="From 0 to 1: the weighted share of the asked resource's concepts that this one has too."
    )
    shared: list[SharedConcept] = Field(description="The reason, weightiest first.")

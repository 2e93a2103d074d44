"""What a student should see next."""

from typing import Annotated, Literal

from pydantic import Field

from linkify import limits
from linkify.schemas.base import Address, Request, Response, example
from linkify.schemas.nodes import Node
from linkify.schemas.related import Slugs

Want = Literal["practice", "explanation", "prerequisites"]
PRACTISED_BY = "practised_by"
"""The relation from a resource to an exercise on its topic. The first run of the linkers creates it."""
EXPLAINED_BY = "explained_by"
"""Likewise, from a resource to a lesson or a worked example."""
RECOMMENDING = (EXPLAINED_BY, PRACTISED_BY)
"""The linkers propose so many links of these relations that they would crowd out a node's others."""


class RecommendationFilter(Request):
    want: Want = Field(
        default="practice",
        description="`practice`: more like this. `explanation`: what teaches it. `prerequisites`: what to learn "
        "first.",
    )
    collection: Slugs = Field(
        default_factory=list, description="Only resources that are in any of these collections."
    )
    limit: Annotated[int, Field(ge=1, le=limits.RECOMMENDATIONS)] = 5


class RecommendationBatch(RecommendationFilter):
    model_config = example(
        urls=["https://example.org/fractions", "https://example.org/decimals"], want="explanation", limit=1
    )
    urls: Annotated[list[Address], Field(max_length=limits.BATCH_SIZE)]


class Recommendation(Response):
    node: Node
    score: float = Field(description="From 0 to 1: how well it fits. It is not a probability.")
    reason: str = Field(description="Why it is recommended, as a sentence of plain text for a student.")


class Recommendations(Response):
    items: list[Recommendation] = Field(description="In the order in which to show them.")


class RecommendationsOf(Recommendations):
    url: str = Field(description="As it was asked.")
    found: bool


class RecommendationLists(Response):
    results: list[RecommendationsOf]

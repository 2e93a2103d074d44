"""The correlation report: where a collection teaches and assesses each standard."""

from datetime import date
from typing import Literal

from pydantic import Field

from linkify.schemas.base import Request, Response, Slug
from linkify.schemas.outline import Within

CorrelationFormat = Literal["json", "csv", "xlsx", "html"]
Status = Literal["confirmed", "proposed"]
"""An accepted tag is confirmed if an expert has said yes to it, or to the whole that it is inherited from."""


class CorrelationOptions(Request):
    vocabulary: Slug
    format: CorrelationFormat = "json"
    within: Within = Field(
        default_factory=list, description="Grades or strands. The default is the collection's alignment."
    )
    confirmed: bool = Field(default=False, description="Leave out the tags that are only proposed.")


class TaggedResource(Response):
    title: str
    url: str
    kind: str
    status: Status
    probability: float


class Location(Response):
    """A section, page or quiz that is tagged itself or holds tagged exercises; or an exercise that is part of none."""

    number: str = Field(description="Its section number, or that of what holds it. May be empty.")
    title: str
    url: str
    status: Status = Field(description="Confirmed if any of its resources is.")
    resources: list[TaggedResource]


class StandardRow(Response):
    key: str
    code: str
    wording: str
    grade: str = Field(
        description="Such as `6` or `High school`. May be empty, as may the strand and cluster."
    )
    strand: str
    cluster: str = Field(description="The nearest heading above it, if that is not the strand.")
    leaf: bool = Field(description="Only leaves count toward coverage, and only a leaf can be a gap.")
    status: Status | Literal["gap"] | None = Field(description="The best of its locations.")
    taught: list[Location]
    assessed: list[Location]


class StrandCoverage(Response):
    """Counts of leaves. `confirmed`, `proposed` and `gaps` add up to `standards`."""

    grade: str
    strand: str
    standards: int
    taught: int
    assessed: int
    confirmed: int
    proposed: int
    gaps: int

    @property
    def shares(self) -> tuple[float | None, float | None]:
        """The share that is confirmed, and the share that is confirmed or proposed."""
        if not self.standards:
            return None, None
        return self.confirmed / self.standards, (self.confirmed + self.proposed) / self.standards


class CorrelationSummary(Response):
    """What the header `Linkify-Export` says of the file in the body."""

    notes: list[str] = Field(description="What a reader must know, such as what was left out.")
    total: StrandCoverage


class Correlation(CorrelationSummary):
    collection: str
    collection_title: str = Field(description="The title of its book, or else its name.")
    vocabulary: str
    vocabulary_title: str
    within: list[str]
    made_on: date
    strands: list[StrandCoverage]
    standards: list[StandardRow]

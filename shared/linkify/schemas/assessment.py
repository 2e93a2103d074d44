"""How good the actors and the consensus are, why a link is believed, and what to review next."""

from typing import Annotated, Literal

from pydantic import Field

from linkify import limits
from linkify.schemas.base import Address, Fraction, Id, Request, Response, Slug, example
from linkify.schemas.consensus import Fit, Voter
from linkify.schemas.nodes import Node
from linkify.schemas.wholes import Inheritance

Reason = Literal["doubtful", "audit", "disputed", "contradicted", "unresolved", "reworded", "whole"]
QueueOrder = Literal["helpful", "finish", "wholes"]
OfferedKind = Literal["objective", "section", "category", "group", "copies"]
AnswerField = Literal["whole", "group", "parts"]


class Interval(Response):
    """A share with its 95% interval."""

    value: Fraction
    low: Fraction
    high: Fraction

    @property
    def informative(self) -> bool:
        """False if the interval is a point, or all of 0 to 1. Pages and the CLI then show the share alone."""
        return 0 < self.high - self.low < 1


class Accuracy(Response):
    precision: Interval | None = Field(default=None, description="The share of the yeses that are right.")
    recall: Interval | None = Field(
        default=None, description="The share of the true links, among those looked at, that got a yes."
    )

    @property
    def f1(self) -> float | None:
        if not (self.precision and self.recall):
            return None
        precision, recall = self.precision.value, self.recall.value
        return 2 * precision * recall / (precision + recall or 1)


class ActorReport(Voter):
    votes: int
    estimated: Accuracy = Field(
        description="Against the model's probabilities. The intervals allow for few votes and for its uncertainty."
    )
    measured: Accuracy | None = Field(
        default=None,
        description="Counted on all reviews. The intervals are for the whole scope, and come from the "
        "audit: without one they are 0 to 1.",
    )
    reviewed: int = Field(default=0, description="How many reviewed resources it had judged.")


class ConceptAccuracy(Accuracy):
    """One actor's estimated accuracy on one concept."""

    concept: str
    yeses: int


class Together(Response):
    """Two actors that make the same mistakes."""

    first: str
    second: str
    correlation: float = Field(
        description="Of their votes, once the truth is allowed for: 0 if they err independently, 1 for copies."
    )


class CalibrationBin(Response):
    probability: Fraction = Field(
        description="The mean that the model gave these pairs without seeing their reviews."
    )
    right: Interval = Field(description="Counted on all reviews. The interval comes from the audit.")
    pairs: int


class Quality(Accuracy):
    """Of the tags that the scope accepts now."""

    basis: Literal["estimate", "audit"] = Field(
        description="`estimate` follows from the model's probabilities. `audit` is measured on a random sample."
    )
    audited: int = Field(description="Resources in the random sample so far.")
    measured: int = Field(
        default=0,
        description="The resources for which the sample stands, once it is large enough. If they are those of only "
        "some collections, the others' part is estimated, and `basis` is `estimate`.",
    )


class Summary(Response):
    """A scope's size, quality and work left."""

    resources: int
    accepted: int
    reviewed: int
    unresolved: int = Field(
        description="Resources without a review or a confirmed tag; under a precision target, those of them "
        "that are expected to lack a tag."
    )
    target_precision: Fraction | None
    reviews_left: int | None = Field(description="Under a precision target: `unresolved`.")
    quality: Quality


class Report(Summary):
    scope: str | None
    version: int
    fit: Fit
    alpha: float | None = Field(
        description="Krippendorff's alpha among the actors that have weight: 0 is chance, 1 is full agreement."
    )
    actors: list[ActorReport]
    together: list[Together]
    concept_uncertainty: float = Field(
        default=0,
        ge=0,
        le=100,
        description="As `fit.uncertainty`, but for the links of one concept. It widens the figures by concept.",
    )
    calibration: list[CalibrationBin]


class Push(Response):
    actor: str
    vote: Literal["yes", "no", "silent"] = Field(description="`silent` is a no by coverage.")
    score: float | None
    role: Literal["weighed", "expert", "muted"]
    log_odds: float | None = Field(description="How far it moved the result. Null under a counting rule.")
    reason: str | None = Field(default=None, description="What the actor gave as its reason, in plain text.")


class Why(Response):
    """The log odds of the probability are those of `base_rate`, plus every push, plus `rest`."""

    resource: str
    concept: str
    probability: float | None = Field(description="Null if the consensus does not list the pair.")
    accepted: bool
    summary: str
    settled_by: list[str] = Field(description="The experts whose votes decide it.")
    inherited: list[Inheritance] = Field(
        default_factory=list,
        description="The answers for wholes that decide it. The pushes then do not add up to the probability.",
    )
    base_rate: float | None
    pushes: list[Push] = Field(description="The largest first.")
    rest: float | None = Field(
        description="What the rules for small cases add, such as the limit on a single yes. It is 0 where none applies."
    )
    stale: bool = Field(
        default=False, description="Votes have come since the last run, so the parts may not add up yet."
    )


class GivenReason(Response):
    actor: str
    vote: bool
    reason: str = Field(description="Plain text.")


class Candidate(Response):
    concept: Node
    probability: float
    accepted: bool
    own: bool | None = Field(default=None, description="The caller's vote on it.")
    reasons: list[GivenReason] = Field(
        default_factory=list, description="Of up to three votes, experts' first."
    )


class OfferedWhole(Response):
    """Resources that one answer settles."""

    kind: OfferedKind
    field: AnswerField = Field(
        description="How an answer names it: the item's `resource` as `whole` or `group`, or the samples and the "
        "others as `parts`."
    )
    size: int = Field(description="How many of its parts wait for an answer.")
    samples: list[Node] = Field(description="Up to four parts: a typical one, and those that differ most.")
    others: list[Node] = Field(description="Up to 500 of the other parts.")


class QueueItem(Response):
    resource: Node = Field(
        description="For a whole: the objective, section or category, or else its first part."
    )
    whole: OfferedWhole | None = None
    reason: Reason
    candidates: list[Candidate] = Field(description="Likeliest first.")


class QueueGroup(Response):
    """The unresolved resources whose likeliest open tag is one concept."""

    concept: Node
    resources: int


class Dispute(Response):
    """A link on which experts disagree, or that contradicts their structure."""

    source: Node
    target: Node
    yes: int
    no: int
    held: bool = Field(default=False, description="It contradicts the structure, and waits for review.")


class NewReview(Request):
    """A resource's tags in this scope: these and no others."""

    model_config = example(resource="https://example.org/fractions", concepts=["fractions"])
    resource: Id | Address
    concepts: Annotated[list[Id | Address], Field(max_length=limits.PAGE_SIZE)]


class NextReview(Request):
    model_config = example(skip=None)
    order: QueueOrder = "helpful"
    collection: Slug | None = Field(default=None, description="Only this collection's resources.")
    skip: Id | None = Field(
        default=None,
        description="A resource or whole that the caller does not want to be offered again this week.",
    )

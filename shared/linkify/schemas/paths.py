"""Learning paths. A learner's state comes with each request, and is never stored."""

from typing import Annotated, Literal

from pydantic import Field

from linkify.schemas.base import Address, Request, Response, Slug, example
from linkify.schemas.nodes import Node
from linkify.schemas.related import ActorNames, Slugs

Names = Annotated[list[Address], Field(max_length=100_000, fail_fast=True)]
Note = Annotated[str | None, Field(description="A warning to show, if the vocabulary has no prerequisites.")]
PathMethod = Literal["auto", "greedy", "exact"]


class Learner(Request):
    model_config = example(vocabulary="arithmetic", known=["counting"])
    vocabulary: Slug
    known: Names = Field(
        default_factory=list,
        description="Concepts' keys, labels or URLs. Knowing a concept implies knowing its prerequisites.",
    )
    trust: ActorNames = Field(
        default_factory=list,
        description="Use the links that any of these actors voted for, not the consensus.",
    )
    exclude: Names = Field(default_factory=list, description="Resources' URLs or keys.")
    exclude_kinds: Slugs = Field(default_factory=list)


class PathQuery(Learner):
    model_config = example(vocabulary="arithmetic", goals=["percents"], known=["fractions"])
    goals: Annotated[list[Address], Field(min_length=1, max_length=1_000)]
    cost: Literal["minutes", "count"] = Field(
        default="minutes",
        description="A resource without minutes counts as the median of those that have them.",
    )
    method: PathMethod = Field(
        default="auto",
        description="`greedy` is quickest. `exact` spends all its time on the integer program.",
    )
    seconds: Annotated[float, Field(ge=0.05, le=60)] | None = Field(
        default=None, description="The time for the search: 0.5 by default, and 10 for `exact`."
    )


class Purpose(Response):
    """A concept that a step is there for."""

    concept: Node
    goal: bool
    needed_by: list[int] = Field(description="The numbers of the later steps that need it.")


class Step(Response):
    number: int
    resource: Node
    minutes: float | None
    teaches: list[Purpose]
    why: str
    practice: list[Node] = Field(description="Resources that assess what it teaches, the easier first.")


class LearningPath(Response):
    concepts: list[str] = Field(description="The keys of what there is to learn, in order, the goals too.")
    labels: dict[str, str]
    together: list[list[str]] = Field(
        description="Those of them that are prerequisites of each other, and so are learnt together."
    )
    reachable: bool = Field(description="Whether resources lead all the way. If not, there are no steps.")
    steps: list[Step]
    missing: list[str] = Field(description="Needed concepts that nothing teaches, or only what was excluded.")
    blocked: list[str] = Field(description="Needed concepts whose resources only enable each other.")
    assumed: list[Node] = Field(
        default_factory=list,
        description="Concepts that only advised steps need, left out to keep the path short.",
    )
    cost: float | None
    lower_bound: float | None
    optimal: bool = Field(
        description="Whether it is proven that no path costs less. Never where the vocabulary has no prerequisites."
    )
    note: Note = None


class Ready(Response):
    """What a learner can take up now. Each list holds the first 200."""

    concepts: list[Node]
    resources: list[Node]
    note: Note = None


class LeadsTo(Response):
    """What a concept unlocks. Each list holds the first 200."""

    concepts: list[Node] = Field(description="Those of which it is a direct prerequisite.")
    later: list[Node] = Field(description="Those that build on them, the nearest first.")
    resources: list[Node] = Field(description="Those that need it.")


class CycleLink(Response):
    source: Node
    target: Node
    probability: float


class Cycle(Response):
    """Concepts that are all prerequisites of each other."""

    concepts: list[Node]
    links: list[CycleLink] = Field(description="The weakest first.")

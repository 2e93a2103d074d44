"""What the engine is told about a scope, and what it reports about a run."""

from typing import Annotated

from pydantic import Field

from linkify.schemas.base import ActorKind, Fraction, Request, Response, Slug, example

CONSENSUS = "consensus"
"""The name of the actor that the combiner posts as."""

DEFAULT_METHOD = "auto"

Quorum = Annotated[int, Field(ge=1, le=1_000_000)]
YesCount = Annotated[float, Field(ge=0, le=10**12, allow_inf_nan=False)]


class Settings(Request):
    """How a scope is combined."""

    method: Slug = DEFAULT_METHOD
    threshold: Fraction = Field(
        default=0.5,
        description="A link is accepted when its probability is above this. A `one-of` scope accepts the "
        "likeliest.",
    )
    precision: Fraction | None = Field(
        default=None,
        description="Of those links, accept only the best, as many as are expected to be right this often.",
    )
    quorum: Quorum = Field(default=1, description="Accept only links with at least so many yeses.")


INCLUDED_FAMILY = "linkify-taggers"
"""The family of Linkify's own taggers, which read the same words and so make the same mistakes."""


class Voter(Response):
    """An actor, as the engine sees it."""

    name: str
    kind: ActorKind = "algorithm"
    expert: bool = False
    admin: bool = Field(default=False, description="Set only in a scope of links that are no tags.")
    muted: bool = False
    family: str | None = Field(
        default=None, description="Actors of one family read the same things, and so err together."
    )
    # The sums of its `Skill.tested` and `Skill.upheld` in all other scopes. Only a tensor carries them: a
    # report on one scope would confuse them with that scope's own.
    tested: YesCount = Field(default=0.0, exclude=True)
    upheld: YesCount = Field(default=0.0, exclude=True)


class Skill(Response):
    """One actor's estimated error rates in a scope. Null where its votes say nothing about a rate."""

    model_config = example(actor="svm", votes=1200, miss_rate=0.21, false_rate=0.004)
    actor: str
    votes: int
    miss_rate: Fraction | None = Field(
        default=None,
        description="The chance that it leaves out, or votes against, a true link that it looked at.",
    )
    false_rate: Fraction | None = Field(
        default=None, description="The chance that it votes for a false link that it looked at."
    )
    tested: YesCount = Field(default=0.0, description="Its yeses on links that others judged too.")
    upheld: YesCount = Field(default=0.0, description="How many of those links are expected to be true.")


class Fit(Response):
    """How a run of the engine went."""

    method: Slug
    iterations: int = Field(default=0, ge=0)
    converged: bool = True
    uncertainty: float = Field(
        default=0,
        ge=0,
        description="How far the log odds of all links may be off together, as a standard deviation. It is "
        "large where actors err alike, and shrinks with reviews.",
    )

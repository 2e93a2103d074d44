"""The actor report as one HTML file with no outside assets. The web app shows the same plots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined

from linkify.assessment import Assessment, wilson_bounds
from linkify.schemas.assessment import ActorReport, ConceptAccuracy

_LEAST_TAGS = 5
"""A concept is ranked if the actor gave it, or should have given it, this often."""


@dataclass(frozen=True)
class Strengths:
    actor: str
    best: list[ConceptAccuracy]
    worst: list[ConceptAccuracy]


def environment(*more: BaseLoader) -> Environment:
    """Jinja with escaping on, the report's templates, and its filters."""
    loader = ChoiceLoader([*more, PackageLoader(__name__)])
    jinja = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters["percent"] = percent
    jinja.filters["number"] = "{:,}".format
    jinja.filters["ranked"] = ranked
    return jinja


def percent(share: float | None) -> str:
    """Format a share as a percentage. One that only rounds to 100% or 0% is shown as >99% or <1%."""
    if share is None:
        return "–"
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def ranked(actors: Sequence[ActorReport]) -> list[ActorReport]:
    """The actors, best first by the low ends of their intervals, so that three lucky votes do not lead."""

    def merit(actor: ActorReport) -> float:
        precision, recall = actor.estimated.precision, actor.estimated.recall
        if precision is None:
            return -1
        low = recall.low if recall else precision.low
        return 2 * precision.low * low / (precision.low + low or 1)

    return sorted(actors, key=lambda actor: (actor.expert, -merit(actor), actor.name))


def strengths(assessment: Assessment, actor: str, count: int = 4) -> Strengths:
    """An actor's best and worst concepts, by the lower and upper bounds of its F1.

    A concept that it keeps missing is a weakness too. Where its recall is unknown, its precision alone counts.
    """
    own = assessment.tallies_of(actor)
    own = own[np.maximum(own.yeses, own.true) >= _LEAST_TAGS]
    size = (own.yeses + own.true) / 2 if own.true.any() else own.yeses
    count, (low, high) = min(count, len(own) // 2), wilson_bounds(np.minimum(own.found / size, 1), size)
    best = np.argsort(-low, kind="stable")[:count]
    high[best] = np.inf
    return Strengths(
        actor,
        assessment.described(own[best]),
        assessment.described(own[np.argsort(high, kind="stable")[:count]]),
    )


def render(assessment: Assessment, title: str, labels: Mapping[str, str] | None = None) -> str:
    """`labels` are shown in place of concepts' keys."""
    leaders = [actor for actor in ranked(assessment.report.actors) if not actor.expert][:12]
    by_concept = [found for actor in leaders if (found := strengths(assessment, actor.name)).best]
    return (
        _own()
        .get_template("report.html")
        .render(report=assessment.report, title=title, strengths=by_concept, labels=labels or {})
    )


@cache
def _own() -> Environment:
    return environment()

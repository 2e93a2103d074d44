"""The actor report as one HTML file with no outside assets. The web app shows the same plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined

from linkify.assessment import Assessment
from linkify.schemas.assessment import ActorReport, ConceptAccuracy

_LEAST_YESES = 5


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
    """Never 100% or 0% for what is only nearly so."""
    if share is None:
        return "–"
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def ranked(actors: Sequence[ActorReport]) -> list[ActorReport]:
    """Best first, by the low ends of the intervals, so that three lucky votes do not lead."""

    def merit(actor: ActorReport) -> float:
        precision, recall = actor.estimated.precision, actor.estimated.recall
        if precision is None:
            return -1
        low = recall.low if recall else precision.low
        return 2 * precision.low * low / (precision.low + low or 1)

    return sorted(actors, key=lambda actor: (actor.expert, -merit(actor), actor.name))


def strengths(assessment: Assessment, actor: str, count: int = 4) -> Strengths:
    """The concepts at which an actor is surely good, and surely poor."""
    known = [one for one in assessment.by_concept(actor) if one.precision and one.yeses >= _LEAST_YESES]
    count = min(count, len(known) // 2)
    best = sorted(known, key=lambda one: -one.precision.low if one.precision else 0)[:count]
    worst = sorted(
        (one for one in known if one not in best), key=lambda one: one.precision.high if one.precision else 0
    )
    return Strengths(actor, best, worst[:count])


def render(assessment: Assessment, title: str) -> str:
    leaders = [actor for actor in ranked(assessment.report.actors) if not actor.expert][:12]
    by_concept = [found for actor in leaders if (found := strengths(assessment, actor.name)).best]
    return (
        _own().get_template("report.html").render(report=assessment.report, title=title, strengths=by_concept)
    )


@cache
def _own() -> Environment:
    return environment()

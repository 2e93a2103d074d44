"""From a result to its assessment: how good the actors and the consensus are, and what to review next.

It works on any method's result. docs/review.md has the formulas.
"""

from linkify.assessment import Assessment
from linkify.result import Result
from linkify.schemas.assessment import Report
from linkify_combiner.assessment import actors, agreement, audit, quality, queue
from linkify_combiner.assessment.held_out import HeldOut
from linkify_combiner.assessment.standing import Standing
from linkify_combiner.assessment.uncertainty import Uncertainty
from linkify_combiner.engine.panel import Panel

__all__ = ["assess"]


def assess(result: Result) -> Assessment:
    tensor, standing = result.tensor, Standing.of(result)
    sample = audit.Sample.of(standing)
    together = agreement.together(standing)
    uncertainty = Uncertainty.of(standing, together)
    reports, tallies = actors.report(standing, sample, uncertainty.overall)
    testable = standing.reviewed.sum() >= audit.LEAST_AUDIT and Panel.of(tensor).weighed.any()
    held_out = HeldOut.of(standing) if testable else None
    disputes, unresolved = queue.disputes(standing), queue.unresolved(standing)
    waiting = int(queue.is_unresolved(standing).sum())
    report = Report(
        scope=tensor.scope,
        version=tensor.version,
        fit=standing.result.fit,
        resources=len(tensor.resources),
        accepted=int(result.pairs.accepted.sum()),
        reviewed=int(standing.reviewed.sum()),
        unresolved=waiting,
        target_precision=tensor.settings.precision,
        reviews_left=waiting if tensor.settings.precision and tensor.tags else None,
        quality=quality.of_scope(standing, sample, held_out, uncertainty.overall),
        alpha=agreement.alpha(standing),
        actors=reports,
        together=together,
        concept_uncertainty=round(uncertainty.by_concept, 4),
        calibration=quality.calibration(standing, sample, held_out),
    )
    helpful = queue.helpful(standing, sample, disputes, report.quality.f1 or 0.5)
    return Assessment(report, tensor.concepts if tensor.tags else [], tallies, helpful, unresolved, disputes)

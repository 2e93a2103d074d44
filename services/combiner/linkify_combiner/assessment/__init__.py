"""From a result to its assessment: how good the actors and the consensus are, and what to review next.

It works on any method's result. docs/how-to/review.md has the formulas.
"""

from linkify.assessment import LEAST_AUDIT, Assessment
from linkify.consensus.result import Result
from linkify.schemas.assessment import Report
from linkify_combiner.assessment import actors, agreement, audit, quality, queue
from linkify_combiner.assessment.held_out import HeldOut
from linkify_combiner.assessment.status import Status
from linkify_combiner.assessment.uncertainty import Uncertainty
from linkify_combiner.engine.panel import Panel

__all__ = ["assess"]


def assess(result: Result) -> Assessment:
    tensor, status = result.tensor, Status.of(result)
    sample, by_stratum = audit.Sample.of(status), audit.Sample.by_stratum(status)
    together = agreement.together(status)
    uncertainty = Uncertainty.of(status, together)
    reports, tallies = actors.report(status, sample, uncertainty.overall)
    testable = status.reviewed.sum() >= LEAST_AUDIT and Panel.of(tensor).weighed.any()
    held_out = HeldOut.of(status) if testable else None
    disputes, unresolved = queue.disputes(status), queue.unresolved(status)
    waiting = int(queue.is_unresolved(status).sum())
    report = Report(
        scope=tensor.scope,
        version=tensor.version,
        fit=status.result.fit,
        resources=len(tensor.resources),
        accepted=int(result.pairs.accepted.sum()),
        reviewed=int(status.reviewed.sum()),
        unresolved=waiting,
        target_precision=tensor.settings.precision,
        reviews_left=waiting if tensor.settings.precision and tensor.tags else None,
        quality=quality.of_scope(
            status, sample.or_narrower(status, by_stratum), held_out, uncertainty.overall
        ),
        alpha=agreement.alpha(status),
        actors=reports,
        together=together,
        concept_uncertainty=round(uncertainty.by_concept, 4),
        calibration=quality.calibration(status, sample, held_out),
    )
    f1 = report.quality.f1 or 0.5
    helpful, gains = queue.helpful(status, sample, disputes, f1), queue.gains(status, sample, by_stratum, f1)
    concepts = tensor.concepts if tensor.tags else []
    return Assessment(report, concepts, tallies, helpful, unresolved, disputes, gains)

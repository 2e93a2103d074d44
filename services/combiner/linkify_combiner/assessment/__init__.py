"""From a result to its assessment: how good the actors and the consensus are, and what to review next.

It works on any method's result. docs/review.md has the formulas.
"""

from linkify.assessment import Assessment
from linkify.result import Result
from linkify.schemas.assessment import Report
from linkify_combiner.assessment import actors, agreement, audit, queue
from linkify_combiner.assessment.standing import Standing

__all__ = ["assess"]


def assess(result: Result) -> Assessment:
    tensor, standing = result.tensor, Standing.of(result)
    reports, tallies = actors.report(standing)
    sample = audit.Sample.of(standing)
    held_out = audit.HeldOut.of(standing)
    quality = audit.quality(standing, sample, held_out)
    disputes, unresolved = queue.disputes(standing), queue.unresolved(standing)
    waiting = int(queue.is_unresolved(standing).sum())
    report = Report(
        scope=tensor.scope,
        version=tensor.version,
        fit=result.fit,
        resources=len(tensor.resources),
        accepted=int(result.pairs.accepted.sum()),
        reviewed=int(standing.reviewed.sum()),
        unresolved=waiting,
        target_precision=tensor.settings.precision,
        reviews_left=waiting if tensor.settings.precision and tensor.tags else None,
        quality=quality,
        alpha=agreement.alpha(standing),
        actors=reports,
        together=agreement.together(standing),
        calibration=audit.calibration(held_out),
    )
    helpful = queue.helpful(standing, sample, disputes, quality.f1 or 0.5)
    return Assessment(report, tensor.concepts if tensor.tags else [], tallies, helpful, unresolved, disputes)

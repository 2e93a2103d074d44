"""`auto` where any number of concepts may apply."""

from dataclasses import replace

import numpy as np

from linkify.arrays import Bools, Floats
from linkify.weights import UNCHANGED, Adjustment
from linkify_combiner.engine.evidence import Evidence
from linkify_combiner.engine.grouping import cell_starts, run_numbers
from linkify_combiner.engine.method import Estimate
from linkify_combiner.engine.methods.auto import copies, recalibration, rivalry, selection
from linkify_combiner.engine.methods.auto.scores import AMID_SHARED_MISTAKES, Traits
from linkify_combiner.engine.methods.auto.states import Fitted, channels
from linkify_combiner.engine.methods.em import Channels
from linkify_combiner.engine.silence import logistic

_BOTH_WAYS = 0.02


def estimate(evidence: Evidence) -> Estimate:
    model = channels(evidence, copies.any_of(evidence))
    fitted = selection.best_fit(model)
    log_odds, adjustment = _by_cell(model, fitted)
    return Estimate(
        logistic(fitted.log_odds.patterns if log_odds is None else log_odds)[0],
        fitted.log_odds.blocks,
        fitted.concept_term,
        fitted.summit.iterations,
        fitted.summit.converged,
        per_cell=log_odds is not None,
        weights=replace(fitted.weights, adjustment=adjustment),
    )


def _by_cell(model: Channels, fitted: Fitted) -> tuple[Floats | None, Adjustment | None]:
    """The log odds of each cell, if scores, rivals or reviews set the cells of a pattern apart."""
    evidence, patterns = model.evidence, fitted.log_odds.patterns
    votes, pattern = evidence.tensor.votes, evidence.cells.pattern
    plain, weighed = patterns.take(pattern), model.weighed[votes.actor]
    reviewed, lessons = _reviews(evidence)
    if not lessons.any() and np.isnan(votes.score[weighed]).all():
        rivals = _rivals(evidence, logistic(patterns)[0].take(pattern), reviewed)
        return None if rivals is None else plain + rivals, None

    traits = Traits.of(votes[weighed], run_numbers(cell_starts(votes))[weighed])
    slopes = traits.slopes(
        logistic(plain)[0], model.voice, AMID_SHARED_MISTAKES if fitted.weights.temptation else 1.0
    )
    scores = traits.sums(slopes, len(plain))
    rivals = _rivals(evidence, logistic(plain + scores)[0], reviewed)
    rivals = np.zeros(len(plain)) if rivals is None else rivals
    adjustment = Adjustment(UNCHANGED, traits.knots, slopes)
    if not lessons.any():
        return plain + scores + rivals, adjustment

    terms, cells = (
        np.column_stack([np.ones(len(patterns)), patterns, fitted.lead, logistic(patterns)[1]]),
        np.flatnonzero(lessons[pattern]),
    )
    true, one = lessons[pattern[cells]] > 0, np.ones(len(cells))
    sample = recalibration.Lessons(cells, true, cells, one, terms[pattern[cells]], rivals[cells])
    adjustment, on_rivals = recalibration.refit(adjustment, traits, sample)
    scores = traits.sums(adjustment.slopes, len(plain))
    return (terms @ adjustment.line).take(pattern) + scores + on_rivals * rivals, adjustment


def _reviews(evidence: Evidence) -> tuple[Floats, Floats]:
    """For each pattern, 1 if it lies in a review; and the ruling on it if that is one to learn from.

    An expert's single votes are a sample only if it gives both answers. One that only says yes, as a book's
    authors do, shows true links and none of the false.
    """
    panel = evidence.panel
    reviewed = (evidence.blocks.looked @ panel.experts.astype(float) > 0).take(evidence.block)
    apart = (evidence.votes.T @ evidence.count).reshape(-1, 4)[:, :2]
    fair = panel.experts & (apart.min(axis=1) > _BOTH_WAYS * apart.sum(axis=1))
    sampled = reviewed | (evidence.tally(fair, fair).patterns > 0)
    return reviewed.astype(float), evidence.ruling.patterns * (sampled & _voted(evidence))


def _voted(evidence: Evidence) -> Bools:
    """The patterns that would be listed without the experts. The others are there because they are true."""
    weighed = evidence.panel.weighed
    return np.asarray(evidence.votes @ np.outer(weighed, [1.0, 1, 0, 1]).ravel() > 0)


def _rivals(evidence: Evidence, probability: Floats, reviewed: Floats) -> Floats | None:
    """Rulings count as rivals, but not inside a review, where they would give the answer away."""
    cells, blocks, (_, resources, concepts) = evidence.cells, evidence.blocks, evidence.tensor.shape
    if concepts == 1:
        return None
    ruling = evidence.ruling.patterns * (1 - reviewed)
    listed = _voted(evidence) | (ruling > 0)
    if ruling.any():
        ruling = ruling.take(cells.pattern)
        probability = np.where(ruling == 0, probability, ruling > 0)
    covered = evidence.voices.blocks > 0
    judged = (covered.reshape(blocks.shape) @ blocks.band_size)[blocks.profile]
    apart = (listed & ~covered[evidence.block]).take(cells.pattern)
    complete = judged + np.bincount(cells.resource[apart], minlength=resources) == concepts
    if complete.all() and listed.all():
        return rivalry.shifts(probability, cells.resource, cells.concept, resources)
    kept = complete[cells.resource] & listed.take(cells.pattern)
    shifts = rivalry.shifts(probability[kept], cells.resource[kept], cells.concept[kept], int(complete.sum()))
    if shifts is None:
        return None
    every = np.zeros(len(kept))
    every[kept] = shifts
    return every

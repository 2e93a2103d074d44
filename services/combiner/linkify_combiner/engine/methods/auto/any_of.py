"""`auto` where any number of concepts may apply."""

from dataclasses import replace

import numpy as np

from linkify.arrays import Bools, Floats
from linkify.weights import Adjustment
from linkify_combiner.engine.evidence import Evidence
from linkify_combiner.engine.grouping import cell_starts, run_numbers
from linkify_combiner.engine.method import Estimate
from linkify_combiner.engine.methods.auto import copies, recalibration, rivalry
from linkify_combiner.engine.methods.auto.scores import Traits
from linkify_combiner.engine.methods.auto.specialties import ByConcept
from linkify_combiner.engine.methods.auto.states import Fitted, ThreeStates, channels, two_states
from linkify_combiner.engine.methods.em import NO_SHIFT, Channels
from linkify_combiner.engine.silence import logistic

_BOTH_WAYS = 0.02


def estimate(evidence: Evidence) -> Estimate:
    model = channels(evidence, copies.any_of(evidence))
    fitted = _fit(model)
    log_odds, adjustment = _by_cell(model, fitted.log_odds.patterns)
    return Estimate(
        logistic(fitted.log_odds.patterns if log_odds is None else log_odds)[0],
        fitted.log_odds.blocks,
        fitted.concept_term,
        fitted.summit.iterations,
        fitted.summit.converged,
        per_cell=log_odds is not None,
        weights=replace(fitted.weights, adjustment=adjustment),
    )


def _fit(model: Channels) -> Fitted:
    """Two states or three, compared under one prior after skill by concept has explained what it can."""
    three, by_concept = ThreeStates(model), ByConcept(model)
    fitted = three.fit(NO_SHIFT)
    specialties = by_concept.fit(fitted.log_odds, fitted.concept_term)
    shift = by_concept.shift(specialties)
    if specialties:
        fitted = three.fit(shift, fitted.summit.parameters)
    plain = two_states(three.model, shift)
    if not three.is_better(fitted, plain):
        specialties = specialties and by_concept.fit(plain.log_odds, plain.concept_term)
        fitted = two_states(model, by_concept.shift(specialties), plain.summit.parameters)
    return replace(fitted, weights=replace(fitted.weights, specialties=specialties))


def _by_cell(model: Channels, patterns: Floats) -> tuple[Floats | None, Adjustment | None]:
    """The log odds of each cell, if scores, rivals or reviews set the cells of a pattern apart."""
    evidence = model.evidence
    votes, pattern = evidence.tensor.votes, evidence.cells.pattern
    plain, weighed = patterns.take(pattern), model.weighed[votes.actor]
    reviewed, lessons = _reviews(evidence)
    if not lessons.any() and np.isnan(votes.score[weighed]).all():
        rivals = _rivals(evidence, logistic(patterns)[0].take(pattern), reviewed)
        return None if rivals is None else plain + rivals, None

    traits = Traits.of(votes[weighed], run_numbers(cell_starts(votes))[weighed])
    slopes = traits.slopes(logistic(plain)[0], model.voice)
    scores = traits.sums(slopes, len(plain))
    rivals = _rivals(evidence, logistic(plain + scores)[0], reviewed)
    rivals = np.zeros(len(plain)) if rivals is None else rivals
    adjustment, on_rivals = Adjustment(np.array([0.0, 1.0]), traits.knots, slopes), 1.0
    if lessons.any():
        cells = np.flatnonzero(lessons.take(pattern))
        sample = recalibration.Lessons(cells, lessons[pattern[cells]] > 0, cells, np.ones(len(cells)))
        adjustment, on_rivals = recalibration.refit(adjustment, traits, plain, rivals, sample, intercept=True)
        scores = traits.sums(adjustment.slopes, len(plain))
    return adjustment.line[0] + adjustment.line[1] * plain + scores + on_rivals * rivals, adjustment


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

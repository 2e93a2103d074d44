"""`auto` where exactly one concept applies.

With few concepts, an actor's confusion matrix is shrunk toward the usual matrix tilted to the actor's own
accuracy, which is itself shrunk toward that of its kind. With many, accuracy varies by the picked concept, and
picks count for less the more often wrong ones coincide.
"""

from dataclasses import replace

import numpy as np

from linkify.arrays import Floats
from linkify.weights import UNCHANGED, Adjustment, Specialties, Weights
from linkify_combiner.engine.choices import Choices, Posterior
from linkify_combiner.engine.climb import climb
from linkify_combiner.engine.grouping import sums_by
from linkify_combiner.engine.method import Ranking
from linkify_combiner.engine.methods.auto import copies, recalibration, specialties
from linkify_combiner.engine.methods.auto.scores import Traits
from linkify_combiner.engine.methods.auto.states import PRIOR_ANSWERS, most_steps
from linkify_combiner.engine.methods.em_one_of import PRIOR_PICKS, Picks
from linkify_combiner.engine.panel import BENEFIT_OF_DOUBT

ROUNDS = 2
"""The priors are centred on the majority, and then again on the fit."""


def rank(choices: Choices) -> Ranking:
    model = Picks(choices, copies.one_of(choices))
    posterior, concepts = model.majority, model.majority_concepts
    for _ in range(ROUNDS):
        _centre(model, posterior)
        summit = climb(model.step, model.maximise(posterior, concepts), most_steps(len(posterior.cells)))
        cells, concepts = model.log_weights(summit.parameters)
        posterior = choices.posterior(cells, concepts)
    weights, belief = model.weights(summit.parameters), 1.0
    if not model.confused:
        cells, weights, belief = _among_many(model, posterior.cells, cells, weights)
        concepts = weights.base[0, :-1]
    cells, adjustment = _adjusted(model, cells, concepts, belief)
    concepts = concepts * adjustment.line[1] if adjustment else concepts
    weights = replace(weights, adjustment=adjustment)
    return Ranking(cells, concepts, summit.iterations, summit.converged, weights)


def _centre(model: Picks, posterior: Posterior) -> None:
    """Centre each actor's prior on what the posterior says of it and of its kind."""
    kind = model.choices.panel.kinds

    def of_kind(hits: Floats, picks: Floats) -> Floats:
        hits, picks = (sums_by(kind, count * model.voice, len(kind))[kind] for count in (hits, picks))
        return (hits + PRIOR_PICKS * BENEFIT_OF_DOUBT) / (picks + PRIOR_PICKS)

    def odds(hits: Floats, picks: Floats) -> Floats:
        prior = PRIOR_PICKS * of_kind(hits, picks)
        return (hits + prior) / (picks - hits + PRIOR_PICKS - prior)

    if not model.confused:
        hits = sums_by(model.draw_kind, posterior.cells[model.draw_cell], len(model.draws))
        model.prior_hits[1::2] = PRIOR_PICKS * of_kind(hits[1::2], model.draws[1::2].astype(float))
        return
    confusions, usual = model.confusions(posterior), model.usual_confusion
    picks, expected = confusions.sum(axis=(1, 2)), confusions.sum(axis=1) @ np.diag(usual)
    tilt = odds(np.einsum("ikk->i", confusions), picks) / odds(expected, picks)
    centre = usual * np.where(np.eye(model.confused), tilt[:, None, None], 1)
    model.prior_confusion = PRIOR_ANSWERS * centre / centre.sum(axis=1, keepdims=True)


def _among_many(model: Picks, true: Floats, cells: Floats, weights: Weights) -> tuple[Floats, Weights, float]:
    """What a confusion matrix would have caught: skill by concept, and wrong picks that coincide."""
    choices, votes = model.choices, model.choices.votes
    rows = votes.yes & choices.panel.weighed[votes.actor]
    picks, cell = votes[rows], choices.cell[rows]
    voice = model.voice[picks.actor]

    count = sums_by(cell, voice, len(cells))
    same = float((1 - true) @ np.maximum(count**2 - count, 0))
    wrong = choices.total((1 - true) * count)
    # Chance aside, two wrong picks that always coincide are one pick, and what lies between is measured
    # in information.
    coincidence = (same * model.others + PRIOR_ANSWERS) / (float(wrong @ wrong) + PRIOR_ANSWERS)
    shared = np.clip(np.log(coincidence) / np.log(model.others), 0, 1)
    backers = float(true @ count) / max(float(true @ (count > 0)), 1e-9)
    factor: float = 1 / (1 + shared * max(backers - 1, 0))

    special = specialties.of_picks(picks, true[cell], model.voice, model.concepts)
    if special:
        listed = np.isin(picks.actor, special.actors)
        row = np.searchsorted(special.actors, picks.actor[listed])
        cells = cells + sums_by(cell[listed], special.answers[row, picks.concept[listed], 1], len(cells))
        special = Specialties(special.actors, special.answers * factor)
    scaled = replace(weights, base=weights.base * factor, answers=weights.answers * factor)
    return cells * factor, replace(scaled, specialties=special), factor


def _adjusted(
    model: Picks, cells: Floats, concepts: Floats, belief: float
) -> tuple[Floats, Adjustment | None]:
    """An expert's pick is a whole answer here, so every resource that it settles is a lesson."""
    choices, votes = model.choices, model.choices.votes
    weighed, (allowed, rest) = choices.panel.weighed[votes.actor], choices.allowed
    judged = np.bincount(votes.resource[weighed], minlength=len(rest)) > 0
    picked = choices.total(choices.count(choices.panel.experts, True)) > 0
    lessons = np.flatnonzero((judged & picked & ~rest & (choices.total(allowed) == 1))[choices.resource])
    if not lessons.size and np.isnan(votes.score[weighed]).all():
        return cells, None

    traits = Traits.of(votes[weighed], choices.cell[weighed])
    slopes = traits.slopes(choices.posterior(cells, concepts).cells, model.voice, belief)
    adjustment = Adjustment(UNCHANGED, traits.knots, slopes)
    if lessons.size:
        # The concepts that are no cell stand together, as so many of their mean weight.
        typical = np.logaddexp.reduce(concepts) - np.log(model.concepts)
        others = model.concepts - choices.total(np.ones(len(cells)))[choices.resource[lessons]]
        terms, nothing = np.outer(cells[lessons] - typical, UNCHANGED), np.zeros(len(lessons))
        sample = recalibration.Lessons(
            lessons, allowed[lessons], choices.resource[lessons], others, terms, nothing
        )
        adjustment, _ = recalibration.refit(adjustment, traits, sample)
    return adjustment.line[1] * cells + traits.sums(adjustment.slopes, len(cells)), adjustment

"""`auto` where exactly one concept applies.

    log weight = base rate + sum of (1 - d[i] + d[i] c / sqrt(n)) EM's evidence from actor i + prior

d[i] is the dependence of actor i, n the number of dependent actors that picked for the resource, and c a
coefficient of the prior. The rest of the prior is linear in the picks' support. Reviews then correct the sum.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from linkify.columnar.arrays import Floats
from linkify.weights import Scores, SharedErrors, Weights
from linkify_combiner.engine.choices import Choices, Posterior
from linkify_combiner.engine.fitting import fit_em, most_steps
from linkify_combiner.engine.grouping import sums_by
from linkify_combiner.engine.method import Ranking
from linkify_combiner.engine.methods.auto import copies, dependence, reviews, scores
from linkify_combiner.engine.methods.auto.channels import PRIOR_ANSWERS
from linkify_combiner.engine.methods.auto.prior import SHIPPED, Line, Prior
from linkify_combiner.engine.methods.em_one_of import PRIOR_PICKS, Picks
from linkify_combiner.engine.panel import BENEFIT_OF_DOUBT


def rank(choices: Choices, prior: Prior = SHIPPED) -> Ranking:
    panel, precision = Fitted(choices), 0.0
    weights = panel.weights(prior)
    cells, concepts = panel.log_weights(weights)
    if len(examples := _training_set(choices, cells, concepts)):
        correction, precision = reviews.refit(panel.traits, examples)
        weights, concepts = replace(weights, correction=correction), correction.line[1] * concepts
        cells = correction.line[1] * cells + panel.traits.sums(correction.slopes)
    degree = panel.mean(panel.dependence)
    uncertainty = reviews.uncertainty(degree, precision)
    return Ranking(
        cells,
        concepts,
        panel.fit.iterations,
        panel.fit.converged,
        weights,
        panel.model.weight,
        degree,
        uncertainty,
    )


class Fitted:
    """The model fitted to the votes alone, before the shipped prior and the reviews are applied."""

    def __init__(self, choices: Choices) -> None:
        self.choices, self.ballots = choices, choices.ballots
        self.model = model = Picks(choices, copies.one_of(choices))
        posterior, concepts = model.majority, model.majority_concepts
        for _ in range(2):  # The priors are centred on the majority, and then again on the fit.
            _centre_priors(model, posterior)
            self.fit = fit_em(
                model.step, model.maximise(posterior, concepts), most_steps(len(posterior.cells))
            )
            cells, concepts = model.log_weights(self.fit.parameters)
            posterior = choices.posterior(cells, concepts)

        picks, actors = choices.votes[choices.votes.yes], len(model.weight)
        hits = sums_by(picks.actor, posterior.cells[choices.cell[choices.votes.yes]], actors)
        self.precision = (hits + 1) / (np.bincount(picks.actor, minlength=actors) + 2)
        odds = self.precision / (1 - self.precision) * model.others
        self.merit = np.maximum(np.log(odds), 1e-3) * model.weight
        residuals = dependence.one_of(choices, model.weight, posterior.cells)
        presumed = self.scoring = dependence.scoring(choices.tensor)
        if presumed.any():
            unanimous = (
                choices.count(choices.panel.weighed, True) == self.ballots.sum(axis=1)[choices.resource]
            )
            presumed = presumed * dependence.score_dependence(self.traits, unanimous)
        self.dependence = dependence.degrees(
            choices.tensor, residuals, model.weight, self.merit, choices.panel.kinds, presumed, guessers=1.0
        )

    @cached_property
    def traits(self) -> scores.Traits:
        votes, weighed = self.choices.votes, self.choices.panel.weighed[self.choices.votes.actor]
        return scores.Traits.of(
            votes[weighed], self.choices.cell[weighed], len(self.merit), len(self.choices.resource)
        )

    @cached_property
    def _support(self) -> tuple[Floats, Floats]:
        judges = (self.ballots @ self.merit)[self.choices.resource] + self.choices.count(self.merit, False)
        return self.traits.support(self.merit, judges)

    def mean(self, of_actors: Floats) -> float:
        return float(np.average(of_actors, weights=self.ballots.sum(axis=0) + 1e-9))

    def weights(self, prior: Prior) -> Weights:
        weights, votes, actors = self.model.weights(self.fit.parameters), self.choices.votes, len(self.merit)
        if not self.dependence.any() and np.isnan(votes.score[self.choices.panel.weighed[votes.actor]]).all():
            return weights
        support, centred = self._support
        gap = self.precision @ self.merit / max(self.merit.sum(), 1e-9)
        slopes = scores.to_log_odds(centred, gap, self.precision, self.model.weight)
        weights = replace(weights, scores=Scores(self.traits.knots, slopes))
        if not (degree := self.dependence.max()):
            return weights

        mean, scored, part = self.mean(self.dependence), self.mean(self.scoring), self.dependence / degree
        line = Line(*((1 - scored) * np.array(prior.picks) + scored * np.array(prior.scored_picks)))
        picked = line.intercept + line.number * np.log(self.model.concepts)
        shared = SharedErrors(
            self.dependence,
            weights.base[:2] * (1 - mean + mean * line.base),
            np.tile([line.pooled, degree * line.support, degree * picked], (2, 1)),
            np.zeros(2),
            np.zeros((actors, 2, 2)),
            self.model.weight * part,
            support,
            self.merit * part,
        )
        return replace(weights, shared=shared)

    def log_weights(self, weights: Weights) -> tuple[Floats, Floats]:
        """The log weights of the cells and of the concepts, before the correction from reviews."""
        choices, independent, parameters = self.choices, 1 - self.dependence, self.fit.parameters
        concepts = (weights.shared or weights).base[0, :-1]
        cells = concepts[choices.concept] + self.model.evidence(parameters, independent)
        if weights.scores:
            cells += self.traits.sums(weights.scores.slopes * independent[:, None, None])
        if shared := weights.shared:
            counts, merits = (
                (self.ballots @ x).clip(1)[choices.resource] for x in (shared.counts, shared.merits)
            )
            pooled, on_support, on_picked = shared.factors[0]
            cells += on_picked * np.minimum(choices.count(shared.counts, True), 1)
            cells += pooled * self.model.evidence(parameters, self.dependence) / np.sqrt(counts)
            cells += on_support * self.traits.sums(shared.support * shared.merits[:, None, None]) / merits
        return cells, concepts


def _centre_priors(model: Picks, posterior: Posterior) -> None:
    """Centre each actor's prior on what the posterior says of it and of its kind. With few concepts, that is the
    usual confusion matrix, tilted to the actor's own accuracy."""
    kind = model.choices.panel.kinds

    def of_kind(hits: Floats, picks: Floats) -> Floats:
        hits, picks = (sums_by(kind, count * model.weight, len(kind))[kind] for count in (hits, picks))
        return (hits + PRIOR_PICKS * BENEFIT_OF_DOUBT) / (picks + PRIOR_PICKS)

    def odds(hits: Floats, picks: Floats) -> Floats:
        prior = PRIOR_PICKS * of_kind(hits, picks)
        return (hits + prior) / (picks - hits + PRIOR_PICKS - prior)

    if not model.confusion_size:
        hits = sums_by(model.draw_kind, posterior.cells[model.draw_cell], len(model.draws))
        model.prior_hits[1::2] = PRIOR_PICKS * of_kind(hits[1::2], model.draws[1::2].astype(float))
        return
    confusions, usual = model.confusions(posterior), model.usual_confusion
    picks, expected = confusions.sum(axis=(1, 2)), confusions.sum(axis=1) @ np.diag(usual)
    tilt = odds(np.einsum("ikk->i", confusions), picks) / odds(expected, picks)
    centre = usual * np.where(np.eye(model.confusion_size), tilt[:, None, None], 1)
    model.prior_confusion = PRIOR_ANSWERS * centre / centre.sum(axis=1, keepdims=True)


def _training_set(choices: Choices, cells: Floats, concepts: Floats) -> reviews.TrainingSet:
    """The training examples: every resource that an expert's pick settles and a weighed actor voted on."""
    votes, (allowed, rest) = choices.votes, choices.allowed
    judged = np.bincount(votes.resource[choices.panel.weighed[votes.actor]], minlength=len(rest)) > 0
    picked = choices.total(choices.count(choices.panel.experts, True)) > 0
    ruled = np.flatnonzero((judged & picked & ~rest & (choices.total(allowed) == 1))[choices.resource])
    # The concepts that are not stored as cells are pooled, each at the mean weight of all concepts.
    typical = np.logaddexp.reduce(concepts) - np.log(len(concepts))
    others = len(concepts) - choices.total(np.ones(len(cells)))[choices.resource[ruled]]
    terms = np.outer(cells[ruled] - typical, [0, 1, 0])
    return reviews.TrainingSet(ruled, allowed[ruled], choices.resource[ruled], others, terms)

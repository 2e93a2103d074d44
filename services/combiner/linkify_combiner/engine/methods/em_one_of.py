"""EM where exactly one concept applies to a resource (Dawid and Skene 1979).

The true concept is t with probability p[t]. With few concepts, actor i picks concept l with probability
c[i, l, t], a confusion matrix that is shrunk toward that of all actors. With many, it picks t with
probability h[i], and otherwise any other concept alike. A no is such a draw too, with an h of its own that
is below chance.

The parameters are one vector: log p, the logits of h for noes and picks, and log c.
"""

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Floats
from linkify.weights import Weights
from linkify_combiner.engine.choices import FEW_CONCEPTS, Choices, Posterior
from linkify_combiner.engine.fitting import fit_em
from linkify_combiner.engine.grouping import sums_by
from linkify_combiner.engine.method import Ranking
from linkify_combiner.engine.methods import majority
from linkify_combiner.engine.panel import BENEFIT_OF_DOUBT

PRIOR_PICKS = 4.0
"""The weight of the prior on an actor's h, and on each true concept's part of its confusion matrix."""
PRIOR_RESOURCES = 2.0
"""Every concept is taken to be true of this many more resources."""
_PRIOR_POOLED = 10.0


def rank(choices: Choices) -> Ranking:
    model = Picks(choices)
    fitted = fit_em(model.step, model.start)
    cells, concepts = model.log_weights(fitted.parameters)
    return Ranking(cells, concepts, fitted.iterations, fitted.converged, model.weights(fitted.parameters))


class Picks:
    def __init__(self, choices: Choices, weight: Floats | None = None) -> None:
        """`weight` is the power to which each actor's part of the likelihood is raised; by default 1."""
        self.choices = choices
        self.weight = choices.panel.weighed * (1.0 if weight is None else weight)
        actors, resources, self.concepts = choices.tensor.shape
        self.others = max(self.concepts - 1, 1)
        self.confusion_size = self.concepts if self.concepts <= FEW_CONCEPTS else 0
        counts = choices.panel.weighed[choices.votes.actor] & choices.heard[choices.votes.resource]
        in_matrix = choices.votes.yes & (self.confusion_size > 0)
        picks, draws = choices.votes[counts & in_matrix], choices.votes[counts & ~in_matrix]
        self.picks = csr_array(
            (np.ones(len(picks)), (picks.resource, picks.actor * self.confusion_size + picks.concept)),
            shape=(resources, actors * self.confusion_size),
        )
        self.draw_cell, self.draw_kind = choices.cell[counts & ~in_matrix], 2 * draws.actor + draws.yes
        self.draws = np.bincount(self.draw_kind, minlength=2 * actors)
        self.prior_hits = np.tile([1.0, PRIOR_PICKS * BENEFIT_OF_DOUBT], actors)
        self.prior_draws = np.tile([PRIOR_PICKS * self.concepts, PRIOR_PICKS], actors)

        vote = majority.rank(choices, self.weight)
        self.majority = posterior = choices.posterior(vote.cells, vote.concepts)
        self.majority_concepts = vote.concepts
        error = (1 - BENEFIT_OF_DOUBT) / self.others
        pooled = _PRIOR_POOLED * np.where(np.eye(self.confusion_size), BENEFIT_OF_DOUBT, error)
        pooled = pooled + np.tensordot(self.weight, self.confusions(posterior), 1)
        self.usual_confusion = pooled / pooled.sum(axis=0)
        self.prior_confusion = PRIOR_PICKS * self.usual_confusion
        self.start = self.maximise(posterior, vote.concepts)

    def log_weights(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Log weights of the cells, and of the concepts for other pairs, relative to every draw being a miss."""
        rate = self._split(parameters)[0]
        return rate[self.choices.concept] + self.evidence(parameters), rate

    def evidence(self, parameters: Floats, factors: Floats | float = 1.0) -> Floats:
        """What the votes add to each cell's log weight, with each actor's part times its factor."""
        (_, hit, confusion), weight = self._split(parameters), self.weight * factors
        draws = (hit + np.log(self.others)) * weight.repeat(2)
        cells = sums_by(self.draw_cell, draws[self.draw_kind], len(self.choices.concept))
        if self.confusion_size:
            cells += (
                self.picks @ (confusion * weight[:, None, None]).reshape(-1, self.confusion_size)
            ).ravel()
        return cells

    def weights(self, parameters: Floats) -> Weights:
        tensor = self.choices.tensor
        rate, hit, confusion = self._split(parameters)
        draws = (hit + np.log(self.others)).reshape(-1, 2) * [1, not self.confusion_size]
        return Weights(
            [voter.name for voter in tensor.actors],
            tensor.concepts,
            np.tile(np.append(rate, rate.min()), (3, 1)),
            draws * self.weight[:, None],
            np.zeros(len(tensor.actors), np.bool_),
            (confusion * self.weight[:, None, None]) if self.confusion_size else None,
        )

    def step(self, parameters: Floats) -> tuple[float, Floats]:
        rate, hit, confusion = self._split(parameters)
        posterior = self.choices.posterior(*self.log_weights(parameters))
        objective = (
            posterior.log_total[self.choices.heard].sum()
            + (self.prior_hits * hit - (self.draws + self.prior_draws) * np.logaddexp(0, hit))
            @ self.weight.repeat(2)
            + (self.prior_confusion * confusion).sum(axis=(1, 2)) @ self.weight
            + PRIOR_RESOURCES * rate.sum()
        )
        return float(objective), self.maximise(posterior, rate)

    def maximise(self, posterior: Posterior, log_weight: Floats) -> Floats:
        """The M-step."""
        choices = self.choices
        rest = posterior.rest * choices.heard
        elsewhere = rest.sum() - np.bincount(choices.concept, rest[choices.resource], self.concepts)
        true = np.bincount(choices.concept, posterior.cells * choices.heard[choices.resource], self.concepts)
        rate = true + np.maximum(elsewhere, 0) * np.exp(log_weight) + PRIOR_RESOURCES

        hits = np.bincount(self.draw_kind, posterior.cells[self.draw_cell], len(self.draws))
        hit, chance = (hits + self.prior_hits) / (self.draws + self.prior_draws), 1 / (self.others + 1)
        hit[0::2], hit[1::2] = np.minimum(hit[0::2], chance), np.maximum(hit[1::2], chance)

        confusion = self.confusions(posterior) + self.prior_confusion
        parts = [rate / rate.sum(), hit / (1 - hit), _normalised(confusion).ravel()]
        return np.concatenate([np.log(part) for part in parts])

    def confusions(self, posterior: Posterior) -> Floats:
        """Actors × picked × true: the expected number of picks."""
        shape = (len(self.choices.tensor.actors), self.confusion_size, self.confusion_size)
        if not self.confusion_size:
            return np.zeros(shape)
        return np.reshape(self.picks.T @ posterior.cells.reshape(-1, self.confusion_size), shape)

    def _split(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        """Split the parameters into log p, the logits of h and log c, normalised again after extrapolation."""
        rate, hit, confusion = np.split(parameters, [self.concepts, self.concepts + len(self.draws)])
        confusion = np.exp(confusion).reshape(len(self.draws) // 2, self.confusion_size, self.confusion_size)
        return rate - np.logaddexp.reduce(rate), hit, np.log(_normalised(confusion))


def _normalised(confusion: Floats) -> Floats:
    totals: Floats = confusion.sum(axis=1, keepdims=True)
    return confusion / totals

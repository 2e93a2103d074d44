"""`em`'s channels, with two additions.

An actor's prior is centred on the error rates of its kind. And a concept k may be overused: with probability o[k]
an actor that looks at a resource tags it with k whatever the resource is about, and otherwise its channel decides.

The parameters are those of `em.Channels`, then the logit of o for each concept that may be overused.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from linkify.columnar.arrays import Floats, Ints
from linkify.weights import Overuse, Weights
from linkify_combiner.engine.evidence import Evidence, Tally
from linkify_combiner.engine.fitting import FitResult, best_of_starts, most_steps
from linkify_combiner.engine.grouping import sums_by
from linkify_combiner.engine.methods.em import Channels
from linkify_combiner.engine.records import SINGLE_YES_CEILING

PRIOR_ANSWERS = 10.0
"""An actor starts from this many answers at the rates that are usual for its kind."""
_RESTART_PATTERNS = 5_000
"""EM is restarted only up to this many patterns. Restarts help with a few noisy actors; more patterns mean many."""


class Model:
    def __init__(self, evidence: Evidence, weight: Floats) -> None:
        self.evidence, self.channels = evidence, Channels(evidence, weight)
        channels, blocks = self.channels, evidence.blocks
        self.kinds = 3 * evidence.panel.kinds + np.where(channels.selective, 2, evidence.has_coverage)
        """A number for each actor, equal for actors of one kind that vote in the same way."""
        _centre_priors(channels, self.kinds)
        # Actors that only propose never contradict each other, so their agreement would make them infallible.
        channels.highest_accuracy = SINGLE_YES_CEILING
        # Only an actor that goes through the whole vocabulary can overuse a part of it.
        self.weight = channels.weight * ~channels.selective
        looks = (blocks.looked @ self.weight).reshape(blocks.shape)
        self.looks = (blocks.profile_size @ looks)[blocks.band]
        yeses = evidence.votes @ np.outer(self.weight, [0, 0, 0, 1]).ravel()
        self.yeses = sums_by(evidence.concept, evidence.count * yeses, channels.concepts)
        outvoted = sums_by(
            evidence.concept, (channels.open - channels.winners).clip(0) * yeses, channels.concepts
        )
        self.overused, self.start = _overuse_candidates(outvoted, self.looks)

        # The yeses under coverage on the overused concepts, by pattern and actor.
        rows = np.flatnonzero(np.isin(evidence.concept, self.overused))
        votes = evidence.votes[rows].tocoo()
        kept = (votes.col % 4 == 3) & (self.weight[votes.col // 4] > 0)
        self.pattern, self.actor = rows[votes.row[kept]], votes.col[kept] // 4
        self.concept = evidence.concept[self.pattern]

    def fit(self) -> FitResult:
        patterns, starts = len(self.evidence.count), self.channels.starts()
        chosen = starts if patterns <= _RESTART_PATTERNS else [next(starts)]
        with_overuse = (np.concatenate([start, self.start]) for start in chosen)
        return best_of_starts(self.step, with_overuse, self.log_prior, most_steps(patterns))

    def step(self, parameters: Floats) -> tuple[float, Floats]:
        channels, (own, overuse) = self.channels, self.split(parameters)
        if not overuse:
            return channels.step(own)
        count, ratios = self.evidence.count[self.pattern], overuse.log_ratios(self.actor, self.concept)
        shift = sums_by(self.pattern, ratios[:, 1] - ratios[:, 0], len(self.evidence.count))
        objective, true, true_by_class = channels.expect(own, shift)
        rates, k = overuse.rates[self.overused], self.overused
        objective += (
            count @ ratios[:, 0] + (self.looks - self.yeses)[k] @ np.log1p(-rates) + np.log(rates).sum()
        )

        # The yeses that overuse explains, on false links and on true ones, say nothing of the channels.
        rate, is_true = overuse.rates[self.concept, None], true.patterns[self.pattern]
        explained = np.column_stack([count - is_true, is_true]) * rate
        explained /= rate + (1 - rate) * overuse.channels[self.actor]
        by_actor = [sums_by(self.actor, column, len(self.weight)) for column in explained.T]
        by_concept = sums_by(self.concept, explained.sum(axis=1) * self.weight[self.actor], channels.concepts)
        own = channels.maximise(true, true_by_class, *by_actor)
        return float(objective), np.concatenate(
            [own, logit((by_concept[k] + 1) / (self.looks[k] + 1 + 1e-6))]
        )

    def split(self, parameters: Floats) -> tuple[Floats, Overuse | None]:
        own, logits = np.split(parameters, [len(parameters) - len(self.overused)])
        if not logits.size:
            return own, None
        _, find, add = self.channels.split(own)
        rates = np.zeros(self.channels.concepts + 1)
        rates[self.overused] = expit(logits)
        return own, Overuse(rates, expit(np.column_stack([add, find])), self.weight)

    def shift(self, overuse: Overuse | None, factors: Floats | None = None) -> Floats | float:
        """What overuse adds to each pattern's log odds, with each actor's part times its factor."""
        if not overuse:
            return 0.0
        shifts = np.diff(overuse.log_ratios(self.actor, self.concept))[:, 0]
        shifts *= 1 if factors is None else factors[self.actor]
        return sums_by(self.pattern, shifts, len(self.evidence.count))

    def log_prior(self, parameters: Floats) -> float:
        return self.channels.log_prior(self.split(parameters)[0])

    def weights(self, parameters: Floats) -> Weights:
        own, overuse = self.split(parameters)
        return replace(self.channels.weights(own), overuse=overuse)


def _overuse_candidates(outvoted: Floats, looks: Floats) -> tuple[Ints, Floats]:
    """The concepts that may be overused, and a starting logit of each one's overuse rate.

    They are those with clearly more than twice the usual share of outvoted yeses.
    """
    shares = outvoted / np.maximum(looks, 1)
    usual = np.median(shares[looks > 0]) if looks.any() else 0.0
    expected = 2 * usual * looks + PRIOR_ANSWERS
    suspects = np.flatnonzero(outvoted > expected + 3 * np.sqrt(expected))
    return suspects, logit(shares[suspects] - usual)


def _centre_priors(model: Channels, kind: Ints) -> None:
    """Centre each actor's prior on the error rates of its kind, taking each pair's share of yes as the truth."""
    evidence = model.evidence
    true = model.open * evidence.share_of_yes(model.weight) + model.confirmed
    found, missed = model.answers(Tally(true, np.zeros_like(evidence.heard.blocks)))

    def prior(yes: Floats, no: Floats, own_yes: Floats, own_no: Floats) -> tuple[Floats, Floats]:
        yes = np.bincount(kind, yes * model.weight)[kind] + own_yes
        no = np.bincount(kind, no * model.weight)[kind] + own_no
        # Where yeses are rare, the prior is strengthened until it holds at least one yes.
        weight = np.maximum(PRIOR_ANSWERS / (yes + no), 1 / yes)
        yes, no = weight * yes, np.maximum(weight * no, 1)
        return np.where(model.selective, own_yes, yes), np.where(model.selective, own_no, no)

    model.prior_found, model.prior_missed = prior(found, missed, model.prior_found, model.prior_missed)
    model.prior_added, model.prior_left_out = prior(
        model.yes - found, model.no - missed, model.prior_added, model.prior_left_out
    )
    # Which actors are worse than chance is decided once, against the others. Otherwise EM could invert them all.
    contrary = found * model.no < missed * model.yes
    model.reversible = contrary & (np.minimum(model.yes, model.no) >= 2 * PRIOR_ANSWERS)

"""EM over binary asymmetric channels (Dawid and Skene 1979; D. Soares, Linkify, 2014).

A link of concept k is true with probability p[k]. Actor i misses a true link with probability q[i] and
adds a false one with probability r[i], independently of the others, and is no worse than chance:
q[i] + r[i] <= 1. The objective is the log likelihood plus the log of weak Beta priors.

The parameters are one vector of logits: p for each class of links, then 1 - q, then r.
"""

from collections.abc import Iterator

import numpy as np

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.weights import Weights
from linkify_combiner.engine.evidence import Evidence, Tally
from linkify_combiner.engine.fitting import best_of_starts
from linkify_combiner.engine.grouping import sums_by
from linkify_combiner.engine.method import Estimate
from linkify_combiner.engine.unvoted import UnvotedPairs, logistic

PRIOR_FOUND = 4.0
"""Before its first vote, an actor is taken to have found this many true links, missed one and added one."""
PRIOR_LINKS = 10.0
"""A concept's rate starts from this many links at the rate that is usual among all concepts."""
RESTARTS = 3
_FEW_VOTES = 5_000_000
"""Beyond this many votes there is one restart."""
_NEARLY_ALL = 0.9
_RARE = 0.05


def estimate(evidence: Evidence) -> Estimate:
    model = Channels(evidence)
    fitted = best_of_starts(model.step, model.starts(), model.log_prior)
    log_odds, concept_term = model.log_odds(fitted.parameters)
    probability, _ = logistic(log_odds.patterns)
    fit, weights = (fitted.iterations, fitted.converged), model.weights(fitted.parameters)
    return Estimate(probability, log_odds.blocks, concept_term, *fit, weights=weights)


class Channels:
    def __init__(self, evidence: Evidence, weight: Floats | None = None) -> None:
        """`weight` is the power to which each actor's part of the likelihood is raised; by default 1."""
        self.evidence, self.unvoted, self.weighed = evidence, UnvotedPairs(evidence), evidence.panel.weighed
        self.weight = self.weighed * (1.0 if weight is None else weight)
        self.concepts = len(evidence.tensor.concepts)
        heard, ruling = evidence.heard_pairs, evidence.ruling.patterns
        self.open, self.confirmed = heard.patterns * (ruling == 0), heard.patterns * (ruling > 0)
        self.yes, self.no = self.answers(heard)
        self.selective = _selective(evidence, self.yes, self.no)
        self.link_class = _link_classes(evidence, self.selective, self.yes + self.no)
        self.links = self._count_links()
        self.reversible = np.zeros_like(self.weighed)
        """Marks the actors whose answers are inverted if they do worse than chance."""
        self.highest_accuracy = 1.0
        """The highest share of a selective actor's votes that is taken to be right."""

        margin = evidence.tally(self.weight, -self.weight).patterns.round(9)
        self.winners = self.open * (np.sign(margin) + 1) / 2 + self.confirmed
        covered, judged = self._usual_rates(self.by_class(self.winners))
        self.usual = np.repeat([covered, judged, 0.5], [self.concepts, self.concepts, 1])
        self.prior_true, self.prior_false = PRIOR_LINKS * self.usual, PRIOR_LINKS * (1 - self.usual)
        one: Floats = np.ones(len(self.weighed))
        self.prior_found, self.prior_missed, self.prior_added = PRIOR_FOUND * one, one, one
        # Where true links are rare, the prior's one false positive is set against many true negatives. An actor that
        # tags nearly everything is exempt, or all its tags would have to be true.
        sparing = evidence.has_coverage & (self.yes < _NEARLY_ALL * (self.yes + self.no))
        odds_against = np.where(sparing, max(1 / covered - 1, 1), 1.0)
        self.prior_left_out: Floats = PRIOR_FOUND * odds_against

    def starts(self) -> Iterator[Floats]:
        """Starting points for EM: the majority vote, then seeded guesses with rarer links and noisier votes.

        Noisy actors give the majority many false links, and EM may then keep them as a local maximum.
        """
        true = Tally(self.winners, np.zeros_like(self.evidence.heard.blocks))
        yield self.maximise(true, self.by_class(self.winners))
        random, actors = np.random.default_rng(0), int(self.weighed.sum())
        yes_rate = (self.yes + 1) / (self.yes + self.no + 1 + self.prior_left_out)
        for _ in range(RESTARTS if self.yes.sum() <= _FEW_VOTES else 1):
            missed, noise = np.full((2, len(self.weighed)), 0.5)
            missed[self.weighed], noise[self.weighed] = random.uniform([0.1, 0.4], [0.5, 1], (actors, 2)).T
            rates = [self.usual * random.uniform(0.1, 0.6), 1 - missed * (1 - yes_rate), noise * yes_rate]
            yield self._within_limits(*rates)

    def step(self, parameters: Floats) -> tuple[float, Floats]:
        objective, true, true_by_class = self.expect(parameters)
        return objective, self.maximise(true, true_by_class)

    def log_odds(self, parameters: Floats, shift: Floats | float = 0.0) -> tuple[Tally, Floats]:
        """The log odds of each pattern, plus `shift`. For unvoted pairs, a term for each block and each concept."""
        rate, find, add = self.split(parameters)
        votes = self.evidence.tally(*self.contributions(find, add))
        patterns = votes.patterns + rate.take(self.link_class) + shift
        return Tally(patterns, votes.blocks), rate[: self.concepts]

    def contributions(self, find: Floats, add: Floats) -> tuple[Floats, Floats]:
        """How far each actor's yes and no move the log odds, from the logits of its two rates of yes."""
        no = np.logaddexp(0, add) - np.logaddexp(0, find)
        return (no + find - add) * self.weight, no * self.weight

    def weights(self, parameters: Floats) -> Weights:
        tensor, (rate, find, add) = self.evidence.tensor, self.split(parameters)
        usual = self.usual[[0, self.concepts, -1]]
        known = np.vstack([rate[:-1].reshape(2, -1), np.full(self.concepts, rate[-1])])
        return Weights(
            [voter.name for voter in tensor.actors],
            tensor.concepts,
            np.column_stack([known, np.log(usual / (1 - usual))]),
            np.column_stack(self.contributions(find, add)[::-1]),
            self.selective & (self.link_class == 2 * self.concepts).any(),
        )

    def log_prior(self, parameters: Floats) -> float:
        rate, find, add = self.split(parameters)
        return (
            log_binomial(rate, self.prior_true, self.prior_false)
            + log_binomial(find, self.weight * self.prior_found, self.weight * self.prior_missed)
            + log_binomial(add, self.weight * self.prior_added, self.weight * self.prior_left_out)
        )

    def expect(self, parameters: Floats, shift: Floats | float = 0.0) -> tuple[float, Tally, Floats]:
        """The E-step: the objective, and the expected number of true links by pattern, block and class."""
        log_odds, concept_term = self.log_odds(parameters, shift)
        probability, evidence = logistic(log_odds.patterns)
        unvoted_sums = self.unvoted.sums(log_odds.blocks, concept_term)
        true = self.open * probability + self.confirmed
        by_class = self.by_class(true)
        by_class[: self.concepts] += unvoted_sums.concepts

        # The likelihood is that of all links being false, times 1 + odds for each open link and the
        # odds for each confirmed one.
        rate, _, add = self.split(parameters)
        objective = (
            self.log_prior(parameters)
            + log_binomial(rate, 0.0, self.links)
            + log_binomial(add, self.weight * self.yes, self.weight * self.no)
            + float(self.open @ evidence + self.confirmed @ log_odds.patterns)
            + unvoted_sums.evidence
        )
        return objective, Tally(true, unvoted_sums.blocks), by_class

    def maximise(
        self,
        true: Tally,
        true_by_class: Floats,
        on_false: Floats | float = 0.0,
        on_true: Floats | float = 0.0,
    ) -> Floats:
        """The M-step. `on_false` and `on_true` are each actor's yeses that overuse explains, by the link's truth."""
        found, missed = self.answers(true)
        added = np.maximum(self.yes - found - on_false, 0) + self.prior_added
        left_out = np.maximum(self.no - missed, 0) + self.prior_left_out
        found, missed = np.maximum(found - on_true, 0) + self.prior_found, missed + self.prior_missed
        everything = found + missed + added + left_out
        find, add = found / (found + missed), added / (added + left_out)
        pooled, right = (
            (found + added) / everything,
            np.clip((found + left_out) / everything, 0.5, self.highest_accuracy),
        )
        useless = (find < add) & ~self.reversible
        return self._within_limits(
            (true_by_class + self.prior_true) / (self.links + self.prior_true + self.prior_false),
            np.where(self.selective, right, np.where(useless, pooled, find)),
            np.where(self.selective, 1 - right, np.where(useless, pooled, add)),
        )

    def answers(self, mass: Tally) -> tuple[Floats, Floats]:
        yes, no = self.evidence.answers(mass)
        return yes * self.weighed, no * self.weighed

    def _usual_rates(self, wins: Floats) -> tuple[float, float]:
        """The centres of the priors on p, for pairs under coverage and for the others."""
        covered, judged = (self.links[:-1].reshape(2, -1).sum(axis=1)).tolist()
        covered_wins, judged_wins = wins[:-1].reshape(2, -1).sum(axis=1).tolist()
        # Most pairs are no tag. A majority that says otherwise of many pairs is more likely noisy than
        # right, and a prior that followed it would hold EM there.
        covered_wins = min(covered_wins, _RARE * covered + 2 * PRIOR_LINKS)
        return (covered_wins + 1) / (covered + 2), (judged_wins + PRIOR_LINKS) / (judged + 2 * PRIOR_LINKS)

    def _within_limits(self, rate: Floats, find: Floats, add: Floats) -> Floats:
        find = np.where(self.selective, np.maximum(find, 0.5), find)
        rates = np.concatenate(
            [rate[:-1], np.minimum(rate[-1:], 0.5), find, np.where(self.selective, 1 - find, add)]
        )
        logits: Floats = np.log(rates) - np.log1p(-rates)
        return logits

    def split(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        actors = len(self.weighed)
        return parameters[: -2 * actors], parameters[-2 * actors : -actors], parameters[-actors:]

    def by_class(self, mass: Floats) -> Floats:
        return sums_by(self.link_class, mass, 2 * self.concepts + 1)

    def _count_links(self) -> Floats:
        evidence, blocks = self.evidence, self.evidence.blocks
        covered = (blocks.profile_size @ evidence.heard.blocks.reshape(blocks.shape))[blocks.band]
        voted = np.bincount(
            evidence.concept, evidence.count * evidence.heard.blocks[evidence.block], self.concepts
        )
        links = self.by_class(evidence.heard_pairs.patterns)
        links[: self.concepts] += covered - voted
        return links


def _selective(evidence: Evidence, yes: Floats, no: Floats) -> Bools:
    """Marks the selective actors: those that vote only on links that they like, or only on those that they do not.

    As a channel, such an actor would say the same whatever the truth, and count for nothing. It has one
    rate instead, q = r: the share of its votes that are wrong. One whose yeses are mostly disputed by
    actors that give both answers is not choosing its links but saying yes to anything, and stays a channel.
    So does one with coverage, unless no actor at all tells links apart and only counting is left.
    """
    weighed, constant = evidence.panel.weighed, (yes == 0) | (yes >= _NEARLY_ALL * (yes + no))
    voters = weighed & (~evidence.has_coverage | constant[weighed].all())
    one_sided: Bools = voters & constant
    noes = evidence.tally(np.zeros(len(yes)), voters & ~one_sided)
    disputed, _ = evidence.answers(Tally(evidence.count * (noes.patterns > 0), noes.blocks))
    return np.where(disputed > yes / 2, False, one_sided)


def _link_classes(evidence: Evidence, selective: Bools, answers: Floats) -> Ints:
    """The class of each pattern, which selects its base rate p. Pairs that were chosen for a vote are not random.

    Class k holds concept k's pairs under coverage, and class K + k its other pairs. Where selective actors
    cast most of the votes of actors without coverage, what they propose and all that nobody covers is in
    the last class. Its rate is at most 1/2, lest a mass of undisputed links outvote the noes on another.
    """
    concepts, covered = len(evidence.tensor.concepts), evidence.heard.blocks[evidence.block] > 0
    if 2 * answers[selective].sum() > answers[~evidence.has_coverage].sum():
        proposed = evidence.tally(selective, np.zeros_like(selective)).patterns > 0
        return np.where(covered & ~proposed, evidence.concept, 2 * concepts)
    return np.where(covered, evidence.concept, concepts + evidence.concept)


def log_binomial(logit: Floats, successes: Floats | float, failures: Floats | float) -> float:
    return float((successes * logit - (successes + failures) * np.logaddexp(0, logit)).sum())

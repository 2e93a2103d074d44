"""The EM of `auto` where any number of concepts may apply.

A pair is a clear tag with probability p[k]. Any other pair is plainly false or, with probability m, tempting.
Each actor has a rate of yes for each of the three states, and given the state actors are independent. With
m = 0 this is `em`. The third state takes up the mistakes that actors make together, which two states can only
explain as truth.

The parameters of `ThreeStates` are those of `Channels`, then the logits of m for each kind of pair and of
each actor's rate of yes on tempting pairs.
"""

from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from linkify.arrays import Floats
from linkify.weights import Temptation, Weights
from linkify_combiner.engine.climb import MAX_ITERATIONS, Summit, climb, highest
from linkify_combiner.engine.evidence import Evidence, Tally
from linkify_combiner.engine.grouping import sums_by
from linkify_combiner.engine.methods.auto.specialties import ConceptSkill
from linkify_combiner.engine.methods.em import Channels, Shift, log_binomial
from linkify_combiner.engine.silence import logistic

PRIOR_ANSWERS = 10.0
"""In each state, an actor starts from this many answers at the rate that is usual for its kind."""
PRIOR_TAGS = 10.0
"""With three states a concept starts from this many clear tags, lest a favourite of one actor pass for a
common concept."""
_RECORD = 20
"""An actor may be read in reverse once it has given each answer this often."""
_WORK = 16_000_000
"""A climb takes at most this many steps times patterns, but may always take `_FEWEST_STEPS`."""
_FEWEST_STEPS = 19
_RESTART_PATTERNS = 5_000


@dataclass(frozen=True)
class Fitted:
    summit: Summit
    likelihood: float
    log_odds: Tally
    """That a pair is true; for the pairs without a vote, the terms of blocks."""
    concept_term: Floats
    weights: Weights
    lead: Floats
    """`Temptation.lead` of each pattern, or 0."""

    @property
    def parameters(self) -> Floats:
        return self.summit.parameters


def channels(evidence: Evidence, voice: Floats) -> Channels:
    """`em`'s model, with each actor's prior centred on how its kind fares against the share of yes."""
    model = Channels(evidence, voice)
    found, missed = model.answers(
        Tally(model.open * _share(model, model.voice) + model.confirmed, np.zeros_like(evidence.heard.blocks))
    )
    kind = 3 * evidence.panel.kinds + np.where(model.selective, 2, evidence.has_coverage)

    def prior(yes: Floats, no: Floats, own_yes: Floats, own_no: Floats) -> tuple[Floats, Floats]:
        yes = np.bincount(kind, yes * model.voice)[kind] + own_yes
        no = np.bincount(kind, no * model.voice)[kind] + own_no
        # Where yeses are rare, ten answers are too few to hold even one.
        weight = np.maximum(PRIOR_ANSWERS / (yes + no), 1 / yes)
        yes, no = weight * yes, np.maximum(weight * no, 1)
        return np.where(model.selective, own_yes, yes), np.where(model.selective, own_no, no)

    model.prior_found, model.prior_missed = prior(found, missed, model.prior_found, model.prior_missed)
    model.prior_added, model.prior_left_out = prior(
        model.yes - found, model.no - missed, model.prior_added, model.prior_left_out
    )
    # Deciding this once, against the other actors, keeps EM from reading them all in reverse.
    contrary = found * model.no < missed * model.yes
    model.reversible = contrary & (np.minimum(model.yes, model.no) >= _RECORD)
    return model


def with_rates_near(model: Channels, parameters: Floats) -> Channels:
    """The model with as strong a prior on concepts as three states have, centred on these parameters."""
    return _with_rates_of(model, logistic(model.split(parameters)[0])[0] * model.links)


def _with_rates_of(model: Channels, true_by_class: Floats) -> Channels:
    kind = np.arange(len(true_by_class)) // model.concepts
    usual = ((np.bincount(kind, true_by_class) + 1) / (np.bincount(kind, model.links) + 2))[kind]
    model = copy(model)
    model.usual, model.prior_true = usual, np.full(len(usual), PRIOR_TAGS)
    model.prior_false = PRIOR_TAGS * (1 / usual - 1)
    return model


def two_states(model: Channels, skill: ConceptSkill, start: Floats | None = None) -> Fitted:
    # A restart finds what a noisy majority hides from a few actors. Many patterns mean many actors.
    starts = islice(model.starts(), None if len(model.open) <= _RESTART_PATTERNS else 1)
    step, steps = partial(model.step, shift=skill.shift), most_steps(len(model.open))
    summit = highest(step, starts if start is None else [start], model.log_prior, steps)
    likelihood = summit.objectives[-1] + skill.likelihood - model.log_prior(summit.parameters)
    log_odds, concept_term = model.log_odds(summit.parameters, skill.shift)
    weights = replace(model.weights(summit.parameters), specialties=skill.specialties)
    return Fitted(summit, likelihood, log_odds, concept_term, weights, np.zeros(len(model.open)))


class ThreeStates:
    def __init__(self, model: Channels, plain: Floats) -> None:
        """`plain` are the parameters of two states, which tell who is worth hearing at all."""
        _, find, add = model.split(plain)
        self.say = model.voice * np.clip(find - add, 1e-6, 1)
        share = _share(model, self.say)
        self.model = model = _with_rates_of(
            model, model.by_class(model.open * (share > 0.5) + model.confirmed)
        )
        self.pairs, self.kind = model.evidence.heard_pairs, model.link_class // model.concepts
        self.tempted = model.weighed & ~model.selective

        # At the start, a pair's state is the number of yeses in two draws from its votes.
        nothing = np.zeros_like(self.pairs.blocks)
        clear = Tally(model.open * share**2 + model.confirmed, nothing)
        tempting = Tally(model.open * 2 * share * (1 - share), nothing)
        yeses, noes = (float(count @ model.voice) + 1 for count in self._answers(tempting))
        self.prior = PRIOR_ANSWERS * yeses / (yeses + noes), PRIOR_ANSWERS * noes / (yeses + noes)
        self.start = self._maximise(clear, model.by_class(clear.patterns), tempting)

    def masses(self, fitted: Fitted) -> tuple[Floats, Floats]:
        """The expected number of clear pairs, and of tempting ones, in each pattern."""
        own, _, rate = self._split(fitted.parameters)
        truth, clear = self._truth(own, rate), logistic(fitted.lead)[0]
        either = self.pairs.patterns * logistic(fitted.log_odds.patterns)[0]
        either /= truth[0] + (truth[1] - truth[0]) * clear
        return either * clear, either * (1 - clear)

    def chances(self, fitted: Fitted) -> Floats:
        """About how many tempting pairs each actor has judged."""
        share = logistic(self._split(fitted.parameters)[1])[0]
        yes, no = self._answers(Tally(self.pairs.patterns * share[self.kind], self.pairs.blocks * share[0]))
        return yes + no

    def fit(self, skill: ConceptSkill, start: Floats | None = None) -> Fitted:
        model, shift = self.model, skill.shift
        summit = climb(
            partial(self.step, shift=shift),
            self.start if start is None else start,
            most_steps(len(model.open)),
        )
        own, share, rate = self._split(summit.parameters)
        yes, no = self._pushes(own, rate)
        temptation = Temptation(share, np.column_stack([no, yes]), self._truth(own, rate))
        (clear, concept_term), votes = model.log_odds(own, shift), model.evidence.tally(yes, no)
        silent = clear.blocks + np.logaddexp(0, share[0]) - np.logaddexp(0, votes.blocks + share[0])
        return Fitted(
            summit,
            summit.objectives[-1] + skill.likelihood - model.log_prior(own) - self._log_prior(share, rate),
            Tally(temptation.log_odds(clear.patterns, votes.patterns, self.kind), silent),
            concept_term,
            replace(model.weights(own), temptation=temptation, specialties=skill.specialties),
            temptation.lead(clear.patterns, votes.patterns, self.kind),
        )

    def step(self, parameters: Floats, shift: Shift) -> tuple[float, Floats]:
        model, pairs = self.model, self.pairs
        own, share, rate = self._split(parameters)
        votes, plain = model.evidence.tally(*self._pushes(own, rate)), np.logaddexp(0, share)
        of_pattern, pattern_gain = logistic(votes.patterns + share.take(self.kind))
        of_block, block_gain = logistic(votes.blocks + share[0])
        pattern_gain -= plain.take(self.kind)
        block_gain -= plain[0]
        # What makes a pair likelier to be tempting counts against its being clear.
        against = Shift(shift.patterns - pattern_gain, shift.blocks - block_gain, shift.concepts)
        objective, clear, by_class = model.expect(own, against)
        objective += float(pairs.patterns @ pattern_gain + pairs.blocks @ block_gain)
        tempting = Tally(
            (pairs.patterns - clear.patterns) * of_pattern,
            np.maximum(pairs.blocks - clear.blocks, 0) * of_block,
        )
        return objective + self._log_prior(share, rate), self._maximise(clear, by_class, tempting)

    def _maximise(self, clear: Tally, by_class: Floats, tempting: Tally) -> Floats:
        model, (yes, no) = self.model, self._answers(tempting)
        count = sums_by(self.kind, tempting.patterns, 3)
        count[0] += tempting.blocks.sum()
        others = sums_by(np.arange(len(by_class)) // model.concepts, model.links - by_class, 3)
        share = np.log((count + 1) / (np.maximum(others - count, 0) + 1))
        rate = np.log((yes + self.prior[0]) / (no + self.prior[1]))
        return np.concatenate([model.maximise(clear, by_class, (yes, no)), share, rate])

    def _truth(self, own: Floats, rate: Floats) -> Floats:
        """Votes cannot tell what the states mean, so each is judged as a pair would be: by its share of yes.

        A tempting pair is true at the odds that two answers which agree say yes. Where actors are tempted
        together they can also be fooled together, so even a clear pair is only as sure as a good actor's yes.
        """
        model = self.model
        _, find, add = model.split(own)
        say = (model.yes + model.no + 1) * self.say * self.tempted + 1e-12
        tempting = float(np.average(logistic(rate)[0], weights=say))
        clear = float(np.average(logistic(find)[0], weights=say * np.maximum(find - add, 1e-9)))
        tempting = tempting**2 / (tempting**2 + (1 - tempting) ** 2)
        return np.clip([tempting, max(clear, 0.75)], 1e-6, 1 - 1e-6)

    def _answers(self, mass: Tally) -> tuple[Floats, Floats]:
        yes, no = self.model.evidence.answers(mass)
        return yes * self.tempted, no * self.tempted

    def _pushes(self, own: Floats, rate: Floats) -> tuple[Floats, Floats]:
        add = self.model.split(own)[2]
        return self.model.pushes(np.where(self.tempted, rate, add), add)

    def _log_prior(self, share: Floats, rate: Floats) -> float:
        voice = self.model.voice
        return log_binomial(share, 1.0, 1.0) + log_binomial(
            rate, self.prior[0] * voice, self.prior[1] * voice
        )

    def _split(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        actors = len(self.tempted)
        return parameters[: -actors - 3], parameters[-actors - 3 : -actors], parameters[-actors:]


def _share(model: Channels, say: Floats) -> Floats:
    """Of yes, among the voices on each pattern."""
    yes = model.evidence.tally(say, np.zeros_like(say)).patterns
    return yes / np.maximum(model.evidence.tally(say, say).patterns, 1e-12)


def most_steps(rows: int) -> int:
    return min(max(_WORK // max(rows, 1), _FEWEST_STEPS), MAX_ITERATIONS)

"""The classical rules for combining classifiers, for comparison (Kuncheva, Combining Pattern Classifiers).

Each gives a share of votes or points, not a probability.
"""

from dataclasses import replace

import numpy as np

from linkify.columnar.arrays import Floats, Ints, row_keys, run_starts
from linkify.consensus.tensor import Votes
from linkify_combiner.engine.choices import Choices
from linkify_combiner.engine.evidence import Evidence, Tally
from linkify_combiner.engine.grouping import cell_starts, run_numbers, scramble, sums_by
from linkify_combiner.engine.method import Estimate, Method, Ranking
from linkify_combiner.engine.methods import majority
from linkify_combiner.engine.panel import BENEFIT_OF_DOUBT

_PRIOR_VOTES = 10.0
_LEAST_WEIGHT = 0.01


def weigh(evidence: Evidence) -> Estimate:
    """Weighted majority: an actor that is right a share a of the time weighs log(a / (1 - a)) (Nitzan and
    Paroush 1982). It is judged by the experts' rulings, and by the majority while those are few."""
    plain, ruling = majority.estimate(evidence), evidence.ruling.patterns
    nothing = np.zeros_like(evidence.ruling.blocks)

    def record(true: Floats, counted: Floats) -> tuple[Floats, Floats]:
        found, missed = evidence.answers(Tally(counted * true, nothing))
        added, left_out = evidence.answers(Tally(counted * (1 - true), nothing))
        return found + left_out, found + missed + added + left_out

    # Leave out pairs that are listed only for a muted actor's vote: everyone's implied no would count as right.
    judged = evidence.count * (
        (evidence.yeses > 0) | (evidence.answer_counts.blocks[evidence.block] == 0) | (ruling > 0)
    )
    outcome = (np.sign(plain.probability - 0.5) + 1) / 2
    weight = _weights(
        record(outcome, judged * (evidence.answer_counts.patterns > 1)),
        record(1.0 * (ruling > 0), judged * (ruling != 0)),
    )
    weight *= evidence.panel.weighed
    yes, answer_counts = evidence.tally(weight, 0 * weight).patterns, evidence.tally(weight, weight).patterns
    return replace(plain, probability=yes / np.maximum(answer_counts, _LEAST_WEIGHT))


def weigh_picks(choices: Choices) -> Ranking:
    plain, picks, cell = (
        majority.rank(choices),
        choices.votes[choices.votes.yes],
        choices.cell[choices.votes.yes],
    )
    actors, _, concepts = choices.tensor.shape
    leads = plain.cells == choices.highest(plain.cells, -np.inf)[choices.resource]
    ruled, confirmed = _ruled(choices)

    def record(true: Floats, counted: Floats) -> tuple[Floats, Floats]:
        return sums_by(picks.actor, (true * counted)[cell], actors), sums_by(
            picks.actor, counted[cell], actors
        )

    by_majority = record(leads / np.maximum(choices.total(leads), 1)[choices.resource], np.ones(len(leads)))
    weight = _weights(by_majority, record(confirmed, ruled), rivals=max(concepts - 1, 1))
    return _reweighed(
        choices, plain, sums_by(cell, (weight * choices.panel.weighed)[picks.actor], len(leads))
    )


def borda(evidence: Evidence) -> Estimate:
    """Borda count: on a resource whose longest list has n tags, an actor's best-scored tag gets n points,
    its next n - 1, and so on. Equal scores share the better place, so without scores it is the majority."""
    plain, votes, pattern = majority.estimate(evidence), evidence.tensor.votes, evidence.cells.pattern
    counts = votes.yes & evidence.panel.weighed[votes.actor]
    points = sums_by(run_numbers(cell_starts(votes))[counts], _points(votes[counts]), len(pattern))
    share = points / np.maximum(evidence.answer_counts.patterns, 1)[pattern]
    unopposed = plain.probability[pattern] == 1
    return replace(plain, probability=np.maximum(share, unopposed * BENEFIT_OF_DOUBT), per_cell=True)


def borda_picks(choices: Choices) -> Ranking:
    counts = choices.votes.yes & choices.panel.weighed[choices.votes.actor]
    points = sums_by(choices.cell[counts], _points(choices.votes[counts]), len(choices.resource))
    return _reweighed(choices, majority.rank(choices), points)


def look_up(evidence: Evidence) -> Estimate:
    """Behaviour knowledge space (Huang and Suen 1995): how often a link was true, among those that experts
    ruled on and on which the same actors said yes and no. The majority counts as two more such links."""
    plain, weighed, ruling = majority.estimate(evidence), evidence.panel.weighed, evidence.ruling.patterns
    behaviour = evidence.tally(
        _tokens(len(weighed), 0) * weighed, _tokens(len(weighed), 1) * weighed
    ).patterns
    share = _seen_true(
        behaviour, evidence.count * (ruling > 0), evidence.count * (ruling != 0), plain.probability
    )
    return replace(plain, probability=np.where(evidence.yeses > 0, share, 0.0))


def look_up_picks(choices: Choices) -> Ranking:
    plain, votes = majority.rank(choices), choices.votes
    tokens = _tokens(len(choices.panel.weighed), 0) * choices.panel.weighed
    behaviour = sums_by(choices.cell, tokens[votes.actor] * votes.yes, len(choices.resource))
    ruled, confirmed = _ruled(choices)
    mass = np.exp(plain.cells)
    share = _seen_true(behaviour, confirmed, ruled, mass / choices.total(mass)[choices.resource])
    return replace(plain, cells=np.where(behaviour > 0, np.log(share), plain.cells))


def _weights(
    by_majority: tuple[Floats, Floats], by_experts: tuple[Floats, Floats], rivals: int = 1
) -> Floats:
    usual = (by_majority[0] + 2 * BENEFIT_OF_DOUBT) / (by_majority[1] + 2)
    right = (by_experts[0] + _PRIOR_VOTES * usual) / (by_experts[1] + _PRIOR_VOTES)
    weight: Floats = np.maximum(np.log(rivals * right / (1 - right)), _LEAST_WEIGHT)
    return weight


def _ruled(choices: Choices) -> tuple[Floats, Floats]:
    """1 for the cells of resources on which experts have picked, and 1 for what they picked."""
    picked = choices.count(choices.panel.experts, True) > choices.count(choices.panel.experts, False)
    return 1.0 * (choices.total(picked) > 0)[choices.resource], 1.0 * (picked & choices.allowed[0])


def _reweighed(choices: Choices, plain: Ranking, total: Floats) -> Ranking:
    """The majority's ranking, with each pick counting by its weight instead of as one."""
    picks = choices.count(choices.panel.weighed, True)
    return replace(plain, cells=plain.cells + np.log(np.where(picks > 0, total / np.maximum(picks, 1), 1)))


def _points(yeses: Votes) -> Floats:
    """The Borda points of each yes, as a share of the most that it could get."""
    score, ballot = np.nan_to_num(yeses.score, nan=1), row_keys(yeses.resource, yeses.actor)
    order = np.lexsort((-score, ballot))
    first, at = run_starts(ballot[order]), np.arange(len(order))
    lower = first | (np.diff(score[order], prepend=0) != 0)
    start = np.maximum.accumulate(at * first)
    place: Ints = np.empty(len(order), np.intp)
    place[order] = np.maximum.accumulate(at * lower) - start
    longest = np.zeros(int(yeses.resource.max(initial=0)) + 1, np.intp)
    np.maximum.at(longest, yeses.resource[order], at - start + 1)
    points: Floats = 1 - place / longest[yeses.resource]
    return points


def _tokens(actors: int, answer: int) -> Floats:
    """A hash for each actor and this answer, small enough that float sums are exact and identify a set of actors."""
    return np.asarray(scramble(2 * np.arange(actors) + answer) >> np.uint64(25) | np.uint64(1), float)


def _seen_true(behaviour: Floats, true: Floats, seen: Floats, fallback: Floats) -> Floats:
    kinds, kind = np.unique(behaviour, return_inverse=True)
    right, count = (sums_by(kind, values, len(kinds))[kind] for values in (true, seen))
    share: Floats = (right + 2 * fallback) / (count + 2)
    return share


CLASSICAL = {
    "unanimous": Method(majority.estimate, majority.rank, learns=False),  # acceptance.py enforces unanimity.
    "weighted": Method(weigh, weigh_picks, learns=False),
    "borda": Method(borda, borda_picks, learns=False),
    "bks": Method(look_up, look_up_picks, learns=False),
}

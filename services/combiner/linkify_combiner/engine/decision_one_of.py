"""From a method's ranking to the result, where exactly one concept applies to a resource."""

import numpy as np

from linkify.columnar.arrays import Bools, Floats, distinct_rows, run_starts
from linkify.consensus.result import Pairs, Result, Unvoted
from linkify.consensus.tensor import Tensor
from linkify.schemas.consensus import Fit, Skill
from linkify_combiner.engine.choices import Choices
from linkify_combiner.engine.decision import DIGITS, MARGIN
from linkify_combiner.engine.grouping import sums_by
from linkify_combiner.engine.method import Method, Ranking
from linkify_combiner.engine.panel import reviewed, reviewed_here, skills
from linkify_combiner.engine.records import SINGLE_YES_CEILING, Records, discredited, least


def decide(tensor: Tensor, method: Method) -> Result:
    choices, (_, resources, concepts) = Choices.of(tensor), tensor.shape
    ranking = method.one_of(choices)
    posterior = choices.posterior(ranking.cells, ranking.concepts)
    probability, rest = posterior.cells, posterior.rest
    panel = choices.panel
    counts = panel.weighed if ranking.counts is None else ranking.counts
    # Copies count as one.
    yeses = np.maximum(choices.count(counts, True).round(), choices.count(panel.weighed, True) > 0)
    yeses += choices.count(panel.experts, True)
    picked = choices.allowed[0] & (yeses > 0)
    answer_counts = choices.total(yeses)[choices.resource] + choices.count(
        panel.weighed | panel.experts, False
    )
    alone = (choices.ballots @ counts < 1.5)[choices.resource] & (
        answer_counts == choices.total(yeses)[choices.resource]
    )
    alone &= (choices.total(choices.count(panel.experts, True)) == 0)[choices.resource]
    held = np.zeros(len(picked), np.bool_)
    records = method.records or _records(choices, probability, ~alone)
    if method.learns:
        even = choices.posterior(ranking.concepts[choices.concept], ranking.concepts)
        probability, rest = (
            probability + 2 * MARGIN * (even.cells - probability),
            rest + 2 * MARGIN * (even.rest - rest),
        )
        probability, rest, held = _bounded(
            choices, records, ranking, probability, rest, yeses, yeses == answer_counts, alone
        )

    # A review that found nothing stands until somebody picks a concept that it left open.
    empty = reviewed_here(choices.tensor, panel.experts) & (choices.total(picked) == 0)
    probability, rest = (probability * ~empty[choices.resource]).round(DIGITS), rest * ~empty
    unvoted = Unvoted(
        profile=np.arange(resources),
        band=np.zeros(concepts, np.intp),
        scale=rest[:, None],
        weight=np.exp(ranking.concepts),
        ceiling=np.ones((resources, 1)),
        odds=False,
    )
    pairs = Pairs(
        choices.resource, choices.concept, probability, _likeliest(choices, probability, picked & ~held)
    )
    fit = Fit(
        method=tensor.settings.method,
        iterations=ranking.iterations,
        converged=ranking.converged,
        uncertainty=ranking.uncertainty,
    )
    scores = records.added_to(_skills(choices, probability))
    return Result(tensor, pairs[choices.voted], scores, fit, unvoted, pairs[~choices.voted], ranking.weights)


def _records(choices: Choices, probability: Floats, tested: Bools) -> Records:
    picks = choices.votes.yes & choices.panel.weighed[choices.votes.actor]
    actor, cell, actors = choices.votes.actor[picks], choices.cell[picks], len(choices.tensor.actors)
    return Records(
        choices.tensor, *(sums_by(actor, mass[cell], actors) for mass in (tested, tested * probability))
    )


def _bounded(
    choices: Choices,
    records: Records,
    ranking: Ranking,
    probability: Floats,
    rest: Floats,
    yeses: Floats,
    unopposed: Bools,
    alone: Bools,
) -> tuple[Floats, Floats, Bools]:
    """Bound the probability of each resource's likeliest pick by the rules of records.py, and rescale the others.

    Returns the cells' probabilities, the new `Posterior.rest`, and a mask of the picks that may not be accepted.
    """
    panel, votes, resource = choices.panel, choices.votes, choices.resource
    picks = votes.yes & panel.weighed[votes.actor]
    open_pick = (
        choices.allowed[0] & (yeses > 0) & (choices.total(choices.count(panel.experts, True)) == 0)[resource]
    )
    record, actor = np.zeros(len(yeses)), np.zeros(len(yeses), np.intp)
    np.maximum.at(record, choices.cell[picks], records.rates[votes.actor[picks]])
    actor[choices.cell[picks]] = votes.actor[picks]

    best = _likeliest(choices, probability, open_pick)
    lone = best & alone
    waits = open_pick & (yeses == 1) & reviewed(choices.tensor, panel.experts)[resource]
    # After a review that found no concept, it stays possible that none applies, however many pick a newer one.
    doubted = (yeses == 1) | reviewed_here(choices.tensor, panel.experts)[resource]
    bounded = np.minimum(probability, np.where(doubted, SINGLE_YES_CEILING, 1 - MARGIN))
    bounded[lone] = records.lone(actor[lone], bounded[lone])
    bounded = np.maximum(bounded, least(record, ranking.dependence) * unopposed)
    bounded[waits] = np.minimum(bounded[waits], 0.5)

    # Where the experts have left a single concept open, there is no other to take up the difference.
    before, after = choices.total(probability * best), choices.total(bounded * best)
    factor = np.where(before < 1 - MARGIN / 4, (1 - after) / np.maximum(1 - before, 1e-300), 1.0)
    by_discredited = open_pick & (choices.count(discredited(choices.tensor) & panel.weighed, True) > 0)
    bad_record = open_pick & (record <= 0.5) & alone
    return (
        np.where(best, bounded, probability * factor[resource]),
        rest * factor,
        waits | bad_record | (by_discredited & (yeses == 1)),
    )


def _likeliest(choices: Choices, probability: Floats, eligible: Bools) -> Bools:
    """Marks each resource's likeliest eligible cell, ties by key."""
    merit = np.where(eligible, probability.round(DIGITS), -1)
    leaders = np.flatnonzero(eligible & (merit == choices.highest(merit, -1)[choices.resource]))
    first = np.zeros(len(merit), np.bool_)
    first[leaders[run_starts(choices.resource[leaders])]] = True
    return first


def _skills(choices: Choices, probability: Floats) -> list[Skill]:
    """Each actor's error rates. A pick counts as judging the resource's one true concept and all its false ones."""
    actors, _, concepts = choices.tensor.shape
    heard = choices.heard[choices.votes.resource]
    votes, true = choices.votes[heard], probability[choices.cell[heard]]

    def by_actor(values: Floats) -> Floats:
        return sums_by(votes.actor, values, actors)

    picks = votes[votes.yes]
    looks = np.bincount(picks.actor[distinct_rows(picks.resource, picks.actor)], minlength=actors)
    found, added = by_actor(true * votes.yes), by_actor((1 - true) * votes.yes)
    true_seen = looks + by_actor(true * ~votes.yes)
    false_seen = looks * (concepts - 1) + by_actor((1 - true) * ~votes.yes)
    return skills(choices.tensor, true_seen - found, true_seen, added, false_seen)

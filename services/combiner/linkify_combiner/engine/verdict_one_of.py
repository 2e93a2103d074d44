"""From a method's ranking to the result, where exactly one concept applies to a resource."""

import numpy as np

from linkify.arrays import Floats, Ints, distinct_rows, row_keys, run_starts
from linkify.result import Pairs, Result, Unvoted
from linkify.schemas.consensus import Fit, Skill
from linkify.tensor import Tensor
from linkify_combiner.engine.choices import Choices
from linkify_combiner.engine.grouping import gather_runs, run_numbers, sums_by
from linkify_combiner.engine.method import Method
from linkify_combiner.engine.panel import skills
from linkify_combiner.engine.verdict import CHUNK, DIGITS, MARGIN


def decide(tensor: Tensor, method: Method) -> Result:
    choices, (_, resources, concepts) = Choices.of(tensor), tensor.shape
    ranking = method.one_of(choices)
    posterior = choices.posterior(ranking.cells, ranking.concepts)
    probability, rest = posterior.cells, posterior.rest
    if method.learns:
        probability, rest = _sensible(choices, probability, rest)
        even = choices.posterior(ranking.concepts[choices.concept], ranking.concepts)
        probability = probability + 2 * MARGIN * (even.cells - probability)
        rest = rest + 2 * MARGIN * (even.rest - rest)
    probability = probability.round(DIGITS)
    unvoted = Unvoted(
        profile=np.arange(resources),
        band=np.zeros(concepts, np.intp),
        scale=rest[:, None],
        weight=np.exp(ranking.concepts),
        ceiling=np.ones((resources, 1)),
        odds=False,
    )
    pairs = _with_likeliest(choices, probability, unvoted)
    listed = pairs.accepted.copy()
    listed[: len(probability)] |= choices.voted
    shown = pairs[listed]
    shown = shown[np.argsort(row_keys(shown.resource, shown.concept), kind="stable")]
    fit = Fit(method=tensor.settings.method, iterations=ranking.iterations, converged=ranking.converged)
    return Result(tensor, shown, _skills(choices, probability), fit, unvoted, pairs[~listed], ranking.weights)


def _sensible(choices: Choices, probability: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """Lift a pick that nobody opposes to the record of its best actor, at the other concepts' expense."""
    panel, votes, (allowed, _) = choices.panel, choices.votes, choices.allowed
    heard = panel.weighed | panel.experts
    yeses = choices.count(heard, True)
    voices = choices.total(yeses)[choices.resource] + choices.count(heard, False)
    cell, actor = choices.cell[votes.yes], votes.actor[votes.yes]
    tested = voices[cell] > 1
    right, cast = (sums_by(actor, mass, len(heard)) for mass in (tested * probability[cell], tested))
    record = np.zeros(len(probability))
    np.maximum.at(record, cell, panel.records(right, cast)[actor])
    lifted = allowed & (yeses == voices) & (record > np.maximum(probability, 0.5))
    factor = np.ones(len(rest))
    factor[choices.resource[lifted]] = (1 - record[lifted]) / (1 - probability[lifted])
    return np.where(lifted, record, probability * factor[choices.resource]), rest * factor


def _with_likeliest(choices: Choices, probability: Floats, unvoted: Unvoted) -> Pairs:
    """The cells, each resource's likeliest accepted, and after them the winners that are no cell."""
    best = choices.highest(probability, 0.0)
    leaders = np.flatnonzero(probability == best[choices.resource])
    leaders = leaders[run_starts(choices.resource[leaders])]
    winner = np.full(len(best), -1)
    winner[choices.resource[leaders]] = choices.concept[leaders]

    challenger = (unvoted.scale[:, 0] * unvoted.weight.max()).round(DIGITS)
    doubtful: Ints = np.flatnonzero(choices.heard & (challenger >= best))
    starts = np.searchsorted(choices.resource, np.arange(len(best) + 1))
    for chunk in np.array_split(doubtful, 1 + len(doubtful) * len(unvoted.band) // CHUNK):
        table = unvoted.of_profiles(chunk).round(DIGITS)
        cells, runs = gather_runs(starts, chunk)
        table[run_numbers(runs), choices.concept[cells]] = probability[cells]
        winner[chunk], best[chunk] = table.argmax(axis=1), table.max(axis=1)

    accepted = choices.heard[choices.resource] & (choices.concept == winner[choices.resource])
    others = np.flatnonzero(choices.heard & (choices.total(accepted) == 0))
    pairs = Pairs(choices.resource, choices.concept, probability, accepted)
    return pairs + Pairs(others, winner[others], best[others], np.ones(len(others), np.bool_))


def _skills(choices: Choices, probability: Floats) -> list[Skill]:
    """An actor that picks has looked at the one true concept of the resource, and at all the false ones."""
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

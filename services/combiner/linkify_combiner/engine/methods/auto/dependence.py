"""How far the actors' errors are dependent, from 0 to 1.

If they are independent, one actor's answer says nothing of another's once the truth is known. So the measure is the
correlation of the residuals of EM's fit, pooled over each family, or else over each kind of actor. Few votes, or three
actors and fewer, cannot show it. So dependence is also presumed of actors that behave as classifiers do, until
the measure speaks against it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.consensus.tensor import Tensor
from linkify_combiner.engine.choices import FEW_CONCEPTS, Choices
from linkify_combiner.engine.evidence import Evidence, Tally
from linkify_combiner.engine.grouping import sums_by
from linkify_combiner.engine.methods.auto.channels import PRIOR_ANSWERS
from linkify_combiner.engine.methods.auto.scores import Traits

FULL = 0.02
"""The correlation that counts as fully dependent. EM's fit absorbs most of a shared error, so little is left to see:
about 0.03 in real crowds."""
USUAL = 0.1
"""The usual residual correlation among many real classifiers. Actors that guess are presumed dependent unless theirs is
clearly lower.
"""


@dataclass(frozen=True)
class Residuals:
    """For each actor, sums over the other actors that judged the same things."""

    products: Floats
    """The sum of the products of the two actors' residuals."""
    scales: Floats
    """The sum of the products of their standard deviations."""
    variances: Floats
    """The sum of the products of their variances."""
    answers: Floats
    """The number of the actor's own answers."""


def degrees(
    tensor: Tensor,
    residuals: Residuals,
    weight: Floats,
    merit: Floats,
    kinds: Ints,
    scorers: Floats,
    guessers: Floats | float,
) -> Floats:
    """Each actor's dependence, from 0 to 1. Actors that share a declared family get 1, whatever is measured."""
    families = np.array([voter.family or "" for voter in tensor.actors])
    family = np.unique(families, return_inverse=True)[1]
    declared = (families != "") & (np.bincount(family, weight > 0)[family] > 1)
    answers = residuals.answers * weight

    def pooled(values: Floats) -> Floats:
        group: Ints = 2 * kinds + declared
        return sums_by(group, values, int(group.max()) + 1)[group]

    # `free` is the share of the degrees of freedom that is left after fitting two rates for each actor.
    says = residuals.answers * merit
    actors = says.sum() ** 2 / max(float(says @ (says / np.maximum(weight, 1e-9))), 1e-9)
    free = max(actors - 3, 1e-9) / max(actors - 1, 1)
    scale = np.maximum(pooled(residuals.scales), 1e-9)
    measured = pooled(residuals.products) / scale
    margin = 2 * np.sqrt(2 * np.maximum(pooled(residuals.variances), 0) + 1) / scale  # Two standard errors.
    shown = (np.abs(measured) - margin) / FULL
    allowed = np.minimum((np.maximum(measured, 0) + margin) / (USUAL * free), 1) ** 2
    presumed = pooled(np.maximum(scorers, guessers * allowed) * answers) / np.maximum(pooled(answers), 1e-9)
    degree: Floats = np.maximum(shown, presumed).clip(0, 1)
    degree[declared], degree[weight == 0] = 1, 0
    return degree


def scoring(tensor: Tensor) -> Floats:
    """For each algorithm, the share of its votes that have a score; 0 for other actors."""
    votes, actors = tensor.votes, len(tensor.actors)
    scored = np.bincount(votes.actor[~np.isnan(votes.score)], minlength=actors)
    share: Floats = scored / np.maximum(np.bincount(votes.actor, minlength=actors), 1)
    return _algorithms(tensor) * share


def score_dependence(traits: Traits, unanimous: Bools) -> float:
    """How far the algorithms that give scores are presumed dependent, from 0 to 1.

    On the cells where all say yes, independent actors' scores are nearly uncorrelated, and those of classifiers
    correlate by 0.25 or more. With few such cells the result stays near 1.
    """
    rows = unanimous[traits.cell] & (traits.group % 2 == 1)
    cell, group, rank = traits.cell[rows], traits.group[rows], traits.values[rows, 1]
    rank = rank - np.bincount(group, rank)[group] / np.bincount(group)[group]
    others = np.bincount(cell)[cell] - 1
    correlation = rank @ (np.bincount(cell, rank)[cell] - rank) / max(float(others @ rank**2), 1e-9)
    margin = 2 / np.sqrt(
        (1 / (others + 1)) @ (others > 0) + 1
    )  # Two standard errors, by the number of cells.
    return float(np.interp(correlation + margin, (0.1, 0.25), (0, 1)))


def guessing(evidence: Evidence) -> Floats:
    """How far each actor is presumed dependent because it guesses, from 0 to 1.

    An algorithm that never leaves a resource untagged, where chance would leave many, is guessing, and different
    algorithms' guesses fall on the same near misses.
    """
    (actors, resources, concepts), votes = evidence.tensor.shape, evidence.tensor.votes
    looks = np.bincount(evidence.tensor.coverage.actor, minlength=actors)
    yeses, noes = evidence.answers(evidence.heard_pairs)
    by_chance = looks * (noes / np.maximum(yeses + noes, 1)) ** ((yeses + noes) / np.maximum(looks, 1))
    suspects = (by_chance > PRIOR_ANSWERS) & (yeses >= looks) & (concepts > 1) & _algorithms(evidence.tensor)
    rows = votes[votes.yes & suspects[votes.actor]] if suspects.any() else votes[:0]
    tagged = csr_array((rows.yes, (rows.resource, rows.actor)), (resources, actors))
    untagged = np.maximum(looks - np.bincount(tagged.indices, minlength=actors), 0)
    lacking: Floats = np.maximum(1 - PRIOR_ANSWERS * untagged / np.maximum(by_chance, 1), 0)
    return suspects * lacking


def any_of(evidence: Evidence, weight: Floats, classes: Sequence[tuple[Tally, Floats]]) -> Residuals:
    """The residuals in an `any-of` scope.

    `classes` has, for false and for true links, their expected numbers and each actor's rate of yes.
    """
    products, scales, variances, answers = np.zeros((4, len(weight)))
    for mass, rate in classes:
        yeses, noes = evidence.answers(mass)
        # Priors hold the rates of occasional actors off their mean, which would pass for a correlation.
        rate = (
            rate + weight @ (yeses - rate * (yeses + noes)) / max(float(weight @ (yeses + noes)), 1)
        ).clip(0, 1)
        deviation = np.sqrt(rate * (1 - rate))
        for total, yes, no in (
            (products, 1 - rate, -rate),
            (scales, deviation, deviation),
            (variances, deviation**2, deviation**2),
        ):
            sums = evidence.tally(yes * weight, no * weight)
            at_yes, at_no = evidence.signed_answers(
                Tally(mass.patterns * sums.patterns, mass.blocks * sums.blocks)
            )
            total += weight * (yes * (at_yes - yes * yeses) + no * (at_no - no * noes))
        answers += yeses + noes
    return Residuals(products, scales, variances, answers)


def one_of(choices: Choices, weight: Floats, true: Floats) -> Residuals:
    """The residuals in a `one-of` scope: whether an actor picked the true concept, less its usual rate of doing so.

    `true` is the probability of each cell.
    """
    actors, resources, concepts = choices.tensor.shape
    rows = choices.votes.yes & (weight[choices.votes.actor] > 0)
    picks, cell, looked = choices.votes[rows], choices.cell[rows], choices.ballots

    # With few concepts an actor has a rate for each true concept. With many, all are one class.
    classes = concepts if concepts <= FEW_CONCEPTS else 1
    place = choices.resource * classes + choices.concept % classes
    mass = true.reshape(resources, classes) if classes > 1 else np.ones((resources, 1))
    entry = picks.actor * classes + picks.concept % classes

    def where_right(values: Floats) -> Floats:
        """Actors × classes: the expected sum of these values of cells, over the actor's right picks."""
        return sums_by(entry, (true * values)[cell], actors * classes).reshape(actors, classes)

    seen, hits = looked.T @ mass, where_right(np.ones(len(true)))
    rate = (hits + 1e-9) / (seen + 2e-9)
    deviation = np.sqrt((rate * (1 - rate)).clip(0))
    backers, expected = sums_by(cell, weight[picks.actor], len(true)), looked @ (rate * weight[:, None])
    surplus = sums_by(place, true * backers, mass.size).reshape(mass.shape) - mass * expected
    products = (
        where_right(backers - expected.ravel()[place]) - rate * (looked.T @ surplus) - seen * deviation**2
    )
    scales, variances = (
        own * (looked.T @ (mass * (looked @ (own * weight[:, None])))) - seen * own**2
        for own in (deviation, deviation**2)
    )
    products, scales, variances = (weight * sums.sum(axis=1) for sums in (products, scales, variances))
    return Residuals(products, scales, variances, seen.sum(axis=1))


def _algorithms(tensor: Tensor) -> Bools:
    return np.array([voter.kind == "algorithm" for voter in tensor.actors], np.bool_)

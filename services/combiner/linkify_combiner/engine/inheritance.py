"""Tags that resources inherit from an expert's answer for their whole.

They take the place of the model's guesses, and give way to what experts say of the resource itself. However many
parts an answer reaches, the model learns from one of them, as from one review.
"""

from dataclasses import replace

import numpy as np

from linkify.columnar.arrays import Bools, Floats, Ints, distinct_rows, find_rows
from linkify.consensus.result import Pairs, Result, Unvoted
from linkify.consensus.tensor import Coverage, Heirs, Tensor, Votes
from linkify_combiner.engine.decision import DIGITS
from linkify_combiner.engine.grouping import sums_by
from linkify_combiner.engine.panel import Panel, reviewed_here
from linkify_combiner.engine.sampling import random_order, sample_length

PRIOR_FIT, PRIOR_PARTS = 0.95, 10
"""Before any audit, a part is taken to fit its whole this often, as firmly as if so many had been audited."""
_UNSEEN = 0.1
"""Added to the model's probability where it chooses among a whole's concepts: it may just not have had them voted."""


def overruled(tensor: Tensor) -> Bools:
    """The resources that experts have answered themselves. In `one-of`, a pick is such an answer."""
    experts, votes = Panel.of(tensor).experts, tensor.votes
    found = reviewed_here(tensor, experts)
    if tensor.one_of:
        found[votes.resource[experts[votes.actor] & votes.yes]] = True
    return found


def settled(tensor: Tensor) -> Heirs:
    """The heirs whose tags are given in full, and that have no review of their own."""
    heirs = tensor.full_heirs
    return heirs[~overruled(tensor)[heirs.resource]]


def with_examples(tensor: Tensor) -> Tensor:
    """The tensor in which each answer's expert has reviewed one of its parts, drawn at random."""
    heirs, votes = settled(tensor), tensor.votes
    heirs = heirs[~np.isin(heirs.resource, votes.resource[Panel.of(tensor).experts[votes.actor]])]
    heirs = heirs[random_order([tensor.resources[at] for at in heirs.resource])]
    heirs = heirs[distinct_rows(heirs.answer)]
    row = find_rows((tensor.inherited.resource,), (heirs.resource,))
    tags, actor = tensor.inherited[row >= 0], heirs.actor[row[row >= 0]]
    yeses = Votes(
        actor, tags.resource, tags.concept, np.ones(len(tags), np.bool_), np.full(len(tags), np.nan)
    )
    looked = Coverage(heirs.actor, heirs.resource, heirs.span)
    return replace(tensor, votes=votes + yeses, coverage=tensor.coverage + looked).canonical()


def audited_fit(result: Result) -> float:
    """The chance that an inherited tag is right, by the reviews of a random sample of the parts.

    Reviews outside the sample do not count, since people correct the parts that look wrong.
    """
    tensor, pairs = result.tensor, result.pairs
    tags = tensor.inherited[tensor.inherited.share == 1]
    parts = np.unique(tags.resource)
    parts = parts[random_order([tensor.resources[at] for at in parts])]
    done = overruled(tensor)[parts]
    sample = parts[: sample_length(done)][done[: sample_length(done)]]
    row = find_rows((tags.resource, tags.concept), (pairs.resource, pairs.concept))
    right = sums_by(tags.resource, np.append(pairs.probability, 0)[row], len(tensor.resources))
    agreed = (right[sample] / np.bincount(tags.resource, minlength=len(right))[sample]).sum()
    return float((agreed + PRIOR_FIT * PRIOR_PARTS) / (len(sample) + PRIOR_PARTS))


def inherit(tensor: Tensor, fitted: Result) -> Result:
    """Put the inherited tags into the result of `with_examples(tensor)`."""
    result, settings, votes = replace(fitted, tensor=tensor), tensor.settings, tensor.votes
    heirs, fit = tensor.heirs[~overruled(tensor)[tensor.heirs.resource]], audited_fit(result)
    tags = tensor.inherited[np.isin(tensor.inherited.resource, heirs.resource)]
    by_experts = votes[Panel.of(tensor).experts[votes.actor]]

    def open_(resource: Ints, concept: Ints) -> Bools:
        return find_rows((resource, concept), (by_experts.resource, by_experts.concept)) < 0

    tags, pairs = tags[open_(tags.resource, tags.concept)], fitted.pairs
    row = find_rows((tags.resource, tags.concept), (pairs.resource, pairs.concept))
    chance = (fit * _chosen(tags.resource, tags.share, np.append(pairs.probability, 0)[row])).round(DIGITS)
    accepted = (chance > settings.threshold) & (chance >= (settings.precision or 0))
    if tensor.one_of:
        chance = (chance / np.maximum(np.bincount(tags.resource, chance)[tags.resource] / fit, 1)).round(
            DIGITS
        )
        accepted &= chance > 0.5

    # An inherited tag excludes the others in `one-of`, whether or not the answer is complete.
    out = np.isin(pairs.resource, tags.resource) & tensor.one_of
    for span in np.unique(heirs.span):
        out |= np.isin(pairs.resource, heirs.resource[heirs.span == span]) & np.isin(
            pairs.concept, tensor.spans[span]
        )
    out &= open_(pairs.resource, pairs.concept)
    guesses = replace(
        pairs,
        probability=np.where(out, (pairs.probability * (1 - fit)).round(DIGITS), pairs.probability),
        accepted=pairs.accepted & ~out,
    )
    pairs = Pairs(tags.resource, tags.concept, chance, accepted) + guesses
    pairs = pairs[distinct_rows(pairs.resource, pairs.concept)]
    closed = heirs.resource[np.array([len(span) > 0 for span in tensor.spans], np.bool_)[heirs.span]]
    own_votes = np.bincount(votes.actor, minlength=len(tensor.actors)).tolist()
    return replace(
        result,
        pairs=pairs,
        skills=[
            one.model_copy(update={"votes": count})
            for one, count in zip(fitted.skills, own_votes, strict=True)
        ],
        unvoted=fitted.unvoted and _without(fitted.unvoted, closed),
        unlisted=fitted.unlisted and fitted.unlisted[~np.isin(fitted.unlisted.resource, closed)],
    )


def _chosen(resource: Ints, share: Floats, guess: Floats) -> Floats:
    """Each share, with its odds moved by how the model rates that concept against the resource's other open ones."""
    weight, is_open = guess + _UNSEEN, share < 1
    total, mass = (np.bincount(resource, share * is_open * one)[resource] for one in (weight, 1))
    others = np.divide(
        total - share * weight, mass - share, out=weight.copy(), where=is_open & (mass > share + 1e-9)
    )
    chosen: Floats = share * weight / (share * weight + (1 - share) * others)
    return chosen


def _without(unvoted: Unvoted, resources: Ints) -> Unvoted:
    """These resources get a profile of their own, in which no pair without a vote is true."""
    profile = unvoted.profile.copy()
    profile[resources] = len(unvoted.scale)
    scale, ceiling = (np.pad(table, ((0, 1), (0, 0))) for table in (unvoted.scale, unvoted.ceiling))
    return replace(unvoted, profile=profile, scale=scale, ceiling=ceiling)

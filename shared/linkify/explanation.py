"""Explains a link's probability by the votes on it, on the server and offline."""

import math
from typing import Literal

import numpy as np

from linkify.consensus.result import Result
from linkify.consensus.tensor import Tensor
from linkify.errors import InputError
from linkify.schemas.assessment import Push, Why
from linkify.weights import Weights

_NAMED = 3
_WORDING = {
    "yes": "It was chosen by {}.",
    "no": "It was rejected by {}.",
    "silent": "It was left out by {}.",
}


def why(result: Result, resource: str, concept: str) -> Why:
    """Who voted which way on a pair of an offline result, and how far each moved it."""
    tensor, pairs = result.tensor, result.pairs
    for name, names, noun in (
        (resource, tensor.resources, "resource"),
        (concept, tensor.concepts, "concept"),
    ):
        if name not in names:
            raise InputError(f"the votes name no {noun} {name!r}")
    row, column = tensor.resources.index(resource), tensor.concepts.index(concept)
    listed = pairs[(pairs.resource == row) & (pairs.concept == column)]
    probability = float(listed.probability[0]) if len(listed) else None
    return explain(tensor, row, column, probability, bool(listed.accepted.any()), result.weights)


def explain(
    tensor: Tensor,
    resource: int,
    concept: int,
    probability: float | None,
    accepted: bool,
    weights: Weights | None,
) -> Why:
    """Explain one pair, given by its positions. The tensor needs to hold only the votes on this resource."""
    answers = _answers(tensor, resource, concept)
    before, moves = weights.pushes(tensor, resource, concept) if weights and tensor.actors else (None, None)
    if moves is not None:  # In `one-of`, a no to another concept moves this one too.
        answers |= {at: ("silent", None) for at in np.flatnonzero(moves).tolist() if at not in answers}
    pushes = []
    for at, (vote, score) in answers.items():
        voter = tensor.actors[at]
        role: Literal["weighed", "expert", "muted"] = (
            "muted" if voter.muted else "expert" if voter.expert else "weighed"
        )
        move = None if moves is None else round(float(moves[at]), 3)
        pushes.append(Push(actor=voter.name, vote=vote, score=score, role=role, log_odds=move))
    pushes.sort(
        key=lambda push: (push.role != "expert", -abs(push.log_odds or 0), push.vote != "yes", push.actor)
    )

    experts = [push for push in pushes if push.role == "expert"]
    margin = sum(1 if push.vote == "yes" else -1 for push in experts)
    settled_by = [push.actor for push in experts if margin and (push.vote == "yes") == (margin > 0)]
    rest = None
    if before is not None and probability is not None and 0 < probability < 1 and not settled_by:
        rest = round(
            math.log(probability / (1 - probability)) - before - sum(push.log_odds or 0 for push in pushes), 3
        )
    return Why(
        resource=tensor.resources[resource],
        concept=tensor.concepts[concept],
        probability=probability,
        accepted=accepted,
        summary=f"{'Confirmed' if margin > 0 else 'Ruled out'} by {_listed(settled_by)}."
        if settled_by
        else _summary(pushes),
        settled_by=settled_by,
        base_rate=None if before is None else 1 / (1 + math.exp(-before)),
        pushes=pushes,
        rest=rest,
    )


def _answers(
    tensor: Tensor, resource: int, concept: int
) -> dict[int, tuple[Literal["yes", "no", "silent"], float | None]]:
    looked, votes = (
        tensor.coverage[tensor.coverage.resource == resource],
        tensor.votes[tensor.votes.resource == resource],
    )
    silent = [
        int(actor)
        for actor, span in zip(looked.actor, looked.span, strict=True)
        if concept in tensor.spans[span]
    ]
    if tensor.one_of:  # A pick of another concept says no to this one.
        silent += votes.actor[votes.yes].tolist()
    answers: dict[int, tuple[Literal["yes", "no", "silent"], float | None]] = dict.fromkeys(
        silent, ("silent", None)
    )
    own = votes[votes.concept == concept]
    for actor, yes, score in zip(own.actor.tolist(), own.yes, own.score, strict=True):
        answers[actor] = "yes" if yes else "no", None if np.isnan(score) else round(float(score), 6)
    return answers


def _summary(pushes: list[Push]) -> str:
    """Who is for and who against a pair that the experts have not settled."""
    sentences = ["The experts are tied."] if any(push.role == "expert" for push in pushes) else []
    weighed = [push for push in pushes if push.role == "weighed"]
    for vote, wording in _WORDING.items():
        if names := [push.actor for push in weighed if push.vote == vote]:
            sentences.append(wording.format(_listed(names)))
    if not weighed:
        sentences.append(
            "Nobody else has judged it." if sentences else "Nobody whose vote counts has judged it."
        )
    elif len(weighed) > 1 and abs(weighed[0].log_odds or 0) > abs(weighed[1].log_odds or 0):
        sentences.append(f"The answer of {weighed[0].actor} counts most.")
    return " ".join(sentences)


def _listed(names: list[str]) -> str:
    """`a, b and c`, or the first few and a count of the others."""
    *first, last = names if len(names) <= _NAMED + 1 else [*names[:_NAMED], f"{len(names) - _NAMED:,} others"]
    return f"{', '.join(first)} and {last}" if first else last

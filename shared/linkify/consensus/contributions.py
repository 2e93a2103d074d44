"""One link's log odds, split into a start and a contribution from each actor.

The formula of docs/reference/consensus.md, for one resource. The engine computes the same for all pairs at once,
and tests/engine/test_weights.py holds the two equal.
"""

import numpy as np

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.consensus.score_traits import traits_of
from linkify.consensus.tensor import Tensor
from linkify.weights import COVERED, PROPOSED, SINGLED_OUT, Weights

_PATH = (np.arange(512) + 0.5) / 512


def contributions(weights: Weights, tensor: Tensor, resource: int, concept: int) -> tuple[float, Floats]:
    actor, weighed = _actors(weights, tensor)
    answers = _Answers(weights, tensor, resource, concept, np.flatnonzero(weighed), actor)
    before, moved = answers.one_of() if tensor.one_of and tensor.tags else answers.any_of()
    every = np.zeros(len(actor))
    every[weighed] = moved
    return before, every


def log_weights(weights: Weights, tensor: Tensor, resource: int) -> tuple[Floats, Floats]:
    """In a `one-of` scope, the log weight of each of the tensor's concepts before any vote, and what the votes add."""
    actor, weighed = _actors(weights, tensor)
    base, given = _Answers(weights, tensor, resource, 0, np.flatnonzero(weighed), actor).log_weights()
    return base[: len(tensor.concepts)], given.sum(axis=0)[: len(tensor.concepts)]


def _actors(weights: Weights, tensor: Tensor) -> tuple[Ints, Bools]:
    """The position in the weights of each of the tensor's actors, and which of them count."""
    actor = positions([voter.name for voter in tensor.actors], weights.actors)
    heard = [not (voter.expert or voter.muted) for voter in tensor.actors]
    return actor, (actor < len(weights.actors)) & heard


class _Answers:
    """What the actors that count said of one resource, as tables of those actors × concepts."""

    def __init__(
        self, weights: Weights, tensor: Tensor, resource: int, concept: int, weighed: Ints, actor: Ints
    ) -> None:
        self.weights, self.actor, self.concept = weights, actor[weighed], concept
        votes = tensor.votes[(tensor.votes.resource == resource) & np.isin(tensor.votes.actor, weighed)]
        coverage = tensor.coverage[tensor.coverage.resource == resource]
        coverage = coverage[np.isin(coverage.actor, weighed)]
        names = tensor.concepts
        if not tensor.tags:
            votes, names, self.concept = votes[votes.concept == concept], [""], 0
        elif tensor.one_of:
            names = [*names, *sorted(set(weights.concepts) - set(names))]
        known = weights.concept_positions
        self.own = np.array([known.get(name, len(known)) for name in names], np.intp)

        self.yes, self.no, self.covered = np.zeros((3, len(weighed), len(names)), np.bool_)
        for row, span in zip(np.searchsorted(weighed, coverage.actor), coverage.span, strict=True):
            self.covered[row, tensor.spans[span]] = True
        self.cast = np.searchsorted(weighed, votes.actor), votes.concept * tensor.tags
        self.yes[self.cast], self.no[self.cast] = votes.yes, ~votes.yes
        # In `one-of`, a no to the whole vocabulary favours no concept.
        idle = self.covered.all(axis=1, keepdims=True) & (tensor.one_of and tensor.tags)
        self.no |= self.covered & ~self.yes & ~idle
        self.group = 2 * actor[votes.actor] + votes.yes
        self.traits = traits_of(
            weights.scores.knots if weights.scores else np.empty(0), actor[votes.actor], votes
        )

    def any_of(self) -> tuple[float, Floats]:
        weights, concept, own = self.weights, self.concept, self.own[self.concept]
        yes, covered = self.yes[:, concept], self.covered[:, concept]
        kind = COVERED if covered.any() else SINGLED_OUT
        if weights.proposers[self.actor] @ yes or (kind == SINGLED_OUT and weights.proposers.any()):
            kind = PROPOSED
        before, moved = weights.base[kind, own], self._independent()[:, concept]
        if weights.overuse:
            ratios = weights.overuse.log_ratios(self.actor, np.full(len(yes), own))
            moved = moved + (ratios[:, 1] - ratios[:, 0]) * (yes & covered)

        if shared := weights.shared:
            judged, dependence = yes | self.no[:, concept], shared.dependence[self.actor]
            degree = dependence[judged].max(initial=0)
            # The log odds of the clear latent class are a mix of its log odds against each of the other two classes,
            # weighted by the posterior of those two.
            each = shared.class_answers[self.actor, yes.astype(np.intp)] * judged[:, None]
            totals = shared.class_odds + each.sum(axis=0)
            clear = -np.logaddexp.reduce(-totals)
            mixed = each @ np.exp(clear - totals)
            asked = int(not dependence[covered].any() or len(weights.concepts) == 1)
            yeses, start = shared.counts[self.actor] * yes, shared.base[asked, own]
            on_clear, on_support, on_yeses = shared.factors[asked]
            on_clear /= np.sqrt(max(float(shared.counts[self.actor] @ judged), 1))
            on_support /= max(float(shared.merits[self.actor] @ judged), 1)
            on_yeses *= np.log(max(yeses.sum(), 1)) / max(yeses.sum(), 1)
            start -= (not asked) * max(1 - yeses.sum(), 0) * max(start - before, 0)
            before += degree * (start + on_clear * (clear - mixed.sum()) - before)
            support = self._by_traits(shared.support)[:, concept] * shared.merits[self.actor]
            prior = on_clear * mixed + on_support * support + on_yeses * yeses
            moved = (1 - dependence) * moved + degree * prior

        if correction := weights.correction:
            start, end = correction.of(before + np.array([0, moved.sum()]))
            scale = (end - start) / moved.sum() if abs(moved.sum()) > 1e-9 else correction.line[1]
            before, moved = start, scale * moved + self._by_traits(correction.slopes)[:, concept]
        return float(before), moved

    def one_of(self) -> tuple[float, Floats]:
        """The starting log odds and each actor's contribution, in a `one-of` scope.

        A vote contributes what it adds to this concept, less what it adds to the others. The others are weighted by
        their mean share as all votes are scaled from 0 to 1, so that the contributions add up (Aumann and Shapley
        1974).
        """
        others = np.arange(len(self.own)) != self.concept
        if not others.any():
            return 0.0, np.zeros(len(self.actor))
        base, given = self.log_weights()
        path = base[others] + np.outer(_PATH, given.sum(axis=0)[others])
        shares = np.exp(path - path.max(axis=1, keepdims=True))
        shares = (shares / shares.sum(axis=1, keepdims=True)).mean(axis=0)
        before = float(base[self.concept] - np.logaddexp.reduce(base[others]))
        return before, given[:, self.concept] - given[:, others] @ shares

    def log_weights(self) -> tuple[Floats, Floats]:
        """In a `one-of` scope, each concept's log weight before any vote, and what each actor adds to it."""
        weights = self.weights
        picked = self.yes.sum(axis=1, keepdims=True) > 0
        self.no &= ~picked
        counts = self.yes | ~picked
        base, given = weights.base[0, self.own], self._answered()
        if weights.picks is not None:
            row, pick = np.nonzero(self.yes)
            table = np.pad(weights.picks[self.actor], ((0, 0), (0, 1), (0, 1)))
            np.add.at(given, row, table[row, self.own[pick]][:, self.own])
        scores = self._by_traits(weights.scores.slopes) * counts if weights.scores else 0

        if shared := weights.shared:
            pickers, dependence = picked[:, 0], shared.dependence[self.actor, None]
            pooled = shared.factors[0, 0] / np.sqrt(max(float(shared.counts[self.actor] @ pickers), 1))
            on_support = shared.factors[0, 1] / max(shared.merits[self.actor] @ pickers, 1)
            support = self._by_traits(shared.support) * counts * shared.merits[self.actor, None]
            yeses = shared.counts[self.actor, None] * self.yes
            prior = on_support * support + shared.factors[0, 2] * yeses / np.maximum(yeses.sum(axis=0), 1)
            base = shared.base[0, self.own]
            given = (1 - dependence) * (given + scores) + dependence * pooled * given + prior
        else:
            given = given + scores
        if correction := weights.correction:
            base = correction.line[1] * base
            given = correction.line[1] * given + self._by_traits(correction.slopes) * counts
        return base, given

    def _answered(self) -> Floats:
        answers = self.weights.answers[self.actor]
        given: Floats = self.no * answers[:, :1] + self.yes * answers[:, 1:]
        return given

    def _independent(self) -> Floats:
        scores = self.weights.scores
        return self._answered() + (self._by_traits(scores.slopes) if scores else 0)

    def _by_traits(self, slopes: Floats) -> Floats:
        table = np.zeros(self.yes.shape)
        table[self.cast] = np.einsum("vt,vt->v", self.traits, slopes.reshape(-1, 3)[self.group])
        return table


def positions(wanted: list[str], names: list[str]) -> Ints:
    """The position of each wanted name in `names`, or `len(names)` if it is absent."""
    known = {name: at for at, name in enumerate(names)}
    return np.array([known.get(name, len(names)) for name in wanted], np.intp)

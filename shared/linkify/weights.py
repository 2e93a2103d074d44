"""What a model has learnt, kept so that any link can be explained without running the engine."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from linkify.arrays import Bools, Floats, Ints, row_keys, run_starts
from linkify.packing import Package, pack, unpacking
from linkify.tensor import Tensor, Votes

COVERED, SINGLED_OUT, PROPOSED = range(3)
"""The kinds of pair, which have base rates of their own."""
UNCHANGED = np.array([0.0, 1.0, 0.0, 0.0])
"""The `line` of an `Adjustment` without reviews."""
_PATH = np.linspace(0, 1, 513)


@dataclass(frozen=True)
class Temptation:
    """The hidden state of a pair that is no clear tag, yet draws votes."""

    share: Floats
    """For each kind of pair, the logit of its share among those that are no clear tag."""
    answers: Floats
    """Actors × (no, yes): the log of how much likelier the answer is here than on a plainly false pair."""
    truth: Floats
    """The chance that a tempting pair is true, and that a clear one is."""

    def log_odds(self, clear: Floats, tempting: Floats, kind: Ints | int) -> Floats:
        """That a pair is true, from its log odds of being clear and the votes' evidence for temptation."""
        share = self.share[kind]
        clear, tempting = clear + np.logaddexp(0, share), tempting + share
        true, false = np.log(self.truth), np.log1p(-self.truth)
        against = np.logaddexp(np.logaddexp(clear + false[1], tempting + false[0]), 0)
        log_odds: Floats = np.logaddexp(clear + true[1], tempting + true[0]) - against
        return log_odds

    def lead(self, clear: Floats, tempting: Floats, kind: Ints | int) -> Floats:
        """The log odds that a pair is clear rather than tempting. Unlike `log_odds`, they have no ceiling."""
        lead: Floats = clear - tempting + np.logaddexp(0, -self.share[kind])
        return lead


@dataclass(frozen=True)
class Specialties:
    """How the weights of some actors differ from concept to concept."""

    actors: Ints
    answers: Floats
    """Those actors × concepts × (no, yes)."""


@dataclass(frozen=True)
class Scale:
    """Puts each actor's scores on one scale: their rank among its own."""

    knots: Floats
    """Quantiles of the scores of each actor's noes and yeses, as `keys`, in order."""

    @staticmethod
    def keys(actor: Ints, votes: Votes) -> Floats:
        """Numbers that sort as (actor, answer, score) do. Bits keep tiny scores apart, as a sum would not."""
        bits = np.abs(votes.score).astype(np.float32).view(np.int32)
        keys: Floats = (2.0 * actor + votes.yes) * 2**30 + bits
        return keys

    def traits(self, actor: Ints, votes: Votes) -> Floats:
        """Votes × (1, the score's rank from -1/2 to 1/2, whether the actor scored another of its yeses on
        the resource higher). A vote without a score has the middle rank."""
        traits = np.zeros((len(votes), 3))
        traits[:, 0] = 1
        scored = np.flatnonzero(~np.isnan(votes.score))
        actor, votes = actor[scored], votes[scored]
        keys, group = self.keys(actor, votes), 2 * actor + votes.yes
        edges = np.searchsorted(self.knots, np.arange(group.max(initial=0) + 2) * 2.0**30)
        place = (np.searchsorted(self.knots, keys) + np.searchsorted(self.knots, keys, "right")) / 2
        first, size = edges[group], np.diff(edges)[group]
        traits[scored, 1] = (place - first - size / 2) / np.maximum(size, 1)

        ballot = row_keys(votes.resource, group)
        order = np.argsort(ballot, kind="stable")
        starts, score = run_starts(ballot[order]), votes.score[order]
        best = np.maximum.reduceat(score, np.flatnonzero(starts))[np.cumsum(starts) - 1]
        traits[scored[order], 2] = (score < best) & votes.yes[order]
        return traits


@dataclass(frozen=True)
class Adjustment:
    """What scores and reviews make of the log odds x of the plain votes: `line` times 1, x, `Temptation.lead`
    and log(1 + exp(x)), plus each vote's traits times its actor's slopes."""

    line: Floats
    knots: Floats
    """Of the `Scale`."""
    slopes: Floats
    """Actors × (no, yes) × traits."""

    def of_votes(self, actor: Ints, votes: Votes) -> Floats:
        slopes = self.slopes.reshape(-1, 3)[2 * actor + votes.yes]
        terms: Floats = np.einsum("vt,vt->v", Scale(self.knots).traits(actor, votes), slopes)
        return terms


@dataclass(frozen=True)
class Weights:
    """Log odds by actor and by concept. In a `one-of` scope they are log weights, compared within a
    resource. A scope of other links has the single concept ""."""

    actors: list[str]
    concepts: list[str]
    base: Floats
    """Kinds of pair × concepts, with a last column for any other concept. In `one-of` the rows are alike."""
    answers: Floats
    """Actors × (no, yes)."""
    proposers: Bools
    """The actors whose yes makes a pair a proposed one. If there are any, so is a pair outside coverage."""
    picks: Floats | None = None
    """Actors × picked concept × true concept, for `one-of` with few concepts."""
    temptation: Temptation | None = None
    specialties: Specialties | None = None
    adjustment: Adjustment | None = None

    def pushes(self, tensor: Tensor, resource: int, concept: int) -> tuple[float, Floats]:
        """A pair's log odds before any vote, and how far each actor of the tensor moved them.

        The tensor needs only this resource's votes and coverage. Experts and muted actors move nothing.
        Where the model is no plain sum, all votes are turned up together from nothing and each is credited
        with its part of every step, so that the pushes add up (Aumann and Shapley 1974).
        """
        actor = _positions([voter.name for voter in tensor.actors], self.actors)
        heard = (actor < len(self.actors)) & [not (voter.expert or voter.muted) for voter in tensor.actors]
        ballot = _Ballot(self, tensor, resource, concept, np.flatnonzero(heard), actor)
        before, moved = ballot.among_rivals() if tensor.one_of and tensor.tags else ballot.alone()
        pushes = np.zeros(len(actor))
        pushes[heard] = moved
        return before, pushes

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {}
        for field in fields(self)[2:]:
            part = getattr(self, field.name)
            if isinstance(part, np.ndarray):
                arrays[field.name] = part.ravel()
            elif part is not None:
                arrays |= {f"{field.name}.{name}": array.ravel() for name, array in vars(part).items()}
        parts = sorted({name.partition(".")[0] for name in arrays})
        return pack("weights", {"actors": self.actors, "concepts": self.concepts, "parts": parts}, **arrays)

    @classmethod
    def from_bytes(cls, data: bytes, source: str | None = None) -> Self:
        with unpacking("weights", data, source) as package:
            names, keys, parts = package.names("actors"), package.names("concepts"), package.names("parts")
            actors, concepts = len(names), len(keys)
            return cls(
                names,
                keys,
                _table(package, "base", 3, concepts + 1),
                _table(package, "answers", actors, 2),
                package.array("proposers", np.bool_).reshape(actors),
                _table(package, "picks", actors, concepts, concepts) if "picks" in parts else None,
                _temptation(package, actors) if "temptation" in parts else None,
                _specialties(package, actors, concepts) if "specialties" in parts else None,
                _adjustment(package, actors) if "adjustment" in parts else None,
            )


class _Ballot:
    """What the actors that count said of one resource, as tables of those actors × concepts."""

    def __init__(
        self, weights: Weights, tensor: Tensor, resource: int, concept: int, heard: Ints, actor: Ints
    ) -> None:
        self.weights, self.actor, self.concept = weights, actor[heard], concept
        votes = tensor.votes[(tensor.votes.resource == resource) & np.isin(tensor.votes.actor, heard)]
        coverage = tensor.coverage[tensor.coverage.resource == resource]
        coverage = coverage[np.isin(coverage.actor, heard)]
        if tensor.tags:
            names = [*tensor.concepts, *sorted(set(weights.concepts) - set(tensor.concepts))]
        else:
            votes, names, self.concept = votes[votes.concept == concept], [""], 0
        self.own = _positions(names, weights.concepts)

        shape = (len(heard), len(names))
        self.yes, self.no, self.covered = np.zeros((3, *shape), np.bool_)
        for row, span in zip(np.searchsorted(heard, coverage.actor), coverage.span, strict=True):
            self.covered[row, tensor.spans[span]] = True
        at = np.searchsorted(heard, votes.actor), votes.concept * tensor.tags
        self.yes[at], self.no[at] = votes.yes, ~votes.yes
        # In `one-of`, a no to the whole vocabulary favours no concept.
        idle = self.covered.all(axis=1, keepdims=True) & (tensor.one_of and tensor.tags)
        self.no |= self.covered & ~self.yes & ~idle
        self.line, self.adjusted = UNCHANGED, np.zeros(shape)
        if weights.adjustment:
            self.line = weights.adjustment.line
            self.adjusted[at] = weights.adjustment.of_votes(actor[votes.actor], votes)

    def alone(self) -> tuple[float, Floats]:
        weights, concept = self.weights, self.concept
        kind = COVERED if self.covered[:, concept].any() else SINGLED_OUT
        proposed = weights.proposers[self.actor] @ self.yes[:, concept]
        if proposed or (kind == SINGLED_OUT and weights.proposers.any()):
            kind = PROPOSED
        before, moved = weights.base[kind, self.own[concept]], self._given()[:, concept]
        intercept, factor, on_lead, bend = self.line
        extra = self.adjusted[:, concept]
        if temptation := weights.temptation:
            tempted = self._answered(temptation.answers)[:, concept]
            clear, tempting = before + _PATH * moved.sum(), _PATH * tempted.sum()
            here = temptation.log_odds(clear, tempting, kind)
            clearer = temptation.log_odds(clear[1:], tempting[:-1], kind)
            first, second = (clearer - here[:-1]).sum(), (here[1:] - clearer).sum()
            intercept += on_lead * temptation.lead(clear, tempting, kind)[0]
            extra = extra + on_lead * (moved - tempted)
            before, moved = here[0], _shared(first, moved) + _shared(second, tempted)
        start, end = bend * np.logaddexp(0, [before, before + moved.sum()])
        extra = extra + _shared(end - start, moved)
        return float(intercept + start + factor * before), factor * moved + extra

    def among_rivals(self) -> tuple[float, Floats]:
        """A vote moves a concept by what it gives it, less what it gives the rivals."""
        rivals = np.arange(len(self.own)) != self.concept
        if not rivals.any():
            return 0.0, np.zeros(len(self.actor))
        picked = self.yes.any(axis=1, keepdims=True)
        self.no &= ~picked
        given = self._given()
        if self.weights.picks is not None:
            row, pick = np.nonzero(self.yes)
            table = np.pad(self.weights.picks[self.actor], ((0, 0), (0, 1), (0, 1)))
            np.add.at(given, row, table[row, self.own[pick]][:, self.own])
        given = self.line[1] * given + self.adjusted * (self.yes | ~picked)
        base = self.line[1] * self.weights.base[0, self.own]
        path = base[rivals] + np.outer((_PATH[1:] + _PATH[:-1]) / 2, given.sum(axis=0)[rivals])
        shares = np.exp(path - path.max(axis=1, keepdims=True))
        shares = (shares / shares.sum(axis=1, keepdims=True)).mean(axis=0)
        before = float(base[self.concept] - np.logaddexp.reduce(base[rivals]))
        return before, given[:, self.concept] - given[:, rivals] @ shares

    def _answered(self, answers: Floats) -> Floats:
        return self.no * answers[self.actor, :1] + self.yes * answers[self.actor, 1:]

    def _given(self) -> Floats:
        given = self._answered(self.weights.answers)
        if specialties := self.weights.specialties:
            _, row, at = np.intersect1d(self.actor, specialties.actors, return_indices=True)
            table = np.pad(specialties.answers[at], ((0, 0), (0, 1), (0, 0)))[:, self.own]
            given[row] += self.no[row] * table[..., 0] + self.yes[row] * table[..., 1]
        return given


def _shared(total: float, parts: Floats) -> Floats:
    whole = float(parts.sum())
    return parts * (total / whole if abs(whole) > 1e-9 else 0.0)


def _positions(wanted: list[str], names: list[str]) -> Ints:
    """Of each wanted name, or one past the last."""
    known = {name: at for at, name in enumerate(names)}
    return np.array([known.get(name, len(names)) for name in wanted], np.intp)


def _table(package: Package, name: str, *shape: int) -> Floats:
    numbers = package.array(name, np.float64)
    if not np.isfinite(numbers).all():
        raise ValueError(f"`{name}` must hold finite numbers")
    return numbers.reshape(shape)


def _temptation(package: Package, actors: int) -> Temptation:
    truth = _table(package, "temptation.truth", 2)
    if not ((truth > 0) & (truth < 1)).all():
        raise ValueError("`temptation.truth` must hold numbers between 0 and 1")
    answers = _table(package, "temptation.answers", actors, 2)
    return Temptation(_table(package, "temptation.share", 3), answers, truth)


def _specialties(package: Package, actors: int, concepts: int) -> Specialties:
    chosen = package.positions("specialties.actors", actors)
    return Specialties(chosen, _table(package, "specialties.answers", len(chosen), concepts, 2))


def _adjustment(package: Package, actors: int) -> Adjustment:
    line, knots = _table(package, "adjustment.line", 4), _table(package, "adjustment.knots", -1)
    return Adjustment(line, knots, _table(package, "adjustment.slopes", actors, 2, 3))

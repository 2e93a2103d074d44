"""An actor's skill at each concept, shrunk toward its skill at all of them.

Each count of answers, by actor, concept and truth, is compared with the count that the actor's overall rates
predict. Their ratio has a Gamma prior whose spread is estimated from all the ratios, so where skill does not
vary with the concept nothing changes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from linkify.arrays import Floats, Ints
from linkify.tensor import Votes
from linkify.weights import Specialties
from linkify_combiner.engine.evidence import Tally
from linkify_combiner.engine.grouping import group, sums_by
from linkify_combiner.engine.methods.em import NO_SHIFT, Channels, Shift
from linkify_combiner.engine.silence import logistic

MOST_ENTRIES = 250_000
"""Of the table of actors × concepts. The busiest actors come first."""
_MOST_SILENCES = 40_000_000
LEAST_PRIOR = 5.0
"""However much skills vary, a concept starts from this many answers of each sort at the actor's own rates."""
_SIGNIFICANT = 3.0


@dataclass(frozen=True)
class ConceptSkill:
    specialties: Specialties | None
    shift: Shift
    likelihood: float
    """What it adds to the log likelihood of all links being false."""


NO_SKILL = ConceptSkill(None, NO_SHIFT, 0.0)


class ByConcept:
    """`Evidence.tally` and `.answers` for the busiest actors, with a weight for each actor and concept."""

    def __init__(self, model: Channels) -> None:
        self.model, evidence, concepts = model, model.evidence, model.concepts
        blocks = evidence.blocks
        self.place, examples, _ = group(evidence.block * concepts + evidence.concept)
        block, concept = evidence.block[examples], evidence.concept[examples]
        busy = model.yes * ~model.selective * (concepts > 1)
        order = _busiest(busy, concepts)
        silences = (blocks.looked.T @ np.bincount(block, minlength=blocks.looked.shape[0]))[order]
        self.actors = np.sort(order[np.cumsum(silences) <= _MOST_SILENCES])
        self.shape = (len(self.actors), concepts)

        def spread(table: csr_array, concept: Ints) -> csr_array:
            columns = table.indices * np.int32(concepts)
            columns += concept.astype(np.int32).repeat(np.diff(table.indptr))
            return csr_array((table.data, columns, table.indptr), (len(concept), table.shape[1] * concepts))

        self.looked = blocks.looked[:, self.actors]
        self.silences = spread(self.looked[block], concept)
        self.votes = spread(
            evidence.votes[:, (4 * self.actors[:, None] + np.arange(4)).ravel()], evidence.concept
        )
        bands = csr_array(
            (
                blocks.profile_size.repeat(blocks.shape[1]).astype(float),
                np.tile(np.arange(blocks.shape[1]), blocks.shape[0]),
                np.arange(self.looked.shape[0] + 1),
            )
        )
        self.covered = np.asarray((self.looked.T @ bands).toarray())[:, blocks.band]
        """How many pairs of each concept each actor covers."""

    def fit(self, log_odds: Tally, concept_term: Floats) -> ConceptSkill:
        model = self.model
        if not self.actors.size:
            return NO_SKILL
        true = self._answers(model.open * logistic(log_odds.patterns)[0] + model.confirmed)
        silent = model.silence.sums(log_odds.blocks, concept_term)
        unseen = self.covered * silent.concepts / np.maximum(self.covered.max(axis=0), 1)
        unseen *= ((self.looked.T @ silent.blocks) / np.maximum(unseen.sum(axis=1), 1e-12))[:, None]
        true[..., 0] += unseen
        cast = (self.votes.T @ model.evidence.count).reshape(len(self.actors), 4, -1)
        every = np.stack([cast[:, 0] + self.covered - cast[:, 3], cast[:, 1] + cast[:, 3]], axis=-1)
        if_false = _log_ratios(np.maximum(every - true, 0))
        voice = model.voice[self.actors, None, None]
        answers = (_log_ratios(true) - if_false) * voice
        if not answers.any():
            return NO_SKILL
        return ConceptSkill(
            Specialties(self.actors, answers), self._shift(answers), float((every * if_false * voice).sum())
        )

    def _shift(self, answers: Floats) -> Shift:
        no, yes = answers[..., 0], answers[..., 1]
        patterns = self.votes @ np.stack([no, yes, np.zeros_like(no), yes - no], axis=1).ravel()
        patterns += (self.silences @ no.ravel()).take(self.place)
        # Pairs without a vote have one term for a concept, so there silence counts as on average.
        blocks = self.model.evidence.blocks
        heard = (blocks.profile_size @ self.model.evidence.heard.blocks.reshape(blocks.shape))[blocks.band]
        return Shift(patterns, 0.0, (no * self.covered).sum(axis=0) / np.maximum(heard, 1))

    def _answers(self, mass: Floats) -> Floats:
        """Actors × concepts × (no, yes): the mass of the patterns that have the answer."""
        cast = (self.votes.T @ mass).reshape(len(self.actors), 4, -1)
        covered = (self.silences.T @ sums_by(self.place, mass, self.silences.shape[0])).reshape(self.shape)
        return np.stack([np.maximum(cast[:, 0] + covered - cast[:, 3], 0), cast[:, 1] + cast[:, 3]], axis=-1)


def of_picks(picks: Votes, right: Floats, voice: Floats, concepts: int) -> Specialties | None:
    """For `one-of`: how an actor's chance of being right varies with the concept that it picks."""
    actors = np.sort(_busiest(np.bincount(picks.actor), concepts))
    listed = np.isin(picks.actor, actors)
    place = np.searchsorted(actors, picks.actor[listed]) * concepts + picks.concept[listed]
    counts = [sums_by(place, mass[listed], len(actors) * concepts) for mass in (1 - right, right)]
    ratios = _log_ratios(np.stack(counts, axis=-1).reshape(len(actors), concepts, 2))
    yes = (ratios[..., 1] - ratios[..., 0]) * voice[actors, None]
    return Specialties(actors, np.stack([np.zeros_like(yes), yes], axis=-1)) if yes.any() else None


def _busiest(yeses: Floats | Ints, concepts: int) -> Ints:
    return np.argsort(-yeses, kind="stable")[: min(MOST_ENTRIES // concepts, np.count_nonzero(yeses))]


def _log_ratios(counts: Floats) -> Floats:
    """The log of how much likelier each answer is at each concept than the actor's overall rate has it."""
    rate = counts.sum(axis=1, keepdims=True) + 1e-9
    rate /= rate.sum(axis=2, keepdims=True)
    expected = counts.sum(axis=2, keepdims=True) * rate
    prior = _prior_count(counts, expected)
    if np.isinf(prior):
        return np.zeros_like(counts)
    ratio = (counts + prior) / (expected + prior)
    logs: Floats = np.log(ratio / (ratio * rate).sum(axis=2, keepdims=True))
    return logs


def _prior_count(counts: Floats, expected: Floats) -> float:
    """The shape of the Gamma prior, by the method of moments. Infinite if chance explains the spread.

    What all actors have in common at a concept is left out: it cannot be told from the concept's rate.
    """
    common = expected * (counts.sum(axis=0) + 1e-9) / (expected.sum(axis=0) + 1e-9)
    rate = common[..., 1] / (common.sum(axis=2) + 1e-12)
    total = counts.sum(axis=2)
    variance = total * rate * (1 - rate)
    free = (1 - variance / (variance.sum(axis=0) + 1e-12)) * (
        1 - variance / (variance.sum(axis=1)[:, None] + 1e-12)
    )
    chance = float((free * variance / (variance + 1)).sum())
    excess = float(((counts[..., 1] - total * rate) ** 2 / (variance + 1)).sum())
    excess -= chance + _SIGNIFICANT * np.sqrt(2 * chance + 1)
    size = float((free * variance**2 / (variance + 1)).sum())
    return max(size / excess, LEAST_PRIOR) if excess > 0 else np.inf

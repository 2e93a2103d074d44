"""From a method's estimate to the result, where any number of concepts may apply."""

import numpy as np

from linkify import limits
from linkify.arrays import Floats, Ints, find_rows, row_keys
from linkify.errors import LimitError
from linkify.result import Pairs, Result, Unvoted
from linkify.schemas.consensus import Fit, Skill
from linkify.tensor import Tensor
from linkify_combiner.engine.evidence import Evidence, Tally
from linkify_combiner.engine.grouping import gather_runs, run_numbers
from linkify_combiner.engine.method import Estimate, Method
from linkify_combiner.engine.panel import BENEFIT_OF_DOUBT, skills
from linkify_combiner.engine.silence import Silence

MARGIN = 1e-6
"""A model stays this far from 0 and 1, which are the experts' to give."""
DIGITS = 10
"""Probabilities are rounded, so that the last bits of a sum never decide a tie."""
CHUNK = 2**22
"""The most pairs that are spelt out at a time."""
_UNSUPPORTED = 1 - BENEFIT_OF_DOUBT


def decide(tensor: Tensor, method: Method) -> Result:
    evidence, threshold = Evidence.of(tensor), tensor.settings.threshold
    estimate = method.any_of(evidence)
    cells = evidence.cells
    pattern: Ints | slice = cells.pattern if estimate.per_cell else slice(None)
    ruling = evidence.ruling.patterns[pattern]

    def settled(probability: Floats) -> Floats:
        return np.where(ruling == 0, probability, ruling > 0)

    def by_pattern(probability: Floats) -> Floats:
        return np.bincount(cells.pattern, probability) / evidence.count if estimate.per_cell else probability

    probability = settled(estimate.probability)
    if method.learns:
        least, most = _bounds(evidence, by_pattern(probability))
        probability = settled(np.clip(probability, least[pattern], most[pattern]))
    probability = probability.round(DIGITS)
    unheard = evidence.heard.patterns[pattern] == 0
    probability[unheard] = np.minimum(probability[unheard], threshold)

    by_cell = probability if estimate.per_cell else probability.take(cells.pattern)
    pairs = Pairs(cells.resource, cells.concept, by_cell, by_cell > threshold)
    unvoted = _unvoted(evidence, estimate)
    fit = Fit(method=tensor.settings.method, iterations=estimate.iterations, converged=estimate.converged)
    scores = _skills(evidence, estimate, by_pattern(probability))
    pairs = _with_accepted(pairs, unvoted, threshold)
    return Result(tensor, pairs, scores, fit, unvoted, weights=estimate.weights)


def _bounds(evidence: Evidence, probability: Floats) -> tuple[Floats, Floats]:
    """Where votes are all on one side, a model has little but its base rate to go on: follow the votes."""
    yeses, voices = evidence.yeses, evidence.voices.patterns
    tested = evidence.count * ((voices > 1) | (evidence.ruling.patterns != 0))
    nothing = np.zeros_like(evidence.voices.blocks)
    right, cast = (evidence.answers(Tally(mass, nothing))[0] for mass in (tested * probability, tested))
    record = evidence.best_supporter(evidence.panel.records(right, cast))
    least = np.where((yeses == voices) & (record > 0.5), record, MARGIN)
    most = np.select([yeses == 0, (voices == 1) & (record <= 0.5)], [_UNSUPPORTED, record], 1 - MARGIN)
    return least, np.maximum(most, MARGIN)


def _unvoted(evidence: Evidence, estimate: Estimate) -> Unvoted:
    blocks = evidence.blocks
    unheard = min(_UNSUPPORTED, evidence.tensor.settings.threshold)
    ceiling = np.select([evidence.ruling.blocks < 0, evidence.heard.blocks == 0], [0, unheard], _UNSUPPORTED)
    scale, weight = np.exp(estimate.block_term).reshape(blocks.shape), np.exp(estimate.concept_term)
    return Unvoted(blocks.profile, blocks.band, scale, weight, ceiling.reshape(blocks.shape))


def _with_accepted(pairs: Pairs, unvoted: Unvoted, threshold: float) -> Pairs:
    """Add the pairs without a vote that pass the threshold, as some do when it is low."""
    profiles = np.flatnonzero((unvoted.ceiling > threshold).any(axis=1))
    if not profiles.size:
        return pairs
    members: Ints = np.argsort(unvoted.profile, kind="stable").astype(np.int32)
    sizes = np.bincount(unvoted.profile)
    starts, found = np.concatenate([[0], np.cumsum(sizes)]), pairs[:0]
    for chunk in np.array_split(profiles, 1 + len(profiles) * len(unvoted.band) // CHUNK):
        table = unvoted.of_profiles(chunk)
        row, concept = np.nonzero(table > threshold)
        if len(found) + sizes[chunk[row]].sum() > limits.FILE_ROWS:
            raise LimitError(
                f"a threshold of {threshold:g} accepts over {limits.FILE_ROWS:,} links that have no vote;"
                " raise it"
            )
        at, runs = gather_runs(starts, chunk[row])
        run = run_numbers(runs)
        found += Pairs(
            members[at], concept[run].astype(np.int32), table[row, concept][run], np.ones(len(at), np.bool_)
        )
    pairs += found[find_rows((found.resource, found.concept), (pairs.resource, pairs.concept)) < 0]
    return pairs[np.argsort(row_keys(pairs.resource, pairs.concept))]


def _skills(evidence: Evidence, estimate: Estimate, probability: Floats) -> list[Skill]:
    heard = evidence.heard_pairs
    silent = Silence(evidence).sums(estimate.block_term, estimate.concept_term).blocks
    found, missed = evidence.answers(Tally(heard.patterns * probability, silent))
    yes, no = evidence.answers(heard)
    # An actor that only ever gives one answer does not show what else it looked at. Its one rate is
    # the share of its votes that are wrong.
    one_sided = ~evidence.has_coverage & ((yes == 0) | (no == 0))
    true = np.where(one_sided, no, found + missed)
    false = np.where(one_sided, yes, yes + no - found - missed)
    return skills(evidence.tensor, missed, true, yes - found, false)

"""From a method's estimate to the result, where any number of concepts may apply."""

import numpy as np

from linkify import limits
from linkify.columnar.arrays import Floats, Ints, find_rows, row_keys
from linkify.consensus.result import Pairs, Result, Unvoted
from linkify.consensus.tensor import Tensor
from linkify.errors import LimitError
from linkify.schemas.consensus import Fit, Skill
from linkify_combiner.engine.evidence import Evidence, Tally
from linkify_combiner.engine.grouping import gather_runs, run_numbers
from linkify_combiner.engine.method import Estimate, Method
from linkify_combiner.engine.panel import BENEFIT_OF_DOUBT, reviewed, skills
from linkify_combiner.engine.records import SINGLE_YES_CEILING, Records, discredited, least
from linkify_combiner.engine.unvoted import UnvotedPairs

MARGIN = 1e-6
"""A model's probabilities stay this far from 0 and 1. Only an expert's ruling gives exactly 0 or 1."""
DIGITS = 10
"""Probabilities are rounded, so that the last bits of a sum never decide a tie."""
CHUNK = 2**22
"""The most unvoted pairs whose probabilities are held in memory at a time."""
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
    yeses, answer_counts = _count_judges(evidence, estimate)
    records = method.records or _records(evidence, answer_counts, by_pattern(probability))
    if method.learns:
        probability = settled(
            _bounded(evidence, records, estimate, yeses, answer_counts, probability, pattern)
        )
    probability = probability.round(DIGITS)
    unheard = evidence.heard.patterns[pattern] == 0
    probability[unheard] = np.minimum(probability[unheard], threshold)

    by_cell = probability if estimate.per_cell else probability.take(cells.pattern)
    if method.learns and (in_review := reviewed(tensor, evidence.panel.experts)).any():
        # A single yes on a resource that an expert has reviewed waits for a second one.
        single = (yeses == 1) & (evidence.ruling.patterns == 0)
        waits = in_review[cells.resource] & single[cells.pattern]
        by_cell = np.where(waits, np.minimum(by_cell, min(threshold, 0.5)), by_cell)
    pairs = Pairs(cells.resource, cells.concept, by_cell, by_cell > threshold)
    unvoted = _unvoted(evidence, estimate)
    fit = Fit(
        method=tensor.settings.method,
        iterations=estimate.iterations,
        converged=estimate.converged,
        uncertainty=estimate.uncertainty,
    )
    scores = records.added_to(_skills(evidence, estimate, by_pattern(probability)))
    pairs = _with_accepted(pairs, unvoted, threshold)
    return Result(tensor, pairs, scores, fit, unvoted, weights=estimate.weights)


def _count_judges(evidence: Evidence, estimate: Estimate) -> tuple[Floats, Floats]:
    """How many actors say yes to each pattern, and how many judged it. Copies count as one."""
    yeses, noes, counts = evidence.yeses, evidence.answer_counts.patterns - evidence.yeses, estimate.counts
    if counts is not None and (counts != evidence.panel.weighed).any():
        yeses = np.maximum(evidence.tally(counts, 0 * counts).patterns.round(), yeses > 0)
    if (is_discredited := discredited(evidence.tensor) & evidence.panel.weighed).any():
        noes -= evidence.tally(np.zeros_like(is_discredited), is_discredited).patterns
    return yeses, yeses + noes


def _records(evidence: Evidence, answer_counts: Floats, probability: Floats) -> Records:
    tested = evidence.count * ((answer_counts > 1) | (evidence.ruling.patterns != 0))
    nothing, weighed = np.zeros_like(evidence.answer_counts.blocks), evidence.panel.weighed
    counts = (evidence.answers(Tally(mass, nothing))[0] * weighed for mass in (tested, tested * probability))
    return Records(evidence.tensor, *counts)


def _bounded(
    evidence: Evidence,
    records: Records,
    estimate: Estimate,
    yeses: Floats,
    answer_counts: Floats,
    probability: Floats,
    pattern: Ints | slice,
) -> Floats:
    """Bound the probabilities of links with few or unopposed votes, by the rules of records.py.

    Indexing an array of patterns with `pattern` aligns it with `probability`.
    """
    weighed = evidence.panel.weighed
    is_discredited = discredited(evidence.tensor) & weighed
    by_discredited = (
        is_discredited.any() and evidence.tally(is_discredited, np.zeros_like(is_discredited)).patterns > 0
    )
    lone = np.flatnonzero(
        ((yeses == 1) & ((answer_counts == 1) | by_discredited) & (evidence.ruling.patterns == 0))[pattern]
    )
    if lone.size:
        actor = evidence.best_supporter(np.arange(len(weighed)) * 1.0 * weighed)[pattern][lone].astype(
            np.intp
        )
        probability = probability.copy()
        probability[lone] = records.lone(
            actor, probability[lone], 1.0 if estimate.per_cell else evidence.count[lone]
        )
    floor = least(evidence.best_supporter(records.rates * weighed), estimate.dependence) * (
        (yeses == answer_counts) & np.logical_not(estimate.measured)
    )
    ceiling = np.select([yeses == 0, yeses == 1], [_UNSUPPORTED, SINGLE_YES_CEILING], 1 - MARGIN)
    return np.clip(probability, np.maximum(floor, MARGIN)[pattern], ceiling[pattern])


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
    unvoted_true = UnvotedPairs(evidence).sums(estimate.block_term, estimate.concept_term).blocks
    found, missed = evidence.answers(Tally(heard.patterns * probability, unvoted_true))
    yes, no = evidence.answers(heard)
    # An actor that only ever gives one answer does not show what else it looked at. Its one rate is
    # the share of its votes that are wrong.
    one_sided = ~evidence.has_coverage & ((yes == 0) | (no == 0))
    true = np.where(one_sided, no, found + missed)
    false = np.where(one_sided, yes, yes + no - found - missed)
    return skills(evidence.tensor, missed, true, yes - found, false)

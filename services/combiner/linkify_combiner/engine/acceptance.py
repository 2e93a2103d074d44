"""Extra conditions for accepting a link that passes the threshold: a quorum, unanimity, or a target precision."""

from dataclasses import replace

import numpy as np

from linkify.columnar.arrays import Bools, Floats, Ints, find_rows
from linkify.consensus.result import Pairs, Result
from linkify_combiner.engine.evidence import Evidence


def count_answers(evidence: Evidence, pairs: Pairs, actors: Bools) -> tuple[Ints, Ints]:
    """How many of these actors say yes to each pair, and how many no, by a vote or by coverage without one."""
    cells, nobody = evidence.cells, np.zeros_like(actors)
    if len(pairs) == len(cells.pattern):
        cell: Ints = np.arange(len(pairs))
    else:
        cell = find_rows((pairs.resource, pairs.concept), (cells.resource, cells.concept))
    block = evidence.blocks.containing(pairs.resource[cell < 0], pairs.concept[cell < 0])
    counts = np.zeros((2, len(pairs)), np.int32)
    for count, tally in zip(
        counts, (evidence.tally(actors, nobody), evidence.tally(nobody, actors)), strict=True
    ):
        count[cell >= 0] = tally.patterns[cells.pattern[cell[cell >= 0]]].round()
        count[cell < 0] = tally.blocks[block].round()
    return counts[0], counts[1]


def hold_back(result: Result) -> Result:
    tensor, pairs, settings = result.tensor, result.pairs, result.tensor.settings
    accepted = pairs.accepted
    unanimous = settings.method == "unanimous"
    if accepted.any() and (unanimous or settings.quorum > 1 or settings.precision):
        evidence = Evidence.of(tensor)
        confirmed = np.subtract(*count_answers(evidence, pairs, evidence.panel.experts)) > 0
        yeses, noes = count_answers(evidence, pairs, evidence.panel.weighed)
        doubtful = accepted & ~confirmed
        if settings.quorum > 1:
            doubtful &= yeses >= settings.quorum
        if unanimous:
            doubtful &= pairs.probability == 1 if tensor.one_of else noes == 0
        if settings.precision:
            doubtful &= pairs.probability >= _cut(pairs.probability[doubtful], settings.precision)
        accepted = doubtful | (accepted & confirmed)
    if not (held := np.flatnonzero(pairs.accepted & ~accepted)).size:
        return result
    # A pair without a vote was listed only because it was accepted, so it leaves the list when it is held back.
    listed, pairs, votes = np.ones(len(pairs), np.bool_), replace(pairs, accepted=accepted), tensor.votes
    listed[held] = (
        find_rows((pairs.resource[held], pairs.concept[held]), (votes.resource, votes.concept)) >= 0
    )
    return replace(result, pairs=pairs[listed], unlisted=pairs[~listed] + (result.unlisted or pairs[:0]))


def _cut(probabilities: Floats, precision: float) -> float:
    """The lowest cutoff at which the mean of the probabilities at or above it still reaches `precision`.

    Callers leave out confirmed links, which would make room for doubtful ones. Equal probabilities are kept or
    dropped together.
    """
    values, counts = np.unique(-probabilities, return_counts=True)
    means = np.cumsum(-values * counts) / np.cumsum(counts)
    return float((-values[means >= precision - 1e-12]).min(initial=np.inf))

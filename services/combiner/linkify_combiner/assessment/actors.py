"""Each actor's precision and recall: estimated against the consensus, and measured against reviews."""

import numpy as np
from scipy.sparse import csr_array

from linkify.assessment import Tallies, accuracy, measured_share
from linkify.columnar.arrays import Bools, Floats, Ints, distinct_rows, find_rows
from linkify.consensus.tensor import Coverage
from linkify.schemas.assessment import Accuracy, ActorReport
from linkify_combiner.assessment.audit import Sample
from linkify_combiner.assessment.status import Status
from linkify_combiner.engine.grouping import cell_starts, run_numbers, sums_by

MOST_TALLIES = 200_000
"""The most (actor, concept) tallies that a report keeps. Those with the most evidence stay."""


def report(status: Status, sample: Sample, uncertainty: float) -> tuple[list[ActorReport], Tallies]:
    tensor, pairs, actors = status.tensor, status.pairs, len(status.tensor.actors)
    counter = _Counter(status)
    yeses, found, true = counter.by_concept(pairs.probability, np.ones(len(pairs), np.bool_))
    unlisted = sums_by(
        counter.looked.actor, status.unlisted[counter.looked.resource] * counter.breadth, actors
    )
    listed = true.sum(axis=1)
    # Recall is unknown for an actor that has no coverage and only says yes.
    shows_misses = (
        np.bincount(
            np.concatenate([counter.looked.actor, tensor.votes.actor[~tensor.votes.yes]]), minlength=actors
        )
        > 0
    )
    true = csr_array(true.multiply((shows_misses * (1 + unlisted / np.maximum(listed, 1e-9)))[:, np.newaxis]))
    sums = [table.sum(axis=1) for table in (found, yeses, true)]
    estimated = np.column_stack([*sums, np.full(actors, uncertainty)]).tolist()

    def tally(resources: Bools) -> Floats:
        """Actors × (precision, recall) × the three counts that `measured_share` takes, on these resources."""
        if not resources.any():
            return np.zeros((actors, 2, 3))
        known = resources[pairs.resource] & ((status.ruling != 0) | tensor.one_of)
        said, hit, seen = (
            table.sum(axis=1) for table in counter.by_concept(pairs.accepted * known * 1.0, known)
        )
        judged = counter.resources_judged(resources)
        return np.array([[hit, said, judged], [hit, seen * shows_misses, judged]]).transpose(2, 0, 1)

    reviewed, audited = tally(status.reviewed), tally(sample.member)

    def measured(actor: int) -> Accuracy | None:
        if status.experts[actor] or not reviewed[actor, 0, 2]:
            return None
        precision, recall = map(measured_share, reviewed[actor], audited[actor])
        return Accuracy(precision=precision, recall=recall)

    cast = np.bincount(tensor.votes.actor, minlength=actors).tolist()
    reports = [
        ActorReport(
            **voter.model_dump(),
            votes=cast[at],
            estimated=accuracy(*estimated[at]),
            measured=measured(at),
            reviewed=int(reviewed[at, 0, 2]),
        )
        for at, voter in enumerate(tensor.actors)
    ]
    return reports, _tallies(yeses, found, true, keep=tensor.tags)


class _Counter:
    def __init__(self, status: Status) -> None:
        self.tensor, self.pairs = tensor, pairs = status.tensor, status.pairs
        votes, self.looked, self.spans = tensor.votes, tensor.coverage, tensor.spans
        starts = cell_starts(votes)
        cells = votes[starts[:-1]]
        self.pair = find_rows((cells.resource, cells.concept), (pairs.resource, pairs.concept))[
            run_numbers(starts)
        ]
        if tensor.one_of:  # Picking one concept counts as judging all of them.
            picks = votes[votes.yes]
            looked = Coverage(picks.actor, picks.resource, np.full(len(picks), len(self.spans))) + self.looked
            self.looked = looked[distinct_rows(looked.resource, looked.actor)]
            self.spans = [*self.spans, np.arange(len(tensor.concepts))]
        sizes = np.array([len(span) for span in self.spans], np.intp)
        self.breadth = sizes[self.looked.span] / max(len(tensor.concepts), 1)
        self.member = np.zeros((len(self.spans) + 1, len(tensor.concepts)), np.bool_)
        for at, span in enumerate(self.spans):
            self.member[at, span] = True
        own = find_rows((votes.resource, votes.actor), (self.looked.resource, self.looked.actor))
        self.outside = ~self.member[np.append(self.looked.span, len(self.spans))[own], votes.concept]

    def resources_judged(self, among: Bools) -> Ints:
        """How many of these resources each actor has looked at or voted on."""
        looked, votes = (rows[among[rows.resource]] for rows in (self.looked, self.tensor.votes))
        actor, resource = np.append(looked.actor, votes.actor), np.append(looked.resource, votes.resource)
        return np.bincount(actor[distinct_rows(actor, resource)], minlength=len(self.tensor.actors))

    def by_concept(self, truth: Floats, counted: Bools) -> tuple[csr_array, csr_array, csr_array]:
        """Three actors × concepts tables: yes votes, expected true positives, and expected true tags looked at."""
        votes, pairs, looked = self.tensor.votes, self.pairs, self.looked
        actors, resources, concepts = self.tensor.shape

        def table(rows: Bools, values: Floats) -> csr_array:
            return csr_array(
                (values[rows], (votes.actor[rows], votes.concept[rows])), shape=(actors, concepts)
            )

        hit, counts = truth[self.pair], counted[self.pair]
        # One product for all spans: a row for each actor's span, masked to it, then summed by actor.
        first = distinct_rows(looked.actor, looked.span)
        row = find_rows((looked.actor, looked.span), (looked.actor[first], looked.span[first]))
        looks = csr_array((np.ones(len(row)), (row, looked.resource)), shape=(len(first), resources))
        truths = csr_array(
            (truth[counted], (pairs.resource[counted], pairs.concept[counted])), shape=(resources, concepts)
        )
        seen = (looks @ truths).tocoo()
        inside = seen.data * self.member[looked.span[first][seen.row], seen.col]
        covered = csr_array((inside, (looked.actor[first][seen.row], seen.col)), shape=(actors, concepts))
        yes = votes.yes & counts
        return table(yes, np.ones(len(votes))), table(yes, hit), covered + table(self.outside & counts, hit)


def _tallies(yeses: csr_array, found: csr_array, true: csr_array, keep: bool) -> Tallies:
    evidence = (yeses + true).tocoo()
    chosen: Ints = np.flatnonzero((evidence.data >= 0.5) & keep)
    chosen = chosen[np.argsort(-evidence.data[chosen], kind="stable")[:MOST_TALLIES]]
    chosen = chosen[distinct_rows(evidence.row[chosen], evidence.col[chosen])]
    actor, concept = evidence.row[chosen], evidence.col[chosen]
    columns = (
        np.asarray(table[actor, concept] if len(chosen) else [], np.float32) for table in (yeses, found, true)
    )
    return Tallies(actor, concept, *columns)

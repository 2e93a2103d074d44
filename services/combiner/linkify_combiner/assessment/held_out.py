"""Cross-validation: the method's predictions for the pairs that experts have settled, with their votes hidden."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from linkify.columnar.arrays import Bools, Floats, Ints, find_rows
from linkify_combiner import engine
from linkify_combiner.assessment.status import Status

_FOLDS, _FOLDS_IF_LARGE, _LARGE = 5, 2, 100_000
"""The number of folds, and the smaller number for a scope with `_LARGE` votes or more. With more folds, each run is
more like the real one.
"""


@dataclass(frozen=True)
class HeldOut:
    """The settled pairs that are true or have a vote. Each is judged by a run that has seen nothing of what
    experts said about its resource."""

    resource: Ints
    probability: Floats
    accepted: Bools
    true: Bools
    listed: Bools
    """False for a true pair that the run did not list. Its probability is given as 0."""

    @classmethod
    def of(cls, status: Status) -> Self:
        tensor, pairs = status.tensor, status.pairs
        settled = pairs[status.settled]
        touched = status.reviewed | (status.total(status.settled) > 0)
        order = status.audit_order[touched[status.audit_order]]
        folds = _FOLDS if len(tensor.votes) < _LARGE else _FOLDS_IF_LARGE
        blind = pairs[:0]
        for fold in range(folds):
            hidden = np.zeros(len(touched), np.bool_)
            hidden[order[fold::folds]] = True
            votes, coverage = (
                rows[~(hidden[rows.resource] & status.experts[rows.actor])]
                for rows in (tensor.votes, tensor.coverage)
            )
            found = engine.run(replace(tensor, votes=votes, coverage=coverage)).pairs  # type: ignore[arg-type]
            blind += found[hidden[found.resource]]
        row = find_rows((blind.resource, blind.concept), (settled.resource, settled.concept))
        known = status.reviewed[blind.resource] | (row >= 0)
        blind, true = blind[known], np.append(settled.accepted, False)[row[known]]
        unlisted = settled.accepted.copy()
        unlisted[row[row >= 0]] = False
        more = (0, int(unlisted.sum()))
        return cls(
            np.concatenate([blind.resource, settled.resource[unlisted]]),
            np.pad(blind.probability, more),
            np.pad(blind.accepted, more),
            np.pad(true, more, constant_values=True),
            np.pad(np.ones(len(blind), np.bool_), more),
        )

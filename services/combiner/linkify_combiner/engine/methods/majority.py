"""Majority vote: the probability of a link is the share of yes among the actors that judged it."""

import numpy as np

from linkify.columnar.arrays import Floats
from linkify_combiner.engine.choices import Choices
from linkify_combiner.engine.evidence import Evidence
from linkify_combiner.engine.method import Estimate, Ranking

_TRACE = 1e-15
"""The weight of a concept that nobody picked. It decides only among such concepts."""


def estimate(evidence: Evidence) -> Estimate:
    share = evidence.yeses / np.maximum(evidence.answer_counts.patterns, 1)
    never = np.full(len(evidence.answer_counts.blocks), -np.inf)
    return Estimate(share, never, np.zeros(len(evidence.tensor.concepts)))


def rank(choices: Choices, weight: Floats | None = None) -> Ranking:
    """A concept weighs its picks, reduced by the share of noes among the votes on it."""
    weights = choices.panel.weighed if weight is None else weight
    yeses, noes = (choices.count(weights, answer) for answer in (True, False))
    weight = yeses**2 / np.maximum(yeses + noes, _TRACE) + _TRACE / (1 + noes) ** 2
    return Ranking(np.log(weight), np.full(len(choices.tensor.concepts), np.log(_TRACE)))

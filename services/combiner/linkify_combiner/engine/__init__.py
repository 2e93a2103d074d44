"""The consensus engine: a pure function from a `Tensor` to a `Result`. docs/reference/consensus.md has the model.

tensor --> Evidence (any number of concepts apply) --> method --> decision.py        --> result
       '-> Choices (exactly one applies)           --> method --> decision_one_of.py -'

A method only weighs votes. Experts, muting, thresholds and small cases are handled by the decision modules and
acceptance.py, and what parts inherit from their wholes by inheritance.py.
"""

from dataclasses import replace

import numpy as np

from linkify.consensus.result import Pairs, Result
from linkify.consensus.tensor import Tensor
from linkify.errors import InputError
from linkify.schemas.consensus import Fit, Skill
from linkify_combiner.engine import decision, decision_one_of, inheritance
from linkify_combiner.engine.acceptance import hold_back
from linkify_combiner.engine.contradictions import hold_contradictions
from linkify_combiner.engine.grouping import cell_starts, run_numbers
from linkify_combiner.engine.method import Method
from linkify_combiner.engine.methods import METHODS

__all__ = ["METHODS", "Method", "find_method", "run"]


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"unknown method {name!r}; the methods are {', '.join(sorted(METHODS))}")
    return METHODS[name]


def run(tensor: Tensor, method: Method | None = None) -> Result:
    """Combine a tensor in the layout of `Tensor.canonical`, by default with the method that its settings name."""
    method = method or find_method(tensor.settings.method)
    if not all(tensor.shape):
        nowhere = np.empty(0, np.int32)
        pairs = Pairs(nowhere, nowhere, np.empty(0), np.empty(0, np.bool_))
        skills = [Skill(actor=voter.name, votes=0) for voter in tensor.actors]
        return Result(tensor, pairs, skills, Fit(method=tensor.settings.method))
    if not tensor.tags:
        return hold_contradictions(hold_back(_run_links(tensor, method)))
    decide = decision_one_of.decide if tensor.one_of else decision.decide
    if not tensor.heirs:
        return hold_back(decide(tensor, method))
    return inheritance.inherit(tensor, hold_back(decide(inheritance.with_examples(tensor), method)))


def _run_links(tensor: Tensor, method: Method) -> Result:
    """Combine a scope of links that are not tags.

    A link's target has no base rate of its own, so each link is recast as a resource with a single concept.
    """
    votes = tensor.votes
    starts = cell_starts(votes)
    rows = replace(votes, resource=run_numbers(starts), concept=np.zeros(len(votes), np.int32))
    names = [""] * max(len(starts) - 1, 1)
    single = replace(tensor, resources=names, concepts=[""], votes=rows, spans=[])
    result = decision.decide(single, method)
    first = starts[result.pairs.resource]
    pairs = replace(result.pairs, resource=votes.resource[first], concept=votes.concept[first])
    return Result(tensor, pairs, result.skills, result.fit, weights=result.weights)

"""A provisional result for a few links, from the last fit's parameters. The next full run replaces it.

The weights stand in for a method, so experts, thresholds and small cases are handled as in a full run. Where a link
depends on the rest of the scope in a way that the weights do not hold, only the experts' rulings are applied.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from linkify.columnar.arrays import Bools, Floats, Ints, find_rows
from linkify.consensus.changes import EVERY_TARGET, Changes, Touched
from linkify.consensus.contributions import log_weights, positions
from linkify.consensus.publication import Delta
from linkify.consensus.result import Result
from linkify.consensus.tensor import Heirs, InheritedTags, Tensor
from linkify.schemas.consensus import Skill
from linkify.weights import Weights
from linkify_combiner.engine import METHODS, run
from linkify_combiner.engine.acceptance import count_answers
from linkify_combiner.engine.choices import Choices
from linkify_combiner.engine.contradictions import ACYCLIC
from linkify_combiner.engine.evidence import Evidence
from linkify_combiner.engine.grouping import cell_starts
from linkify_combiner.engine.inheritance import overruled
from linkify_combiner.engine.method import Estimate, Method, Ranking
from linkify_combiner.engine.methods.auto import included
from linkify_combiner.engine.panel import BENEFIT_OF_DOUBT
from linkify_combiner.engine.records import Records

_COUNTING = ("majority", "unanimous")
"""The methods that read nothing but a resource's own votes."""
_NEVER = -30.0
"""The log odds given to the pairs without a vote, which are left to the full run."""
MOST_WORK, _OVERHEAD = 3_000_000, 1_000
"""Weighing one pair costs a unit for each concept of the tensor, and the overhead. The most takes about a second."""


def rescore(changes: Changes) -> Delta:
    """What changes in the published consensus, on the touched pairs alone."""
    tensor, touched, weights = changes.tensor, changes.touched, changes.weights
    if tensor.one_of:  # A resource's concepts share one probability.
        touched = Touched(touched.resource, np.full(len(touched), EVERY_TARGET))
        tensor = _with_concepts(tensor, weights.concepts if weights else [])
    votes = tensor.votes
    votes = votes[touched.holds(tensor.resource_ids[votes.resource], tensor.concept_ids[votes.concept])]
    part = replace(tensor, votes=votes, heirs=Heirs.none(), inherited=InheritedTags.none())
    weighings = len(tensor.resources) if tensor.one_of else len(cell_starts(votes))
    if weighings * (_OVERHEAD + len(tensor.concepts)) > MOST_WORK:
        weights = None  # Leaves the experts' rulings, and does not hold up the full run.
    result = run(part, _fitted(weights, changes.skills, tensor, part) if weights else METHODS["majority"])

    delta = Delta.between(changes.published, result)
    ends = delta.pairs.resource, delta.pairs.concept
    heirs = tensor.heirs.resource[~overruled(tensor)[tensor.heirs.resource]]
    free = ~np.isin(ends[0], tensor.resource_ids[heirs]) & _stands_alone(tensor, weights)
    chosen = touched.holds(*ends) & (free | _ruled(result, *ends))
    return Delta(delta.version, delta.base, delta.pairs[chosen], [], delta.fit)


def _stands_alone(tensor: Tensor, weights: Weights | None) -> bool:
    """Whether a link follows from its resource's votes and the weights. A target precision ranks all links, a cycle
    may pass through any, and a low threshold accepts links without a vote."""
    settings = tensor.settings
    return (
        (weights is not None or settings.method in _COUNTING)
        and not settings.precision
        and tensor.scope not in ACYCLIC
        and settings.threshold >= 1 - BENEFIT_OF_DOUBT
    )


def _ruled(result: Result, resource_id: Ints, concept_id: Ints) -> Bools:
    """Marks the pairs of nodes that experts have settled."""
    tensor, pairs = result.tensor, result.pairs
    if not len(pairs):
        return np.zeros(len(resource_id), np.bool_)
    if tensor.one_of:
        pairs = pairs[overruled(tensor)[pairs.resource]]
    else:
        evidence = Evidence.of(tensor)
        pairs = pairs[np.not_equal(*count_answers(evidence, pairs, evidence.panel.experts))]
    ends = tensor.resource_ids[pairs.resource], tensor.concept_ids[pairs.concept]
    return find_rows((resource_id, concept_id), ends) >= 0


def _with_concepts(tensor: Tensor, concepts: list[str]) -> Tensor:
    """The tensor with those concepts too. Nobody voted for the added ones, so they need no node id."""
    added = sorted(set(concepts) - set(tensor.concepts))
    ids = np.pad(tensor.concept_ids, (0, len(added)))
    return replace(tensor, concepts=tensor.concepts + added, concept_ids=ids).canonical()


def _fitted(weights: Weights, skills: list[Skill], whole: Tensor, part: Tensor) -> Method:
    """A method that applies the weights to the pairs of `part`. `whole` has their resources' other votes too."""
    names = [voter.name for voter in whole.actors]
    dependence: Floats = np.zeros(len(names))
    if weights.shared:
        dependence = np.append(weights.shared.dependence, 0)[positions(names, weights.actors)]

    def any_of(evidence: Evidence) -> Estimate:
        first = part.votes[cell_starts(part.votes)[:-1]]
        # As in a full run, the model of shared errors applies only to the pairs that somebody has singled out.
        plain = replace(weights, shared=None, scores=None, correction=None)
        log_odds = np.zeros(len(first))
        for cell in np.flatnonzero(evidence.ruling.patterns[evidence.cells.pattern] == 0):
            model = weights if evidence.voted[evidence.cells.pattern[cell]] else plain
            before, moved = model.pushes(whole, first.resource[cell], first.concept[cell])
            log_odds[cell] = before + moved.sum()
        ours = included.actors(whole) & evidence.panel.weighed & (weights.scores is not None)
        return Estimate(
            expit(log_odds),
            np.full(len(evidence.heard.blocks), _NEVER),
            np.zeros(len(evidence.tensor.concepts)),
            per_cell=True,
            dependence=evidence.highest(dependence).patterns,
            measured=evidence.tally(ours, np.zeros_like(ours)).patterns > 1,
        )

    def one_of(choices: Choices) -> Ranking:
        cells = np.zeros(len(choices.resource))
        base: Floats = np.zeros(len(whole.concepts))
        for resource in np.unique(choices.resource):
            base, given = log_weights(weights, whole, resource)
            own = choices.resource == resource
            cells[own] = (base + given)[choices.concept[own]]
        return Ranking(cells, base, dependence=float(dependence.mean()))

    counts = np.array([*((skill.tested, skill.upheld) for skill in skills), (0, 0)], float)
    tested, upheld = counts[positions(names, [skill.actor for skill in skills])].T
    return Method(any_of, one_of, learns=True, records=Records(whole, tested, upheld))

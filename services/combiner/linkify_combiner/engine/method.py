"""What a method is: two functions that weigh votes, one for each kind of vocabulary."""

from collections.abc import Callable
from dataclasses import dataclass

from linkify.columnar.arrays import Floats
from linkify.weights import Weights
from linkify_combiner.engine.choices import Choices
from linkify_combiner.engine.evidence import Evidence


@dataclass(frozen=True)
class Estimate:
    """A method's opinion where any number of concepts may apply."""

    probability: Floats
    """Of each pattern, or with `per_cell` of each of `evidence.cells`."""
    block_term: Floats
    concept_term: Floats
    """The log odds of a pair without a vote are the term of its block plus that of its concept."""
    iterations: int = 0
    converged: bool = True
    per_cell: bool = False
    weights: Weights | None = None
    counts: Floats | None = None
    """How many actors each actor counts as, if some are copies."""
    dependence: Floats | float = 0.0
    """Of each pattern: how far the errors of the actors that judged it are dependent, from 0 to 1."""
    uncertainty: float = 0.0
    """As in `Fit`."""


@dataclass(frozen=True)
class Ranking:
    """A method's opinion where exactly one concept applies: log weights, compared within a resource."""

    cells: Floats
    concepts: Floats
    """For the pairs that are no cell."""
    iterations: int = 0
    converged: bool = True
    weights: Weights | None = None
    counts: Floats | None = None
    dependence: float = 0.0
    uncertainty: float = 0.0


@dataclass(frozen=True)
class Method:
    """Both functions give weight to `panel.weighed` alone. The experts' rulings are imposed afterwards,
    and are there to be learnt from."""

    any_of: Callable[[Evidence], Estimate]
    one_of: Callable[[Choices], Ranking]
    learns: bool
    """Whether it fits a model. A model is held to the rules for small cases and is never quite certain;
    a counting rule gives its plain count."""

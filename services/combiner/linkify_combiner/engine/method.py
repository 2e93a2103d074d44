"""What a method is: two functions that weigh votes, one for each kind of vocabulary."""

from collections.abc import Callable
from dataclasses import dataclass

from linkify.columnar.arrays import Bools, Floats
from linkify.weights import Weights
from linkify_combiner.engine.choices import Choices
from linkify_combiner.engine.evidence import Evidence
from linkify_combiner.engine.records import Records


@dataclass(frozen=True)
class Estimate:
    """A method's output where any number of concepts may apply."""

    probability: Floats
    """The probability of each pattern or, if `per_cell` is set, of each of `evidence.cells`."""
    block_term: Floats
    concept_term: Floats
    """The log odds of a pair without a vote are the term of its block plus that of its concept."""
    iterations: int = 0
    converged: bool = True
    per_cell: bool = False
    weights: Weights | None = None
    counts: Floats | None = None
    """Each actor's effective count: below 1 for actors that copy each other. None if not estimated."""
    dependence: Floats | float = 0.0
    """For each pattern, how far the errors of the actors that judged it are dependent, from 0 to 1."""
    measured: Bools | bool = False
    """The patterns whose supporters the method has a measured record of, and which get no benefit of the doubt."""
    uncertainty: float = 0.0
    """The standard deviation of an error that all log odds share; becomes `Fit.uncertainty`."""


@dataclass(frozen=True)
class Ranking:
    """A method's output where exactly one concept applies: log weights, compared within a resource."""

    cells: Floats
    concepts: Floats
    """Each concept's log weight, used for the pairs that are not stored as cells."""
    iterations: int = 0
    converged: bool = True
    weights: Weights | None = None
    counts: Floats | None = None
    dependence: float = 0.0
    uncertainty: float = 0.0


@dataclass(frozen=True)
class Method:
    """A consensus method: one function for `any-of` vocabularies and one for `one-of`.

    Both weigh only the actors in `panel.weighed`. They may learn from the experts' rulings, which are imposed on
    their output afterwards.
    """

    any_of: Callable[[Evidence], Estimate]
    one_of: Callable[[Choices], Ranking]
    learns: bool
    """Whether the method fits a model. A model's probabilities are bounded by the rules of records.py and are never 0
    or 1; a counting rule's shares are left as they are.
    """
    records: Records | None = None
    """The actors' records in the whole scope, where the tensor holds only a part of it."""

"""Arrays and sparse matrices as tensors. Positions become names that sort as the positions do."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linkify.columnar.arrays import Bools, Ints
from linkify.consensus.tensor import Coverage, Tensor, Votes
from linkify.errors import InputError
from linkify.schemas.consensus import Voter
from linkify.votes.offline import UNNAMED_REVIEWER


def from_array(data: Any, cutoff: float) -> Tensor:
    """Read an actors × resources × concepts array. `cutoff` or more is a yes; NaN or masked is "did not look"."""
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise InputError("expected actors × resources × concepts; the matrices differ in shape") from error
    if array.ndim != 3 or array.dtype.kind not in "biuf":
        raise InputError(
            "expected an actors × resources × concepts array of booleans or numbers;"
            f" got shape {array.shape} of {array.dtype}"
        )
    yes = array if array.dtype == np.bool_ else array >= cutoff
    looked = np.ones(array.shape[:2], np.bool_)
    voted = yes
    if np.ma.is_masked(data) or (array.dtype.kind == "f" and np.isnan(array).any()):
        seen = ~(np.ma.getmaskarray(data) | np.isnan(array))
        voted, looked = yes & seen, np.asarray(seen.all(axis=2))
        if (seen.any(axis=2) != looked).any():
            # Coverage cannot say that an actor skipped single pairs, so every answer becomes a vote.
            voted, looked = seen, np.zeros_like(looked)
    actor, resource, concept = _positions(voted)
    answers = np.ones(len(actor), np.bool_) if voted is yes else yes[actor, resource, concept]
    return _tensor(array.shape[2], looked, actor, resource, concept, answers)


def from_sparse(matrices: Sequence[Any], cutoff: float) -> Tensor:
    """A tensor from one sparse resources × concepts matrix for each actor. Every actor covers every resource."""
    from scipy.sparse import csr_array

    parts = [csr_array(matrix) for matrix in matrices]
    shapes = {part.shape for part in parts}
    if len(shapes) > 1 or parts[0].ndim != 2:
        raise InputError(f"expected resources × concepts matrices of one shape; got {sorted(shapes)}")
    if cutoff <= 0 or any(np.isnan(part.data).any() for part in parts):
        raise InputError("sparse matrices need a cutoff above 0 and no NaN; pass a dense array")
    found = [(part if part.dtype == np.bool_ else part >= cutoff).nonzero() for part in parts]
    actor = np.repeat(np.arange(len(parts), dtype=np.int32), [len(rows) for rows, _ in found])
    resource, concept = (np.concatenate(axis).astype(np.int32) for axis in zip(*found, strict=True))
    resources, concepts = parts[0].shape
    looked = np.ones((len(parts), resources), np.bool_)
    return _tensor(concepts, looked, actor, resource, concept, np.ones(len(actor), np.bool_)).canonical()


def with_reviews(tensor: Tensor, reviewed: Any, cutoff: float) -> Tensor:
    """Add an expert's resources × concepts answers, with NaN where it did not look."""
    if np.shape(reviewed) != tensor.shape[1:] or hasattr(reviewed, "tocoo"):
        raise InputError(f"`reviewed` must be a dense array of shape {tensor.shape[1:]}, like the votes")
    review, actors = from_array(np.asanyarray(reviewed)[None], cutoff), len(tensor.actors)
    return replace(
        tensor,
        actors=[*tensor.actors, Voter(name=UNNAMED_REVIEWER, kind="person", expert=True)],
        votes=tensor.votes + replace(review.votes, actor=review.votes.actor + actors),
        coverage=tensor.coverage + replace(review.coverage, actor=review.coverage.actor + actors),
    ).canonical()


def _positions(voted: Bools) -> tuple[Ints, Ints, Ints]:
    """The actor, resource and concept of each true entry, sorted by (resource, concept, actor)."""
    actors, resources, concepts = voted.shape
    columns = np.empty((3, np.count_nonzero(voted)), np.int32)
    # Transposing a slab at a time keeps it in the processor's cache.
    rows, done = max(2**18 // max(actors * concepts, 1), 1), 0
    slab = np.empty((rows, concepts, actors), np.bool_)
    for first in range(0, resources, rows):
        turned = slab[: resources - first]
        for at, matrix in enumerate(voted[:, first : first + rows]):
            turned[:, :, at] = matrix
        marks = np.flatnonzero(turned).astype(np.int32)
        actor, resource, concept = columns[:, done : done + len(marks)]
        cell = marks // np.int32(actors)
        row = cell // np.int32(concepts)
        actor[:], resource[:], concept[:] = marks - cell * actors, row + first, cell - row * concepts
        done += len(marks)
    return columns[0], columns[1], columns[2]


def _tensor(concepts: int, looked: Bools, actor: Ints, resource: Ints, concept: Ints, yes: Bools) -> Tensor:
    no_scores: NDArray[np.float32] = np.broadcast_to(np.float32("nan"), len(yes))
    looked_at, looker = (axis.astype(np.int32) for axis in np.nonzero(looked.T))
    return Tensor(
        [Voter(name=name) for name in _names(looked.shape[0])],
        _names(looked.shape[1]),
        _names(concepts),
        Votes(actor, resource, concept, yes, no_scores),
        Coverage(looker, looked_at, np.zeros(len(looker), np.int32)),
        [np.arange(concepts, dtype=np.int32)],
    )


def _names(count: int) -> list[str]:
    width = len(str(max(count - 1, 0)))
    return [str(at).zfill(width) for at in range(count)]

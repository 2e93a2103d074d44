"""`combine`: the consensus of votes in any form, with no server.

Readers and the engine are imported when they are first needed, so that importing the package is instant.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from linkify.errors import InputError

if TYPE_CHECKING:
    from linkify.consensus.result import Result
    from linkify.consensus.tensor import Tensor
    from linkify.schemas.consensus import Settings
    from linkify.votes.ballots import Ballots


def combine(
    data: Any,
    method: str | None = None,
    *,
    one_of: bool | None = None,
    threshold: float | None = None,
    precision: float | None = None,
    quorum: int | None = None,
    reviewed: Any = None,
    families: Mapping[str, str | None] | None = None,
    cutoff: float = 0.5,
    base_url: str | None = None,
) -> "Result":
    """Work out whom to believe, and how likely each tag is.

    Args:
        data: An actors × resources × concepts array, in which NaN means "did not look"; a list of SciPy
            sparse resources × concepts matrices; a DataFrame, or rows, with a votes file's columns; the
            path of a votes file or an exported tensor; `Ballots`; or a `Tensor`.
        method: A name in `linkify_combiner.engine.METHODS`.
        one_of: Whether exactly one concept applies to a resource. By default, as the data says.
        threshold: A tag is accepted when its probability is above this. By default 0.5, or a tensor's own.
        precision: Accept only as many tags as are expected to be right this often.
        quorum: Accept only tags with at least so many yeses.
        reviewed: An expert's complete answers for some resources: votes by name, or beside an array, a
            resources × concepts array with rows of NaN for the resources that were not reviewed.
        families: The family of some actors, by their names. Actors of one family read the same things, and so
            err together. Other actors of a tensor keep the family that they have.
        cutoff: A number in an array is a yes when it is this or more.
        base_url: Put before the names of resources that are no URL.
    """
    from linkify.consensus.tensor import Tensor
    from linkify.votes.offline import with_families
    from linkify_combiner import engine

    if method is not None:
        engine.find_method(method)
    votes = _read(data)
    if isinstance(votes, Tensor):
        if reviewed is not None or base_url is not None:
            raise InputError("a tensor holds its own reviews and URLs; leave out `reviewed` and `base_url`")
        tensor = votes
    elif votes is None:
        tensor = _from_matrices(data, reviewed, cutoff)
    else:
        tensor = _from_ballots(votes, reviewed, base_url)
    if families is not None:
        tensor = with_families(tensor, families)
    settings = _settings(
        tensor.settings, method=method, threshold=threshold, precision=precision, quorum=quorum
    )
    return engine.run(replace(tensor, settings=settings, one_of=tensor.one_of if one_of is None else one_of))


def _read(data: Any) -> "Tensor | Ballots | None":
    """Read input that names its actors, resources and concepts. None if the input is an array or matrices."""
    from linkify.consensus.tensor import Tensor
    from linkify.votes.ballots import Ballots
    from linkify.votes.sources import ballots_from

    if isinstance(data, Tensor):
        return data.canonical()
    if isinstance(data, str | os.PathLike):
        return _read_file(Path(data))
    rows = isinstance(data, Iterator) or (isinstance(data, list | tuple) and all(map(_is_row, data[:1])))
    if rows or isinstance(data, Ballots) or (hasattr(data, "iloc") and hasattr(data, "columns")):
        return ballots_from(data)
    return None


def _is_row(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return any(isinstance(cell, str) or not isinstance(cell, Iterable) for cell in item)
    return isinstance(item, Mapping) and not hasattr(item, "tocoo")


def _read_file(path: Path) -> "Tensor | Ballots":
    from linkify.columnar.packing import is_packed
    from linkify.consensus.tensor import Tensor
    from linkify.votes_file import read_votes

    # A pipe can be read only once, and `read_votes` says best what is wrong with a missing file.
    if path.is_file() and os.access(path, os.R_OK):
        with path.open("rb") as file:
            if is_packed(file.peek()):
                return Tensor.from_bytes(file.read(), str(path))
    return read_votes(path)


def _from_ballots(ballots: "Ballots", reviewed: Any, base_url: str | None) -> "Tensor":
    from linkify.votes.ballots import Ballots
    from linkify.votes.offline import to_tensor

    reviews = None if reviewed is None else _read(reviewed)
    if reviewed is not None and not isinstance(reviews, Ballots):
        raise InputError("`reviewed` must be a votes file, a DataFrame or rows, as the votes go by name")
    return to_tensor(ballots, reviewed=reviews if isinstance(reviews, Ballots) else None, base_url=base_url)


def _from_matrices(data: Any, reviewed: Any, cutoff: float) -> "Tensor":
    from linkify_combiner import matrices

    sparse = isinstance(data, list | tuple) and any(hasattr(matrix, "tocoo") for matrix in data)
    tensor = matrices.from_sparse(data, cutoff) if sparse else matrices.from_array(data, cutoff)
    return tensor if reviewed is None else matrices.with_reviews(tensor, reviewed, cutoff)


def _settings(settings: "Settings", **changes: Any) -> "Settings":
    from pydantic import ValidationError

    given = {name: value for name, value in changes.items() if value is not None}
    try:
        return settings.model_validate(settings.model_dump() | given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"`{problem['loc'][0]}` is {problem['input']!r}: {problem['msg'].lower()}") from None

"""The forms in which a Python caller may hand over votes by name."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from linkify.votes.ballots import Ballots
from linkify.votes.reshaping import Known
from linkify.votes_file import read_votes, votes_from_frame, votes_from_rows

if TYPE_CHECKING:
    from pandas import DataFrame

VoteSource: TypeAlias = (
    "Ballots | str | os.PathLike[str] | DataFrame | Iterable[Mapping[str, Any] | tuple[Any, ...]]"
)


def ballots_from(votes: VoteSource, known: Known | None = None) -> Ballots:
    if isinstance(votes, Ballots):
        return votes
    if isinstance(votes, str | os.PathLike):
        return read_votes(Path(votes), known=known)
    if hasattr(votes, "iloc"):
        return votes_from_frame(cast("DataFrame", votes), known)
    return votes_from_rows(votes, known)

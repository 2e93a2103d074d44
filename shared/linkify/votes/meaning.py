"""Interprets the rows of a votes table as votes and coverage, and checks their names."""

from dataclasses import replace
from functools import cache
from typing import Annotated, Any

import numpy as np
from pydantic import FailFast, TypeAdapter, ValidationError

from linkify.columnar.arrays import Bools, Ints, distinct, find_rows
from linkify.consensus.tensor import Coverage, Votes
from linkify.errors import InputError
from linkify.schemas.base import ActorName, Address, Key
from linkify.tables.cells import as_vote, located, refusal
from linkify.tables.coded import Coded, first_lines
from linkify.votes.ballots import CALLER, Axis, Ballots
from linkify.votes.reasons import Reasons
from linkify.votes.rows import Rows

_NAME_TYPES: dict[str, Any] = {
    "actor": Annotated[list[ActorName], FailFast()],
    "resource": Annotated[list[Address], FailFast()],
    "concept": Annotated[list[Key], FailFast()],
}


def ballots_of(rows: Rows, source: str | None, *, one_of: bool = False, exported: bool = False) -> Ballots:
    """`exported` says that the rows are tags as Linkify writes them, with a probability for a score."""
    score, lines = rows.score, rows.lines
    columns = {name: column.without_lookalikes() for name, column in rows.columns.items()}
    actor = columns.get("actor") or Coded([CALLER] if len(lines) else [], np.zeros(len(lines), np.int32))
    resource, concept = columns["resource"], columns["concept"]
    judged = "vote" in columns
    votes = Votes(
        actor.codes,
        resource.codes,
        concept.codes,
        _yes(columns["vote"], lines) if judged else np.ones(len(lines), np.bool_),
        np.full(len(lines), np.nan) if score is None else score,
    )
    if exported:
        # Exported tags give the chance that the tag is true; a score is confidence in the vote cast.
        votes = replace(votes, score=np.where(votes.yes, votes.score, 1 - votes.score))
    concepts, vote_lines = concept.values, lines
    tagged: Bools | slice = slice(None)
    if not judged and "" in concepts:
        blank = concepts.index("")
        tagged = concept.codes != blank
        votes, vote_lines = (
            replace(votes, concept=concept.codes - (concept.codes > blank))[tagged],
            lines[tagged],
        )
        concepts = concepts[:blank] + concepts[blank + 1 :]
    first: dict[Axis, Ints] = {
        "actors": first_lines(actor.codes, len(actor.values), lines),
        "resources": first_lines(resource.codes, len(resource.values), lines),
        "concepts": first_lines(votes.concept, len(concepts), vote_lines),
    }
    if "actor" in columns:
        check_names("actor", actor.values, first["actors"])
    check_names("resource", resource.values, first["resources"])
    check_names("concept", concepts, first["concepts"])
    looked = slice(0) if judged else slice(None)
    ballots = Ballots(
        actor.values,
        resource.values,
        concepts,
        votes,
        _coverage(actor.codes[looked], resource.codes[looked]),
        one_of=not judged and one_of,
        source=source,
        lines=first,
        reasons=Reasons.of_column(columns["reason"], tagged, votes, vote_lines)
        if "reason" in columns
        else Reasons.none(),
    )
    _check_agreement(ballots, vote_lines)
    return ballots


def _yes(vote: Coded, lines: Ints) -> Bools:
    meanings = []
    for text, line in zip(vote.values, first_lines(vote.codes, len(vote.values), lines), strict=True):
        with located(None, int(line)):
            meanings.append(as_vote(text))
    return np.array(meanings, np.bool_)[vote.codes]


def _coverage(actor: Ints, resource: Ints) -> Coverage:
    pairs = distinct(resource.astype(np.int64) << 32 | actor)
    return Coverage(
        (pairs & (2**32 - 1)).astype(np.int32), (pairs >> 32).astype(np.int32), np.zeros(len(pairs), np.int32)
    )


@cache
def _names_type(what: str) -> TypeAdapter[list[str]]:
    return TypeAdapter(_NAME_TYPES[what])


def check_names(what: str, names: list[str], lines: Ints) -> None:
    try:
        _names_type(what).validate_python(names)
    except ValidationError as error:
        with located(None, int(lines[int(error.errors()[0]["loc"][0])])):
            raise refusal(error, what) from None


def _check_agreement(ballots: Ballots, lines: Ints) -> None:
    """Refuse a yes and a no by one actor on one pair, while their lines are still known for the message."""
    votes = ballots.votes
    if votes.yes.all():
        return
    yes, no = np.flatnonzero(votes.yes), np.flatnonzero(~votes.yes)
    names = votes.resource, votes.concept, votes.actor
    twins = find_rows(tuple(name[no] for name in names), tuple(name[yes] for name in names))
    if (twins >= 0).any():
        at = int(np.argmax(twins >= 0))
        first, second = sorted((no[at], yes[twins[at]]))
        pair = f"{ballots.resources[votes.resource[first]]!r} and {ballots.concepts[votes.concept[first]]!r}"
        cause = f"this row and line {lines[first]} vote both yes and no on {pair}; keep one"
        raise InputError(cause, line=int(lines[second]))

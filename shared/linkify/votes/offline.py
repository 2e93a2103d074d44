"""The tensor that a server would build from an upload with `--create`, built without a server."""

import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace

import numpy as np

from linkify import limits
from linkify.columnar.arrays import Ints
from linkify.consensus.tensor import Coverage, Tensor, Votes
from linkify.errors import InputError
from linkify.names.actors import respelling_notes, stored_spellings
from linkify.names.labels import normal_label, one_spelling
from linkify.names.urls import is_url, join_url, normalise_url
from linkify.schemas.base import SLUG
from linkify.schemas.consensus import CONSENSUS, Settings, Voter
from linkify.votes.ballots import CALLER, Ballots

UNNAMED_ACTOR = "caller"
UNNAMED_REVIEWER = "reviewer"


def to_tensor(
    ballots: Ballots,
    *,
    reviewed: Ballots | None = None,
    one_of: bool = False,
    settings: Settings | None = None,
    base_url: str | None = None,
) -> Tensor:
    """The canonical tensor of some algorithms' ballots and, in `reviewed`, some experts' reviews.

    A reviewer who shares a name with an actor of `ballots` is another actor, with a number after its name:
    were they one, that actor's every vote would become an expert's.
    """
    uploads = [(ballots, False)] if reviewed is None else [(ballots, False), (reviewed, True)]
    actors: list[Voter] = []
    resources: dict[str, int] = {}
    concepts: dict[str, int] = {}
    spans: list[Ints] = []
    parts: list[tuple[Votes, Coverage]] = []
    notes: list[str] = []
    spellings: dict[str, str] = {}
    numbers = [
        _numbered(
            (spellings.setdefault(normal_label(name), name) for name in one_spelling(upload.concepts)),
            concepts,
        )
        for upload, _ in uploads
    ]
    for (upload, expert), concept in zip(uploads, numbers, strict=True):
        names, spelt = _actor_names(upload), dict[str, int]()
        said = upload.notes + respelling_notes(upload.actors, names)
        notes += [f"{upload.source}: {note}" if expert else note for note in said]
        actor = _numbered(names, spelt) + len(actors)
        actors += _voters(list(spelt), expert, {voter.name for voter in actors})
        votes, coverage = upload.resolved(actor, _numbered(_urls(upload, base_url), resources), concept)
        parts.append((votes, replace(coverage, span=np.full(len(coverage), len(spans), np.int32))))
        if len(coverage):
            spans.append(
                np.arange(len(concepts)) if upload.known is None else np.unique(concept[upload.known])
            )
    votes, coverage = parts[0]
    for more_votes, more_coverage in parts[1:]:
        votes, coverage = votes + more_votes, coverage + more_coverage
    return Tensor(
        actors,
        list(resources),
        list(concepts),
        votes,
        coverage,
        spans,
        one_of=one_of or ballots.one_of,
        settings=settings or Settings(),
        notes=notes,
    ).canonical()


def with_families(tensor: Tensor, families: Mapping[str, str | None]) -> Tensor:
    """The tensor with these actors in these families. None takes an actor out of its family."""
    if not isinstance(families, Mapping):
        raise InputError("`families` must map actors' names to families' names, as in {'svm': 'words'}")
    names = [voter.name for voter in tensor.actors]
    known = set(names)
    for name, family in families.items():
        if name not in known:
            some = ", ".join(map(repr, names[:10])) + (", …" if len(names) > 10 else "")
            raise InputError(f"a family is given for {name!r}, but the actors of these votes are {some}")
        is_slug = isinstance(family, str) and len(family) <= limits.NAME_LENGTH and re.fullmatch(SLUG, family)
        if family is not None and not is_slug:
            raise InputError(
                f"the family of {name!r} is {family!r}; expected a name of up to {limits.NAME_LENGTH} letters, "
                "digits, `_`, `.` and `-` that starts with a letter or digit"
            )
    actors = [
        voter.model_copy(update={"family": families.get(voter.name, voter.family)}) for voter in tensor.actors
    ]
    return replace(tensor, actors=actors)


def _numbered(names: Iterable[str], numbers: dict[str, int]) -> Ints:
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int32)


def _urls(upload: Ballots, base_url: str | None) -> list[str]:
    urls: list[str] = []
    try:
        for name in upload.resources:
            urls.append(
                normalise_url(name) if is_url(name) else join_url(base_url, name) if base_url else name
            )
    except InputError as error:
        raise upload.error(error.cause, "resources", len(urls)) from None
    return urls


def _actor_names(upload: Ballots) -> list[str]:
    names = stored_spellings(upload.actors, [CONSENSUS])
    if CONSENSUS in names:
        cause = (
            f"the actor {CONSENSUS!r} is the combiner's, and its votes are never an input; remove its rows"
        )
        raise upload.error(cause, "actors", names.index(CONSENSUS))
    return names


def _voters(names: list[str], expert: bool, earlier: set[str]) -> list[Voter]:
    taken = earlier | set(names)
    voters = []
    for name in names:
        if name == CALLER or name in earlier:
            name = _unused(name or (UNNAMED_REVIEWER if expert else UNNAMED_ACTOR), taken)
            taken.add(name)
        voters.append(Voter(name=name, kind="person" if expert else "algorithm", expert=expert))
    return voters


def _unused(name: str, taken: Container[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}-{number}"
    return candidate

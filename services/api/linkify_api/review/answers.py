"""One actor's complete answer for one resource. An expert's is a review."""

from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from linkify.errors import InputError
from linkify.schemas.assessment import NewReview
from linkify_api.caller import Caller
from linkify_api.ledger import journal, spans
from linkify_api.ledger import undo as undoing
from linkify_api.ledger.batches import claim
from linkify_api.ledger.statements import Statement
from linkify_api.ledger.tables import COVERAGE, VOTES, Entries
from linkify_api.nodes.addresses import by_ids, find
from linkify_api.scopes import service as scopes
from linkify_api.vocabularies import service as vocabularies


def give(conn: sa.Connection, caller: Caller, name: str, review: NewReview) -> int:
    """In place of whatever the caller said of this resource in this scope. Returns the batch, for `undo`."""
    scope = scopes.for_tags(conn, name)
    vocabulary, resource = scope["vocabulary"], find(conn, review.resource, "resource")
    if resource.vocabulary:
        raise InputError(f"{review.resource!r} is a concept, not a resource")
    tags = Entries.of_votes(
        resource.id, concepts_named(conn, vocabulary, review.concepts), caller.id, True, np.nan
    )
    looked = Entries.of(resource.id, 0, caller.id, spans.of_vocabulary(conn, vocabulary))
    return _replace(conn, caller, name, resource.id, tags, looked)


def concepts_named(conn: sa.Connection, vocabulary: str, names: Sequence[int | str]) -> list[int]:
    chosen = set()
    for given in names:
        concept = find(conn, given, "concept", vocabulary)
        if concept.vocabulary != vocabulary:
            raise InputError(f"{given!r} is no concept of {vocabulary!r}")
        chosen.add(concept.id)
    if len(chosen) > 1 and vocabularies.row(conn, vocabulary)["one_of"]:
        raise InputError(f"{vocabulary!r} is one-of, so a review names at most one concept")
    return sorted(chosen)


def resources_named(conn: sa.Connection, names: Sequence[int | str]) -> list[int]:
    known = by_ids(conn, (name for name in names if isinstance(name, int)))
    found = [known[name] if isinstance(name, int) else find(conn, name, "resource") for name in names]
    for name, node in zip(names, found, strict=True):
        if node.vocabulary:
            raise InputError(f"{name!r} is a concept, not a resource")
    return [node.id for node in found]


def withdraw(conn: sa.Connection, caller: Caller, name: str, resource_id: int) -> None:
    scopes.for_tags(conn, name)
    _replace(conn, caller, name, find(conn, resource_id).id, Entries.none(), Entries.none())


def undo(conn: sa.Connection, caller: Caller, name: str, batch_id: int) -> None:
    """Bring back what the caller had said before one of its own answers."""
    scope_id = scopes.locked(conn, name, with_siblings=True)["id"]
    claim(conn, {(scope_id, caller.id)})
    undoing.undo_statement(conn, scope_id, caller.id, batch_id)


def _replace(
    conn: sa.Connection, caller: Caller, name: str, resource_id: int, tags: Entries, looked: Entries
) -> int:
    scope_id = scopes.locked(conn, name, with_siblings=True)["id"]
    claim(conn, {(scope_id, caller.id)})
    actor = np.array([caller.id])
    votes, coverage = (
        book.read_of(conn, scope_id, actor, np.array([resource_id])) for book in (VOTES, COVERAGE)
    )
    statement = Statement(actor, tags, looked, replaces=range(resource_id, resource_id + 1))
    return journal.say(conn, scope_id, statement, votes, coverage)[0]

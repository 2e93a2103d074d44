"""One actor's complete answer for one resource. An expert's is a review."""

import numpy as np
import sqlalchemy as sa

from linkify.errors import InputError
from linkify.schemas.assessment import NewReview
from linkify.schemas.scopes import Scope
from linkify_api.auth.caller import Caller
from linkify_api.ledger import spans
from linkify_api.ledger.batches import claim
from linkify_api.ledger.books import COVERAGE, VOTES, Entries, vote_values
from linkify_api.ledger.edits import Edit, apply_now
from linkify_api.nodes.addresses import find
from linkify_api.scopes import service as scopes
from linkify_api.vocabularies import service as vocabularies


def give(conn: sa.Connection, caller: Caller, name: str, review: NewReview) -> Scope:
    """In place of whatever the caller said of this resource in this scope."""
    scope = scopes.for_tags(conn, name)
    vocabulary, resource = scope["vocabulary"], find(conn, review.resource, "resource")
    if resource.vocabulary:
        raise InputError(f"{review.resource!r} is a concept, not a resource")
    chosen = set()
    for given in review.concepts:
        concept = find(conn, given, "concept", vocabulary)
        if concept.vocabulary != vocabulary:
            raise InputError(f"{given!r} is no concept of {vocabulary!r}")
        chosen.add(concept.id)
    if len(chosen) > 1 and vocabularies.row(conn, vocabulary)["one_of"]:
        raise InputError(f"{vocabulary!r} is one-of, so a review names at most one concept")
    tags = Entries.of(
        resource.id, sorted(chosen), caller.id, vote_values(np.array([True]), np.array([np.nan]))
    )
    looked = Entries.of(resource.id, 0, caller.id, spans.of_vocabulary(conn, vocabulary))
    return _replace(conn, caller, name, resource.id, tags, looked)


def withdraw(conn: sa.Connection, caller: Caller, name: str, resource_id: int) -> Scope:
    scopes.for_tags(conn, name)
    return _replace(conn, caller, name, find(conn, resource_id).id, Entries.none(), Entries.none())


def _replace(
    conn: sa.Connection, caller: Caller, name: str, resource_id: int, tags: Entries, looked: Entries
) -> Scope:
    scope_id = scopes.locked(conn, name)["id"]
    claim(conn, {(scope_id, caller.id)})
    edits = [
        Edit.between(
            book,
            scope_id,
            book.read_of(conn, scope_id, np.array([caller.id]), np.array([resource_id])),
            new,
            swept=True,
        )
        for book, new in ((VOTES, tags), (COVERAGE, looked))
    ]
    apply_now(conn, edits)
    return scopes.get(conn, name)

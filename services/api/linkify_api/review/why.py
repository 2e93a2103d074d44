"""Why this tag? The votes as they stand, weighed as in the last run."""

import numpy as np
import sqlalchemy as sa
from pydantic import Field

from linkify.consensus.tensor import Tensor
from linkify.explanation import explain
from linkify.schemas.assessment import Why
from linkify.schemas.base import Address, Request, Slug
from linkify.schemas.scopes import scope_name
from linkify.weights import Weights
from linkify_api.caller import Caller
from linkify_api.db.bulk import among
from linkify_api.db.tables import CONSENSUS_ID, votes
from linkify_api.ledger import reasons
from linkify_api.ledger.tables import VOTES
from linkify_api.links import service as links
from linkify_api.links.voting import locate
from linkify_api.problems import NotFoundError
from linkify_api.review import why_inherited
from linkify_api.scopes import findings, tensors
from linkify_api.scopes import service as scopes

Ends = tuple[int, int]
"""The ids of a link's source and target."""


class Pair(Request):
    source: Address = Field(description="A URL or key.")
    target: Address
    relation: Slug | None = Field(
        default=None, description="For a tag, the default is the vocabulary's relation."
    )
    vocabulary: Slug | None = Field(default=None, description="Where concepts' keys are looked up.")


def of_link(conn: sa.Connection, caller: Caller, link_id: int) -> Why:
    link = links.row(conn, link_id)
    return of_ends(conn, caller, link["scope"], link["source_id"], link["target_id"])


def of_pair(conn: sa.Connection, caller: Caller, pair: Pair) -> Why:
    relation, vocabulary, source, target = locate(
        conn, pair.source, pair.target, pair.relation, pair.vocabulary
    )
    return of_ends(conn, caller, scope_name(relation, vocabulary), source, target)


def of_ends(conn: sa.Connection, caller: Caller, name: str, source: int, target: int) -> Why:
    scope, tensor = scopes.find(conn, name), tensors.build(conn, name, about=(source, target))
    pair = (source, target)
    found = _explained(conn, scope["id"], tensor, [pair], findings.weights(conn, scope["id"])).get(pair)
    if found is None:
        raise NotFoundError("A retired resource or concept has no consensus to explain.")
    if tensor.heirs and not found.settled_by:
        found = why_inherited.with_wholes(conn, caller, scope, found, pair)
    return found.model_copy(update={"stale": scopes.render(scope).stale})


def of_voted(conn: sa.Connection, name: str, pairs: list[Ends]) -> dict[Ends, Why]:
    """Who voted which way on pairs that have votes, and the outcome, without the votes' weights."""
    if not pairs:
        return {}
    tensor = tensors.build(conn, name, sources=np.unique([source for source, _ in pairs]))
    return _explained(conn, scopes.find(conn, name)["id"], tensor, pairs, None)


def _explained(
    conn: sa.Connection, scope_id: int, tensor: Tensor, pairs: list[Ends], weights: Weights | None
) -> dict[Ends, Why]:
    """Pairs with an end that is not in the tensor are left out."""
    rows, columns = tensor.resource_ids.tolist(), tensor.concept_ids.tolist()
    sources, c = sorted({source for source, _ in pairs}), votes.c
    read = VOTES.read(conn, scope_id, among(conn, c.source_id, sources), c.actor_id + 0 == CONSENSUS_ID)
    columns_read = (column.tolist() for column in (read.source, read.target, read.score, read.yes))
    published = {
        (source, target): (score, yes) for source, target, score, yes in zip(*columns_read, strict=True)
    }
    texts = {
        (row["source_id"], row["target_id"], row["actor"]): row["reason"]
        for row in reasons.given_on(conn, scope_id, sources)
    }

    def explained(source: int, target: int) -> Why:
        chance, accepted = published.get((source, target), (None, False))
        found = explain(tensor, rows.index(source), columns.index(target), chance, accepted, weights)
        pushes = [
            push.model_copy(update={"reason": texts.get((source, target, push.actor))})
            for push in found.pushes
        ]
        return found.model_copy(update={"pushes": pushes})

    return {pair: explained(*pair) for pair in pairs if pair[0] in rows and pair[1] in columns}

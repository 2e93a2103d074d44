"""Why this tag? The votes as they stand, weighed as in the last run."""

import sqlalchemy as sa
from pydantic import Field

from linkify.explanation import explain
from linkify.schemas.assessment import Why
from linkify.schemas.base import Address, Request, Slug
from linkify.schemas.scopes import scope_name
from linkify_api.caller import Caller
from linkify_api.db.tables import CONSENSUS_ID, votes
from linkify_api.ledger import reasons
from linkify_api.ledger.tables import VOTES
from linkify_api.links import service as links
from linkify_api.links.voting import locate
from linkify_api.problems import NotFoundError
from linkify_api.review import why_inherited
from linkify_api.scopes import findings, tensors
from linkify_api.scopes import service as scopes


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
    rows, columns = tensor.resource_ids.tolist(), tensor.concept_ids.tolist()
    if source not in rows or target not in columns:
        raise NotFoundError("A retired resource or concept has no consensus to explain.")
    c = votes.c
    published = VOTES.read(
        conn, scope["id"], c.source_id == source, c.target_id == target, c.actor_id == CONSENSUS_ID
    )
    accepted, probability = published.yes, published.score
    chance = float(probability[0]) if len(published) else None
    found = explain(
        tensor,
        rows.index(source),
        columns.index(target),
        chance,
        bool(accepted.any()),
        findings.weights(conn, scope["id"]),
    )
    if tensor.heirs and not found.settled_by:
        found = why_inherited.with_wholes(conn, caller, scope, found, (source, target))
    given = reasons.given_on(conn, scope["id"], [source])
    texts = {row["actor"]: row["reason"] for row in given if row["target_id"] == target}
    pushes = [push.model_copy(update={"reason": texts.get(push.actor)}) for push in found.pushes]
    return found.model_copy(update={"pushes": pushes, "stale": scopes.render(scope).stale})

"""One actor's vote on one link: casting it, retracting it, and deleting the link."""

import sqlalchemy as sa

from linkify import kinds
from linkify.errors import InputError
from linkify.schemas.links import Link, NewLink, NewVote
from linkify_api.caller import Caller
from linkify_api.db.tables import links, nodes, votes
from linkify_api.ledger import journal, reasons, retraction
from linkify_api.ledger.batches import claim
from linkify_api.ledger.edits import Edit
from linkify_api.ledger.statements import Statement
from linkify_api.ledger.tables import VOTES, Entries
from linkify_api.links import service
from linkify_api.nodes.addresses import find
from linkify_api.relations import service as relations
from linkify_api.scopes import service as scopes
from linkify_api.vocabularies import service as vocabularies


def locate(
    conn: sa.Connection,
    source_name: int | str,
    target_name: int | str,
    relation_name: str | None,
    keys_of: str | None,
) -> tuple[str, str | None, int, int]:
    """Where the link between two named nodes belongs: its scope's relation and vocabulary, and its ends."""
    named = relations.get(conn, relation_name) if relation_name else None
    source = find(conn, source_name, named.source if named else "resource", keys_of)
    target = find(conn, target_name, named.target if named else "concept", keys_of)
    if named is None and (source.vocabulary or not target.vocabulary):
        raise InputError("name the `relation`; only a tag has a default")
    relation = named or relations.get(conn, vocabularies.row(conn, target.vocabulary or "")["relation"])
    source_id, target_id, vocabulary = relations.orient(relation, source, target)
    return relation.name, vocabulary, source_id, target_id


def create(conn: sa.Connection, caller: Caller, new: NewLink) -> tuple[Link, bool]:
    """The link with the caller's vote on it, and whether that vote is the first."""
    relation, vocabulary, source_id, target_id = locate(
        conn, new.source, new.target, new.relation, new.vocabulary
    )
    if new.by_kind and not new.relation:
        kind = conn.execute(sa.select(nodes.c.kind).where(nodes.c.id == source_id)).scalar_one()
        relation = kinds.relation_for(kind, relation)
    scope_id = scopes.ensure(conn, relation, vocabulary)["id"]
    edit = _record(conn, caller, scope_id, source_id, target_id, new)
    this = (
        (links.c.scope_id == scope_id) & (links.c.source_id == source_id) & (links.c.target_id == target_id)
    )
    link = service.get(conn, caller, this)
    return link, len(edit.fresh) == 1 == link.yes + link.no


def vote(conn: sa.Connection, caller: Caller, link_id: int, new: NewVote) -> Link:
    link = service.row(conn, link_id, voted=False)
    for end in ("source_id", "target_id"):
        find(conn, link[end])
    _record(conn, caller, link["scope_id"], link["source_id"], link["target_id"], new)
    return service.get(conn, caller, link_id)


def retract(conn: sa.Connection, caller: Caller, link_id: int) -> None:
    link = service.row(conn, link_id, voted=False)
    _record(conn, caller, link["scope_id"], link["source_id"], link["target_id"], None)


def delete(conn: sa.Connection, caller: Caller, link_id: int, force: bool) -> None:
    link = service.row(conn, link_id)
    retraction.retract_all(conn, caller, retraction.on_links(conn, links.c.id == link_id), "this link", force)
    journal.note(conn, "unlink", (link["source_id"], link["target_id"]), scope_id=link["scope_id"])


def _record(
    conn: sa.Connection, caller: Caller, scope_id: int, source: int, target: int, new: NewVote | None
) -> Edit:
    claim(conn, {(scope_id, caller.id)})
    c = votes.c
    old = VOTES.read(conn, scope_id, c.source_id == source, c.target_id == target, c.actor_id == caller.id)
    entries = Entries.none()
    if new:
        entries = Entries.of_votes(source, target, caller.id, new.vote, new.score)
        entries = entries.with_reasons(reasons.save(conn, [new.reason]))
    link = Entries.of(source, target, caller.id, 0)
    statement = Statement(link.actor, entries, retracted=Entries.none() if new else link)
    return journal.say(conn, scope_id, statement, old, Entries.none())[1]

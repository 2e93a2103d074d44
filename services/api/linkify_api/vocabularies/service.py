import time
import uuid

import sqlalchemy as sa

from linkify.formats.catalog import concept_path
from linkify.schemas.base import Page
from linkify.schemas.nodes import Node
from linkify.schemas.vocabularies import NewVocabulary, Vocabulary, VocabularyChange
from linkify_api.caller import Caller
from linkify_api.db.named import add_named, change_named, row_named
from linkify_api.db.tables import alignments, nodes, scopes, vocabularies
from linkify_api.ledger import retraction
from linkify_api.ledger.batches import mark_stale
from linkify_api.ledger.scope_deletion import delete_scopes
from linkify_api.nodes import edits
from linkify_api.nodes.addresses import look_up
from linkify_api.nodes.reading import briefs
from linkify_api.nodes.service import mark_deleted
from linkify_api.paging import Paging, page_of
from linkify_api.relations import service as relations

PUBLISHED = sa.select(vocabularies.c.name).where(vocabularies.c.published)
_SIZE = sa.select(sa.func.count()).where(nodes.c.vocabulary == vocabularies.c.name, nodes.c.status == "live")
_WITH_SIZE = sa.select(vocabularies, _SIZE.scalar_subquery().label("concepts"))


def row(conn: sa.Connection, name: str) -> sa.RowMapping:
    return row_named(conn, vocabularies, "vocabulary", name)


def get(conn: sa.Connection, name: str) -> Vocabulary:
    query = _WITH_SIZE.where(vocabularies.c.name == row(conn, name)["name"])
    return Vocabulary(**conn.execute(query).mappings().one())


def listing(conn: sa.Connection, paging: Paging) -> Page[Vocabulary]:
    return page_of(conn, _WITH_SIZE, paging, [vocabularies.c.name], Vocabulary.from_rows)


def create(conn: sa.Connection, caller: Caller, new: NewVocabulary) -> Vocabulary:
    caller.must_add("vocabularies")
    relations.for_tags(conn, new.relation)
    made = {"title": new.title or new.name, "identifier": str(uuid.uuid4()), "created_at": time.time()}
    add_named(conn, vocabularies, "vocabulary", new.model_dump() | made)
    return get(conn, new.name)


def update(conn: sa.Connection, name: str, change: VocabularyChange) -> Vocabulary:
    if change.relation:
        relations.for_tags(conn, change.relation)
    old = row(conn, name)
    if "one_of" in change_named(
        conn, vocabularies, old, edits.of_vocabulary(old, change.changes("description"))
    ):
        mark_stale(conn, scopes.c.vocabulary == name)
    return get(conn, name)


def delete(conn: sa.Connection, caller: Caller, name: str, force: bool) -> None:
    row(conn, name)
    concepts = sa.select(nodes.c.id).where(nodes.c.vocabulary == name).correlate(None)
    its_scopes = scopes.c.vocabulary == name
    elsewhere = retraction.on_nodes(conn, concepts)
    own = retraction.in_scopes(conn, its_scopes)
    edits = own + [edit for edit in elsewhere if edit.scope_id not in {mine.scope_id for mine in own}]
    retraction.retract_all(conn, caller, edits, "this vocabulary's concepts", force)
    mark_deleted(conn, concepts)
    delete_scopes(conn, its_scopes)
    conn.execute(alignments.delete().where(alignments.c.vocabulary == name))
    conn.execute(vocabularies.delete().where(vocabularies.c.name == name))


def names(conn: sa.Connection) -> list[str]:
    return list(conn.execute(sa.select(vocabularies.c.name).order_by(vocabularies.c.name)).scalars())


def concepts_by_key(conn: sa.Connection, caller: Caller, name: str, keys: list[str]) -> dict[str, Node]:
    found = look_up(conn, [concept_path(name, key) for key in keys]).values()
    return {one.key or "": one for one in briefs(conn, caller, [one.id for one in found]).values()}

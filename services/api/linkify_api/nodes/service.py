"""Creating, changing and deleting one node, with the checks on who may."""

from typing import Any, Literal

import sqlalchemy as sa

from linkify_api.caller import Caller
from linkify_api.db.database import Query
from linkify_api.db.named import row_named
from linkify_api.db.tables import addresses, members, nodes, scopes, vocabularies
from linkify_api.ledger import retraction
from linkify_api.ledger.batches import mark_stale
from linkify_api.ledger.catalog_log import note_use
from linkify_api.nodes import edits, labels, store, suggestions
from linkify_api.nodes.addresses import look_up
from linkify_api.nodes.draft import Draft
from linkify_api.nodes.reading import whole
from linkify_api.problems import BusyError, ConflictError, ForbiddenError, NotFoundError

Sort = Literal["resource", "concept"]


def create(conn: sa.Connection, caller: Caller, sort: Sort, draft: Draft) -> tuple[sa.RowMapping, bool]:
    """The node at the draft's address or with its label, and whether it is new. One that exists is left as it is."""
    caller.must_add(f"{sort}s")
    if found := look_up(conn, [draft.url]).get(draft.url):
        if found.status == "proposed":  # Adding a suggested resource approves it.
            store.change(conn, caller, {found.id: (Draft.stored(whole(conn, found.id, sort)), draft)})
        note_use(conn, found.id)
        return whole(conn, found.id, sort), False
    if draft.vocabulary:
        # Two calls at once with one label must not make two concepts.
        row_named(conn, vocabularies, "vocabulary", draft.vocabulary, lock=True)
        digests = [labels.digest(draft.vocabulary, label) for label in draft.labels()]
        if labels.holders(conn, digests, "staged"):
            raise BusyError(store.UPLOADING)
        same_label = (holder for some in labels.holders(conn, digests).values() for holder in some)
        if twin := labels.twin_among(draft.title, draft.uri, same_label):
            store.point(conn, {draft.url: twin.id}, over=False, borrowed=True)
            note_use(conn, twin.id)
            return whole(conn, twin.id, sort), False
    return whole(conn, store.add(conn, [draft], caller)[0], sort), True


def update(
    conn: sa.Connection, caller: Caller, sort: Sort, node_id: int, changes: dict[str, Any]
) -> sa.RowMapping:
    row = whole(conn, node_id, sort, lock=True)
    _must_control(caller, sort, row)
    old = Draft.stored(row)
    new = edits.by_hand(old, old.changed(**changes))
    if new.status != old.status and not caller.admin:
        raise ForbiddenError("Only an admin changes a status: it decides whether others' votes count.")
    if old.status == "proposed" and new != old:
        _check_suggestion(conn, caller, row["id"], old, new)
    if new.vocabulary and (new.labels(), new.uri, new.status) != (old.labels(), old.uri, old.status):
        # As in `create`: two calls at once must not arrive at one label.
        row_named(conn, vocabularies, "vocabulary", new.vocabulary, lock=True)
        _refuse_new_twins(conn, row["id"], old, new)
    store.change(conn, caller, {row["id"]: (old, new)} if new != old else {})
    note_use(conn, row["id"])
    return whole(conn, node_id, sort)


def _must_control(caller: Caller, sort: Sort, row: sa.RowMapping) -> None:
    caller.must_own(row["creator_id"], f"this {sort}")
    if sort == "resource" and row["status"] != "proposed" and not caller.may_add("resources"):
        raise ForbiddenError("Once a suggestion is approved, only an admin may change or delete it.")


def _check_suggestion(conn: sa.Connection, caller: Caller, node_id: int, old: Draft, new: Draft) -> None:
    """Check a change to a suggested resource, and drop its former addresses.

    A suggestion keeps only its present URL, so that it cannot capture resources that are later added under others.
    """
    if not caller.admin:
        suggestions.check_content(new)
        if new.key != old.key:
            raise ForbiddenError("Only an admin gives a suggestion a key.")
    conn.execute(
        addresses.delete().where(addresses.c.node_id == node_id)
    )  # `store.change` adds the current addresses back.


def _refuse_new_twins(conn: sa.Connection, concept_id: int, old: Draft, new: Draft) -> None:
    """Refuse a change that makes a concept another's duplicate. A duplicate that it already had does not count."""

    def twins(draft: Draft, status: str) -> set[labels.Holder]:
        if draft.status != "live":
            return set()
        digests = (labels.digest(draft.vocabulary or "", label) for label in draft.labels())
        return {
            one
            for some in labels.holders(conn, digests, status).values()
            for one in some
            if one.id != concept_id and labels.twin_among(draft.title, draft.uri, [one])
        }

    if twins(new, "staged"):
        raise BusyError(store.UPLOADING)
    if gained := twins(new, "live") - twins(old, "live"):
        raise ConflictError(
            f"The concept {min(gained).key!r} has the same label or alias. Merge the two, or give each a `uri`"
            " of its own."
        )


def delete(conn: sa.Connection, caller: Caller, sort: Sort, node_id: int, force: bool) -> None:
    row = whole(conn, node_id, sort)
    if row["id"] != node_id:
        raise NotFoundError(f"That {sort} was merged into {row['id']}.")
    _must_control(caller, sort, row)
    this = sa.select(sa.literal(row["id"], sa.BigInteger))
    retraction.retract_all(conn, caller, retraction.on_nodes(conn, this), f"this {sort}", force)
    if row["vocabulary"]:
        mark_stale(conn, scopes.c.vocabulary == row["vocabulary"])  # Coverage may span it with no vote on it.
    mark_deleted(conn, this)


def mark_deleted(conn: sa.Connection, ids: Query) -> None:
    """Mark nodes as deleted, free their addresses and wipe their text. The rows stay, since retractions name them."""
    conn.execute(addresses.delete().where(addresses.c.node_id.in_(ids)))
    conn.execute(members.delete().where(members.c.node_id.in_(ids)))
    wiped = {
        "status": "deleted",
        "text": None,
        "markup": None,
        "aliases": None,
        "words": "",
        "name_words": "",
    }
    conn.execute(nodes.update().where(nodes.c.id.in_(ids) | nodes.c.merged_into.in_(ids)).values(wiped))

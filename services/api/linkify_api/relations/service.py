import sqlalchemy as sa

from linkify.errors import InputError
from linkify.schemas.base import Page
from linkify.schemas.relations import NewRelation, Relation, RelationChange
from linkify_api.caller import Caller
from linkify_api.db.named import add_named, change_named, row_named
from linkify_api.db.tables import relations, scopes, vocabularies
from linkify_api.ledger import retraction
from linkify_api.ledger.scope_deletion import delete_scopes
from linkify_api.nodes.addresses import Found
from linkify_api.paging import Paging, page_of
from linkify_api.problems import ConflictError


def get(conn: sa.Connection, name: str) -> Relation:
    return Relation(**row_named(conn, relations, "relation", name))


def for_tags(conn: sa.Connection, name: str) -> Relation:
    relation = get(conn, name)
    _check_ends(relation, "resource", "concept")
    return relation


def orient(relation: Relation, source: Found, target: Found) -> tuple[int, int, str | None]:
    """A link's ends as they are stored, and the vocabulary of its scope if it is a tag."""
    if source.id == target.id:
        raise InputError("a link cannot join a node to itself")
    if relation.symmetric:
        source, target = sorted([source, target], key=lambda end: (end.vocabulary is not None, end.id))
    _check_ends(relation, *("concept" if end.vocabulary else "resource" for end in (source, target)))
    return source.id, target.id, None if source.vocabulary else target.vocabulary


def _check_ends(relation: Relation, source: str, target: str) -> None:
    if relation.source not in ("any", source) or relation.target not in ("any", target):
        wanted = " to ".join(
            "anything" if end == "any" else f"a {end}" for end in (relation.source, relation.target)
        )
        raise InputError(f"`{relation.name}` links {wanted}, not a {source} to a {target}")


def listing(conn: sa.Connection, paging: Paging) -> Page[Relation]:
    return page_of(conn, sa.select(relations), paging, [relations.c.name], Relation.from_rows)


def create(conn: sa.Connection, new: NewRelation) -> Relation:
    label = new.label or new.name.replace("_", " ")
    inverse = new.inverse_label or (label if new.symmetric else f"{label} (reversed)")
    values = new.model_dump() | {"label": label, "inverse_label": inverse, "built_in": False}
    add_named(conn, relations, "relation", values)
    return _checked(get(conn, new.name))


def update(conn: sa.Connection, name: str, change: RelationChange) -> Relation:
    old = row_named(conn, relations, "relation", name)
    reshaped = change_named(conn, relations, old, change.changes("description")) & {
        "symmetric",
        "source",
        "target",
    }
    has_links = conn.execute(
        sa.select(scopes.c.id).where(scopes.c.relation == name, scopes.c.name.is_not(None))
    ).first()
    if reshaped and (old["built_in"] or has_links or _default_of(conn, name)):
        raise ConflictError(f"`{name}` is built in or in use, so its {min(reshaped)} cannot change.")
    return _checked(get(conn, name))


def delete(conn: sa.Connection, caller: Caller, name: str, force: bool) -> None:
    if get(conn, name).built_in:
        raise ConflictError(f"`{name}` is built in.")
    if vocabulary := _default_of(conn, name):
        raise ConflictError(f"`{name}` is the default relation of the vocabulary {vocabulary!r}.")
    its_scopes = scopes.c.relation == name
    retraction.retract_all(
        conn, caller, retraction.in_scopes(conn, its_scopes), "this relation's links", force
    )
    delete_scopes(conn, its_scopes)
    conn.execute(relations.delete().where(relations.c.name == name))


def _default_of(conn: sa.Connection, name: str) -> str | None:
    return conn.execute(
        sa.select(vocabularies.c.name).where(vocabularies.c.relation == name).limit(1)
    ).scalar()


def _checked(relation: Relation) -> Relation:
    if relation.symmetric and relation.source != relation.target:
        raise InputError("a symmetric relation has the same `source` and `target`")
    return relation

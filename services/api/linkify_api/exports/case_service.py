"""Vocabularies as CASE objects. A caller without a key sees the published ones, and no sign of others."""

from uuid import UUID

import sqlalchemy as sa

from linkify.formats.standards.case_shapes import Version, field_names
from linkify.formats.standards.case_writer import case_document, case_item, case_package
from linkify_api.caller import Caller
from linkify_api.db.database import Query
from linkify_api.db.tables import nodes, vocabularies
from linkify_api.exports.case_query import DocumentQuery, Json
from linkify_api.exports.vocabularies import catalog_of, concept_row, vocabulary_row
from linkify_api.problems import NotFoundError, UnauthorizedError
from linkify_api.vocabularies import service

_NEEDS_KEY = "Without an API key, only the vocabularies that an admin has published are served."


def documents(
    conn: sa.Connection, caller: Caller, version: Version, wanted: DocumentQuery
) -> tuple[list[Json], int]:
    """A page of them, and how many there are in all."""
    query = sa.select(vocabularies).where(_visible(caller)).order_by(vocabularies.c.name)
    rows = conn.execute(query).mappings().all()
    if not rows and not caller.id:
        raise UnauthorizedError(_NEEDS_KEY)
    known = {*field_names("document"), "CFPackageURI"}
    found = wanted.matching(
        [case_document(vocabulary_row(row), caller.origin, version) for row in rows], known
    )
    return wanted.page(found, known), len(found)


def document(conn: sa.Connection, caller: Caller, version: Version, identifier: str) -> Json:
    return case_document(vocabulary_row(_vocabulary(conn, caller, identifier)), caller.origin, version)


def package(conn: sa.Connection, caller: Caller, version: Version, identifier: str) -> Json:
    name = _vocabulary(conn, caller, identifier)["name"]
    return case_package(catalog_of(conn, caller, name), caller.origin, version)


def item(conn: sa.Connection, caller: Caller, version: Version, identifier: str) -> Json:
    row = _concept(conn, caller, identifier)
    return case_item(
        concept_row(row), vocabulary_row(service.row(conn, row["vocabulary"])), caller.origin, version
    )


def item_associations(conn: sa.Connection, caller: Caller, version: Version, identifier: str) -> Json:
    """They are taken from the package, since an association's sequence number depends on its siblings."""
    found, name = item(conn, caller, version, identifier), _concept(conn, caller, identifier)["vocabulary"]
    own = [
        one
        for one in case_package(catalog_of(conn, caller, name), caller.origin, version)["CFAssociations"]
        if found["identifier"]
        in (one["originNodeURI"]["identifier"], one["destinationNodeURI"]["identifier"])
    ]
    return {"CFItem": found, "CFAssociations": own}


def _visible(caller: Caller) -> sa.ColumnElement[bool]:
    return sa.true() if caller.id else vocabularies.c.published


def _vocabulary(conn: sa.Connection, caller: Caller, identifier: str) -> sa.RowMapping:
    query = sa.select(vocabularies).where(sa.func.lower(vocabularies.c.identifier) == _uuid(identifier))
    return _first(conn, caller, query.order_by(vocabularies.c.created_at), identifier)


def _concept(conn: sa.Connection, caller: Caller, identifier: str) -> sa.RowMapping:
    spellings = nodes.c.identifier.in_([_uuid(identifier), _uuid(identifier).upper()])
    query = sa.select(nodes).join(vocabularies, vocabularies.c.name == nodes.c.vocabulary.concat(""))
    query = query.where(spellings, nodes.c.identifier.is_not(None), nodes.c.status == "live")
    return _first(conn, caller, query.order_by(nodes.c.id), identifier)


def _first(conn: sa.Connection, caller: Caller, query: Query, identifier: str) -> sa.RowMapping:
    if row := conn.execute(query.where(_visible(caller)).limit(1)).mappings().first():
        return row
    if not caller.id:
        raise UnauthorizedError(_NEEDS_KEY)
    raise NotFoundError(f"Unknown Object: nothing has the identifier {identifier}.")


def _uuid(text: str) -> str:
    try:
        return str(UUID(text))
    except ValueError:
        raise NotFoundError(f"Invalid UUID: {text[:100]!r}.", "invalid-uuid") from None

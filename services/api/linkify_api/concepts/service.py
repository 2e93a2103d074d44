from typing import Any

import sqlalchemy as sa

from linkify.formats.catalog import concept_path
from linkify.schemas.base import Key, Page, Slug
from linkify.schemas.nodes import Concept, ConceptChange, NewConcept
from linkify_api.caller import Caller
from linkify_api.db.tables import nodes
from linkify_api.nodes import reading
from linkify_api.nodes import service as node_service
from linkify_api.nodes.addresses import look_up
from linkify_api.nodes.draft import Draft
from linkify_api.problems import NotFoundError
from linkify_api.vocabularies import service as vocabularies

_COLUMNS = {"label": "title", "description": "text"}


class ConceptFilter(reading.NodeFilter):
    vocabulary: Slug | None = None
    key: Key | None = None


def render(caller: Caller, row: sa.RowMapping) -> Concept:
    draft = Draft.stored(row)
    own = {
        "url": reading.public_url(caller, draft.url),
        "aliases": draft.aliases or [],
        "codes": draft.codes or [],
        "grades": draft.grades or [],
    }
    return Concept.model_validate({**row, **own} | {field: row[column] for field, column in _COLUMNS.items()})


def as_columns(given: dict[str, Any]) -> dict[str, Any]:
    return {_COLUMNS.get(field, field): value for field, value in given.items()}


def listing(conn: sa.Connection, caller: Caller, wanted: ConceptFilter) -> Page[Concept]:
    query = reading.WHOLE.where(reading.IS_CONCEPT)
    if wanted.vocabulary:
        query = query.where(nodes.c.vocabulary == vocabularies.row(conn, wanted.vocabulary)["name"])
    if wanted.key:
        others = look_up(
            conn, [concept_path(wanted.vocabulary, wanted.key)] if wanted.vocabulary else []
        ).values()
        query = query.where((nodes.c.key == wanted.key) | nodes.c.id.in_([found.id for found in others]))
    return reading.listing(conn, query, wanted, lambda row: render(caller, row))


def get(conn: sa.Connection, caller: Caller, concept_id: int) -> Concept:
    return render(caller, reading.whole(conn, concept_id, "concept"))


def by_key(conn: sa.Connection, caller: Caller, vocabulary: str, key: str) -> Concept:
    for found in look_up(conn, [concept_path(vocabulary, key)]).values():
        return get(conn, caller, found.id)
    raise NotFoundError(f"No concept of {vocabulary!r} has the key {key!r}.")


def create(conn: sa.Connection, caller: Caller, new: NewConcept) -> tuple[Concept, bool]:
    vocabularies.row(conn, new.vocabulary)
    draft = Draft.concept(**as_columns(new.model_dump(exclude_none=True)))
    row, is_new = node_service.create(conn, caller, "concept", draft)
    return render(caller, row), is_new


def update(conn: sa.Connection, caller: Caller, concept_id: int, change: ConceptChange) -> Concept:
    changes = as_columns(change.changes("aliases", "description", "uri"))
    return render(caller, node_service.update(conn, caller, "concept", concept_id, changes))


def descriptions(conn: sa.Connection, ids: list[int]) -> dict[int, str | None]:
    return dict(conn.execute(sa.select(nodes.c.id, nodes.c.text).where(nodes.c.id.in_(ids))).all())

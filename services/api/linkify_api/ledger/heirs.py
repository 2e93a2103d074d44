"""The scopes that inherit from answers for wholes, and so go stale when a whole's parts change."""

from collections.abc import Collection

import sqlalchemy as sa

from linkify_api.db.bulk import among
from linkify_api.db.tables import actors, nodes, scopes, whole_answers

CURATORS = sa.select(actors.c.id).where(actors.c.expert | actors.c.admin, ~actors.c.muted).correlate(None)
PLACING = ("teaches", "assesses", "about")
"""The relations by which a resource is a part of a concept."""


def of(conn: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[int]:
    """The scopes of every vocabulary that has an answer which meets the conditions."""
    answered = scopes.alias()
    names = sa.select(answered.c.vocabulary).join_from(whole_answers, answered).where(*conditions)
    return list(conn.execute(sa.select(scopes.c.id).where(scopes.c.vocabulary.in_(names))).scalars())


def placed_by(conn: sa.Connection, scope_ids: Collection[int]) -> list[int]:
    """The scopes whose wholes may gain or lose parts when experts or admins change their links in these."""
    of_node = whole_answers.c.kind == "node"
    if not scope_ids or conn.execute(sa.select(whole_answers.c.id).where(of_node).limit(1)).first() is None:
        return []
    changed = conn.execute(sa.select(scopes).where(among(conn, scopes.c.id, list(scope_ids)))).all()
    if any(scope.name == "part_of" for scope in changed):
        return of(conn, of_node)
    names = [scope.vocabulary for scope in changed if scope.vocabulary and scope.relation in PLACING]
    # A book's sections and its objectives are two vocabularies of one work.
    works = sa.select(nodes.c.work).where(nodes.c.vocabulary.in_(names)).correlate(None)
    near = nodes.c.vocabulary.in_(names) | (nodes.c.vocabulary.is_not(None) & nodes.c.work.in_(works))
    return of(conn, of_node, sa.exists().where(nodes.c.id == whole_answers.c.node_id, near))

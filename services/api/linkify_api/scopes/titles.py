"""What pages and reports call a scope, and its vocabulary and relation."""

from collections import Counter
from collections.abc import Iterable

import sqlalchemy as sa

from linkify.schemas.scopes import Scope
from linkify_api.db.tables import relations, vocabularies


def vocabulary_titles(conn: sa.Connection) -> dict[str, str]:
    return dict(conn.execute(sa.select(vocabularies.c.name, vocabularies.c.title)).all())


def relation_labels(conn: sa.Connection) -> dict[str, str]:
    return dict(conn.execute(sa.select(relations.c.name, relations.c.label)).all())


def scope_titles(conn: sa.Connection, scopes: Iterable[Scope]) -> dict[str, str]:
    """By name, such as "Common Core (assesses)". Vocabularies that share a title are told apart by their names."""
    titles, labels = vocabulary_titles(conn), relation_labels(conn)
    uses = Counter(titles.values())

    def title_of(scope: Scope) -> str:
        if not scope.vocabulary:
            return f"Links ({labels[scope.relation]})"
        title = titles[scope.vocabulary]
        return f"{title if uses[title] == 1 else scope.vocabulary} ({labels[scope.relation]})"

    return {scope.name: title_of(scope) for scope in scopes}

"""Alembic's entry point. The caller hands over a connection whose transaction already holds the lock."""

from alembic import context

from linkify_api.db.tables import metadata


def _is_declared(name: str | None, *_: object) -> bool:
    """Alembic can compare neither the text index nor indexes with a descending column."""
    return not any(part in (name or "") for part in ("node_words", "ix_accepted"))


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    include_name=_is_declared,
    include_object=lambda _, name, *rest: _is_declared(name),
    transactional_ddl=True,
    render_as_batch=True,
)
context.run_migrations()

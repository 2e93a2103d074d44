"""Brings a database to the current schema."""

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from linkify.errors import InputError
from linkify_api.db.database import Database


def alembic_config(conn: sa.Connection) -> Config:
    config = Config(attributes={"connection": conn})
    config.set_main_option("script_location", "linkify_migrations:")
    return config


def migrate(db: Database) -> None:
    """Apply what is missing, in one transaction. Several processes may call it at once."""
    try:
        db.write_alone_now(lambda conn: command.upgrade(alembic_config(conn), "head"))
    except CommandError as error:
        raise InputError(f"the database is from a newer Linkify; upgrade this one ({error})") from error
    except sa.exc.DBAPIError as error:
        raise InputError(f"cannot prepare the database: {error.orig}") from error

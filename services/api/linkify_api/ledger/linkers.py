"""Telling the linkers, whose votes nobody need have asked for, from other actors."""

import sqlalchemy as sa

from linkify.schemas.actors import LINKER_MARK
from linkify_api.db.tables import actors

_START = sa.func.substr(
    actors.c.description, sa.literal_column("1"), sa.literal_column(str(len(LINKER_MARK)))
)
IS_LINKER = (actors.c.kind == "algorithm") & (sa.func.coalesce(_START, "") == LINKER_MARK)
"""A condition on `actors`, which is never null."""

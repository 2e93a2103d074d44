"""Moving many rows between the database and NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints
from linkify_api.db.dialects import int_rows

CHUNK = 20_000
"""Rows to a statement: enough to hide its overhead, and few enough that other writes wait briefly."""


def chunks(count: int, size: int = CHUNK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def read_columns(conn: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> list[Ints]:
    """The columns of a query of integers that are never null, in no particular order of rows.

    The database joins each column into one string, which is far faster than a Python tuple for each row.
    """
    joined = (sa.func.aggregate_strings(sa.cast(column, sa.Text), ",") for column in query.subquery().c)
    return [np.fromstring(text or "", np.int64, sep=",") for text in conn.execute(sa.select(*joined)).one()]


def among(
    conn: sa.Connection, column: sa.ColumnElement[Any], ids: Ints | list[int]
) -> sa.ColumnElement[bool]:
    """`column IN ids`, for any number of ids."""
    if len(ids) <= 50:
        return column.in_([int(one) for one in ids])
    return column.in_(sa.select(int_rows(conn, id=np.asarray(ids, np.int64)).c.id))

"""Keyset paging. A cursor is the sort key of a page's last row, so deep pages cost no more than the first."""

import base64
import binascii
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Annotated, Any, TypeVar

import orjson
import sqlalchemy as sa
from pydantic import Field

from linkify import limits
from linkify.errors import InputError
from linkify.schemas.base import Page, Request
from linkify_api.db.database import Query

S = TypeVar("S")
T = TypeVar("T")
Limit = Annotated[int, Field(ge=1, le=limits.PAGE_SIZE)]
Cursor = Annotated[str, Field(max_length=4000)]


class Paging(Request):
    limit: Limit = 100
    after: Cursor | None = Field(default=None, description="The `next` of the page before.")


def encode_cursor(key: Sequence[int | str]) -> str:
    return base64.urlsafe_b64encode(orjson.dumps(list(key))).decode().rstrip("=")


def decode_cursor(cursor: str, *types: type) -> list[Any]:
    try:
        key = orjson.loads(base64.urlsafe_b64decode(cursor + "=="))
    except (binascii.Error, ValueError):
        key = None
    if (
        not isinstance(key, list)
        or tuple(map(type, key)) != types
        or any(abs(part) >= 2**63 if isinstance(part, int) else "\0" in part for part in key)
    ):
        raise InputError("the cursor is not one that this call gave out")
    return key


def decode_place(cursor: str | None) -> int:
    """Of a list that has no key but the place in its order."""
    return min(max(int(decode_cursor(cursor, int)[0]), 0), 2**31) if cursor else 0


def page_of(
    conn: sa.Connection,
    query: Query,
    paging: Paging,
    order: Sequence[sa.ColumnElement[Any]],
    render: Callable[[Sequence[sa.RowMapping]], list[T]],
    *,
    newest_first: bool = False,
) -> Page[T]:
    """One page of a query, in the order of columns that together are unique."""
    if paging.after:
        types = [column.type.python_type for column in order]
        key = decode_cursor(paging.after, *types)
        bounds = [sa.literal(part, sa.Text if isinstance(part, str) else sa.BigInteger) for part in key]
        query = query.where(
            sa.tuple_(*order) < sa.tuple_(*bounds) if newest_first else sa.tuple_(*order) > sa.tuple_(*bounds)
        )
    labelled = [column.label(f"order_{at}") for at, column in enumerate(order)]
    query = (
        query.add_columns(*labelled)
        .order_by(*(column.desc() if newest_first else column for column in labelled))
        .limit(paging.limit + 1)
    )
    rows = conn.execute(query).mappings().all()
    last = [rows[-2][column.name] for column in labelled] if len(rows) > paging.limit else None
    return Page(items=render(rows[: paging.limit]), next=encode_cursor(last) if last else None)


def page_of_list(ordered: Iterable[S], paging: Paging, render: Callable[[list[S]], list[T]]) -> Page[T]:
    """One page of what a run has put in order. There is no key but the place in that order."""
    start = decode_place(paging.after)
    some = list(islice(ordered, start, start + paging.limit + 1))
    following = encode_cursor([start + paging.limit]) if len(some) > paging.limit else None
    return Page(items=render(some[: paging.limit]), next=following)

"""Joining each row to the few ids that a correlated subquery gives for it, which SQLite has no LATERAL for."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class _OneOf(FunctionElement[bool]):
    inherit_cache = True


@compiles(_OneOf)
def _in(element: _OneOf, compiler: SQLCompiler, **options: Any) -> str:
    return "{} IN {}".format(*(compiler.process(part, **options) for part in element.clauses))


@compiles(_OneOf, "postgresql")
def _any(element: _OneOf, compiler: SQLCompiler, **options: Any) -> str:
    """With IN, PostgreSQL would run the subquery for every row of the column's table."""
    return "{} = ANY(ARRAY{})".format(*(compiler.process(part, **options) for part in element.clauses))


def one_of(column: sa.ColumnElement[int], ids: sa.Select[int]) -> sa.ColumnElement[bool]:
    return _OneOf(column, ids.scalar_subquery()).as_comparison(1, 2)

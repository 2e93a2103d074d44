"""What each database provides, and the helpers that both use."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal

import numpy as np
import orjson
import sqlalchemy as sa
from numpy.typing import NDArray
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.sql.visitors import replacement_traverse
from sqlalchemy.types import TypeEngine

from linkify.columnar.arrays import Ints

Rows = list[tuple[Any, ...]]
Values = Mapping[str, Any]
HotRead = Callable[[Values], Awaitable[Rows]]
ColumnTypes = Mapping[str, type[TypeEngine[Any]]]
Transaction = Literal["read", "write", "write alone"]
LARGE_TABLES = "nodes, addresses, links, votes, coverage, batches, members"


class Backend(ABC):
    """The connections to one database."""

    engine: sa.Engine

    @abstractmethod
    def begin(self, conn: sa.Connection, kind: Transaction) -> None:
        """Begin a transaction. A `read` sees one consistent snapshot; a `write alone` excludes all other writes."""

    @abstractmethod
    def write_turn(self) -> AbstractContextManager[None]:
        """A context manager that is held around each write transaction, for a database that queues its writers."""

    @abstractmethod
    def hot_read(self, query: sa.Select[*tuple[Any, ...]]) -> HotRead:
        """Compile a read for the bare driver, which takes a third of the time of going through SQLAlchemy."""

    @abstractmethod
    def refresh_statistics(self, tables: str = LARGE_TABLES) -> None:
        """Update the query planner's statistics, after a large write."""

    @abstractmethod
    def is_race(self, error: sa.exc.DBAPIError) -> bool:
        """Whether a concurrent write got in the way, so that the transaction is worth another try."""

    @abstractmethod
    async def close(self) -> None: ...


class Sql(ABC):
    """The statements that differ. Services reach them through the functions of this package."""

    @abstractmethod
    def insert(self, table: sa.Table) -> sqlite.Insert | postgresql.Insert: ...

    @abstractmethod
    def lock_records(self, conn: sa.Connection) -> None: ...

    @abstractmethod
    def json_cells(self, document: sa.ColumnElement[str], types: ColumnTypes) -> list[sa.ColumnElement[Any]]:
        """The columns of a JSON array of rows."""

    @abstractmethod
    def int_cells(self, columns: Sequence[Ints]) -> list[sa.ColumnElement[int]]: ...

    @abstractmethod
    def has_words(self, prefixes: Sequence[str]) -> sa.ColumnElement[bool]: ...

    @abstractmethod
    def last_id(self, conn: sa.Connection, name: str) -> int | None: ...

    @abstractmethod
    def set_last_id(self, conn: sa.Connection, name: str, last: int) -> None: ...


def compile_inlined(
    query: sa.Select[*tuple[Any, ...]], dialect: sa.Dialect, named: Callable[[sa.BindParameter[Any]], str]
) -> str:
    """Compile a query with its constants inlined. As bound values they would make SQLite plan it anew at every call."""

    def replace(element: Any, **_: Any) -> Any:
        if isinstance(element, sa.BindParameter) and not element.unique:
            return sa.literal_column(named(element), element.type)
        return None

    inlined: Any = replacement_traverse(query, {}, replace)
    return str(inlined.compile(dialect=dialect, compile_kwargs={"literal_binds": True}))


def to_json(data: NDArray[Any] | Sequence[Any]) -> str:
    data = np.ascontiguousarray(data) if isinstance(data, np.ndarray) else data
    return orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY).decode()

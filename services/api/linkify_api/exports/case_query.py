"""Filtering, sorting, field selection and paging of documents, as CASE's REST binding lays them out."""

import operator
import re
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from linkify.errors import InputError

Json = dict[str, Any]

_CONDITION = re.compile(
    r"\s*([\w.]+)\s*(!=|>=|<=|[=<>~])\s*'(.*?)'(?:\s+(AND|OR)\s+(?=\S)|\s*\Z)", re.I | re.S
)
_ORDERS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_TIMES = ("lastChangeDateTime", "statusStartDate", "statusEndDate")


class DocumentQuery(BaseModel):
    limit: Annotated[int, Field(ge=1, le=2**31)] | None = Field(default=None, description="By default, all.")
    offset: Annotated[int, Field(ge=0, le=2**31)] = 0
    filter: Annotated[str, Field(max_length=2000)] | None = Field(
        default=None, description="As in `title~'math' AND lastChangeDateTime>'2024-01-01'`."
    )
    sort: str | None = None
    orderBy: Literal["asc", "desc"] = "asc"  # noqa: N815
    fields: list[str] = Field(default_factory=list, description="Names, with commas between.")

    def matching(self, documents: list[Json], known: Collection[str]) -> list[Json]:
        """The documents that pass the filter, in order. An unknown field sorts nothing, as CASE asks."""
        if self.filter is not None:
            documents = list(filter(_parse_filter(self.filter, known), documents))
        field = self.sort or ""
        return sorted(
            documents,
            key=lambda document: [_comparable(field, text) for text in _values(document, field)],
            reverse=self.orderBy == "desc",
        )

    def page(self, documents: list[Json], known: Collection[str]) -> list[Json]:
        """If a selected field is unknown, the documents are whole, as CASE asks."""
        documents = documents[self.offset :][: self.limit]
        names = {name.strip() for given in self.fields for name in given.split(",")}
        if "" in names:
            raise InputError("`fields` has a blank name")
        if not names or not names.issubset(known):
            return documents
        return [{name: value for name, value in one.items() if name in names} for one in documents]

    def link_header(self, url: str, total: int) -> str:
        limit = self.limit or max(total, 1)
        last = max(total - 1, 0) // limit * limit
        offsets = {"first": 0, "last": last}
        if self.offset:
            offsets["prev"] = min(max(self.offset - limit, 0), last)
        if self.offset + limit < total:
            offsets["next"] = self.offset + limit
        kept = self.model_dump(exclude_defaults=True) | {"limit": limit}
        return ", ".join(
            f'<{url}?{urlencode(kept | {"offset": offset}, doseq=True)}>; rel="{name}"'
            for name, offset in offsets.items()
        )


def _parse_filter(text: str, known: Collection[str]) -> Callable[[Json], bool]:
    conditions: list[Callable[[Json], bool]] = []
    joins, at = set(), 0
    while at < len(text) or not conditions:
        if not (found := _CONDITION.match(text, at)):
            raise InputError("a `filter` reads as `title~'math'`, with AND or OR between conditions")
        field, predicate, value, join = found.groups()
        if field.partition(".")[0] not in known:
            raise InputError(f"the `filter` names {field!r}, which is no field of a CFDocument")
        conditions.append(_condition(field, predicate, value.replace("''", "'")))
        joins |= {join.upper()} if join else set()
        at = found.end()
    if len(joins) > 1:
        raise InputError("a `filter` takes AND or OR, not both")
    combine = any if "OR" in joins else all
    return lambda document: combine(passes(document) for passes in conditions)


def _condition(field: str, predicate: str, given: str) -> Callable[[Json], bool]:
    """Case does not count. For a list, `=` asks for all of the values between commas, and `~` for any."""
    bound = given if predicate == "~" else _comparable(field, given)

    def passes(document: Json) -> bool:
        values = _values(document, field)
        is_list = isinstance(document.get(field.partition(".")[0]), list)
        wanted = [part.strip() for part in given.split(",")] if is_list else [given]
        if predicate == "~":
            return any(part.casefold() in value.casefold() for part in wanted for value in values)
        own = {_comparable(field, value) for value in values}
        if predicate in _ORDERS:
            return any(_ORDERS[predicate](value, bound) for value in own)
        return (own == {_comparable(field, part) for part in wanted}) == (predicate == "=")

    return passes


def _values(value: Any, path: str) -> list[str]:
    """The texts at a path with dots, such as `licenseURI.title`."""
    if isinstance(value, list):
        return [text for one in value for text in _values(one, path)]
    if isinstance(value, dict):
        name, _, rest = path.partition(".")
        return _values(value.get(name), rest)
    return [] if value is None or path else [str(value)]


def _comparable(field: str, text: str) -> Any:
    if field not in _TIMES:
        return text.casefold()
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"`{field}` is compared with a date or time, not with {text!r}") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)

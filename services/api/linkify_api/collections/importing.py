"""Which collections an import's resources go into."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePath
from typing import Self

import sqlalchemy as sa

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats.catalog import Catalog
from linkify.names.slugs import as_slug
from linkify.schemas.uploads import ImportOptions
from linkify_api.caller import Caller
from linkify_api.collections import membership
from linkify_api.db.named import is_taken
from linkify_api.db.tables import collection_imports, collections

UNNAMED = "imported"
"""The collection of a file that has no usable name."""


def refuse_without_resources(options: ImportOptions, source: str | None) -> None:
    if options.collection:
        raise InputError("--collection is for a file that lists resources, and this one lists none", source)


@dataclass(frozen=True)
class CollectionImport:
    caller: Caller
    work: str | None
    rows: dict[str, list[int]]
    """For each collection, the indices of its resources in the catalog, in order."""
    imported_as: dict[str, str]
    """The default name, by the name that stands in for it: see `_in_place_of`."""

    @classmethod
    def plan(cls, conn: sa.Connection, caller: Caller, catalog: Catalog, options: ImportOptions) -> Self:
        if not catalog.resources:
            refuse_without_resources(options, catalog.source)
        every = list(range(len(catalog.resources)))
        lines: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for at, row in enumerate(catalog.resources):
            for name, line in (row.collections or {}).items():
                lines[name].append((line, at))
        if len(lines) > limits.IMPORT_COLLECTIONS:
            cause = (
                f"a file may name {limits.IMPORT_COLLECTIONS:,} collections, and this names {len(lines):,}"
            )
            raise LimitError(cause, catalog.source)
        rows = {name: [at for _, at in sorted(found)] for name, found in lines.items()}
        if options.collection:
            rows[options.collection] = every
        if rows:
            caller.must_add("collections")
        imported_as = {}
        unplaced = [at for at in every if not catalog.resources[at].collections]
        if unplaced and not options.collection and caller.may_add("collections"):
            default = as_slug(catalog.collection or PurePath(options.filename or "").stem) or UNNAMED
            name = _in_place_of(conn, caller, default)
            rows[name], imported_as[name] = sorted({*rows.get(name, []), *unplaced}), default
        if catalog.work and every:  # A new edition reaches every collection that holds the work.
            for name in collections_with(conn, caller, catalog.work):
                rows.setdefault(name, every)
        planned = cls(caller, catalog.work, rows, imported_as)
        planned._check_owners(conn)
        return planned

    def conclude(self, conn: sa.Connection, upload_id: int, resource_ids: list[int]) -> None:
        """`resource_ids` has the node of each of the catalog's resources."""
        self._check_owners(conn)
        for name, rows in self.rows.items():
            membership.record(
                conn,
                name,
                [resource_ids[at] for at in rows],
                imported_as=self.imported_as.get(name, name),
                work=self.work,
                upload_id=upload_id,
                creator_id=self.caller.id,
            )

    def _check_owners(self, conn: sa.Connection) -> None:
        query = sa.select(collections.c.name, collections.c.creator_id)
        for name, creator_id in conn.execute(query.where(collections.c.name.in_(self.rows))):
            self.caller.must_own(creator_id, f"the collection {name!r}")


def collections_with(conn: sa.Connection, caller: Caller, work: str) -> list[str]:
    """Those that hold a work and that the caller may change, the latest first."""
    names = _collections_of(conn, collection_imports.c.work == work)
    return [name for name in names if _may_change(conn, caller, name)]


def _in_place_of(conn: sa.Connection, caller: Caller, default: str) -> str:
    """A default name follows its collection through a rename, and gives way to another actor's collection."""
    if is_taken(conn, collections, default) and _may_change(conn, caller, default):
        return default
    c = collection_imports.c
    callers = sa.true() if caller.admin else c.creator_id == caller.id
    for name in _collections_of(conn, (c.imported_as == default) & callers):
        if _may_change(conn, caller, name):
            return name
    name, number = default, 1
    while is_taken(conn, collections, name):
        number += 1
        name = f"{default[: limits.NAME_LENGTH - 10]}-{number}"
    return name


def _collections_of(conn: sa.Connection, imports: sa.ColumnElement[bool]) -> list[str]:
    """The collections that these imports went into, the latest first."""
    c = collection_imports.c
    query = sa.select(c.collection).where(imports, ~c.undone).group_by(c.collection)
    return list(conn.execute(query.order_by(sa.func.max(c.id).desc())).scalars())


def _may_change(conn: sa.Connection, caller: Caller, name: str) -> bool:
    creator = sa.select(collections.c.creator_id).where(collections.c.name == name)
    return caller.admin or conn.execute(creator).scalar() == caller.id

"""A backup is a zip of JSON: a manifest, and each table's rows in pieces, all from one snapshot.

It names its schema's revision. A restore builds that schema, fills it and then migrates, so a backup opens in
every later release.
"""

import base64
import time
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import orjson
import sqlalchemy as sa
from alembic import command
from alembic.util import CommandError

from linkify.errors import InputError
from linkify_api.actors import first_keys
from linkify_api.backups.access import Access
from linkify_api.db import dialects
from linkify_api.db.bulk import CHUNK
from linkify_api.db.database import Database
from linkify_api.db.migrate import alembic_config
from linkify_api.db.tables import actors, jobs, metadata, nodes, scopes

Progress = Callable[[int, int], None]

_FORMAT = "linkify.backup"
_TYPES: dict[str, Any] = {
    "bool": sa.Boolean,
    "int": sa.BigInteger,
    "float": sa.Double,
    "json": sa.JSON,
    "bytes": sa.LargeBinary,
    "text": sa.Text,
}
_PIECE = {"nodes": 1_000, "findings": 1, "journal": 50, "job_files": 4}
"""Rows in one file of the zip, for the tables whose rows are large."""


def _piece_size(table: sa.Table) -> int | None:
    """Rows in one file of the zip. None for a table that refers to itself, which must go in one file."""
    return (
        None
        if any(key.column.table is table for key in table.foreign_keys)
        else _PIECE.get(table.name, CHUNK)
    )


def _kind(column: sa.Column[Any]) -> str:
    kinds = (
        ("bool", sa.Boolean),
        ("int", sa.Integer),
        ("float", sa.Float),
        ("json", sa.JSON),
        ("bytes", sa.LargeBinary),
    )
    return next((name for name, kind in kinds if isinstance(column.type, kind)), "text")


def back_up(conn: sa.Connection, out: BinaryIO, progress: Progress) -> None:
    revision = conn.execute(sa.text("SELECT version_num FROM alembic_version")).scalar_one()
    total, done, listed = sum(_count(conn, table) for table in metadata.sorted_tables), 0, []
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for table in metadata.sorted_tables:
            kinds = {str(column.name): _kind(column) for column in table.c}
            pieces: list[str] = []
            query = sa.select(
                *(sa.cast(column, sa.Text) if kinds[column.name] == "json" else column for column in table.c)
            )
            key, last = sa.tuple_(*table.primary_key), None
            places = [list(kinds).index(column.name) for column in table.primary_key]
            query = query.order_by(*table.primary_key).limit(_piece_size(table))
            while rows := [
                tuple(row) for row in conn.execute(query if last is None else query.where(key > last)).all()
            ]:
                pieces.append(f"{table.name}/{len(pieces)}.json")
                archive.writestr(
                    pieces[-1], orjson.dumps(rows, default=lambda data: base64.b64encode(data).decode())
                )
                last = sa.tuple_(*(sa.literal(rows[-1][at], table.c[at].type) for at in places))
                progress(done := done + len(rows), total)
            listed.append(
                {
                    "name": table.name,
                    "columns": kinds,
                    "pieces": pieces,
                    "last_id": dialects.last_id(conn, table),
                }
            )
        archive.writestr(
            "manifest.json",
            orjson.dumps({"format": _FORMAT, "revision": revision, "rows": total, "tables": listed}),
        )


def restore(db: Database, file: Path, progress: Progress, *, force: bool) -> str | None:
    """Replace the database with a backup, in one transaction: if the file is faulty, nothing changes.

    Returns a new admin key if no admin could otherwise get in.
    """
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = orjson.loads(archive.read("manifest.json"))
            if manifest["format"] != _FORMAT:
                raise KeyError("format")
            key = db.write_alone_now(_replace_all, archive, manifest, progress, force)
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, orjson.JSONDecodeError) as error:
        raise InputError(f"this is no Linkify backup, or it is damaged ({error})", str(file)) from None
    except CommandError:
        raise InputError("the backup is from a newer Linkify; upgrade this one", str(file)) from None
    db.backend.refresh_statistics()
    return key


def _count(conn: sa.Connection, table: sa.Table) -> int:
    return conn.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()


def _replace_all(
    conn: sa.Connection, archive: zipfile.ZipFile, manifest: dict[str, Any], progress: Progress, force: bool
) -> str | None:
    if not force and (_count(conn, nodes) or _count(conn, actors) > 2):
        raise InputError("the database holds data, which a restore replaces; add --force if that is meant")
    access = Access.read(conn)
    dialects.drop_everything(conn, [table.name for table in reversed(metadata.sorted_tables)])
    command.upgrade(alembic_config(conn), manifest["revision"])
    for listed in reversed(manifest["tables"]):
        conn.execute(sa.table(listed["name"]).delete())  # Drop the rows that the migrations inserted.
    done = 0
    for listed in manifest["tables"]:
        for piece in listed["pieces"]:
            rows = orjson.loads(archive.read(piece))
            _insert(conn, listed["name"], listed["columns"], rows)
            progress(done := done + len(rows), manifest["rows"])
        if listed["last_id"]:
            dialects.set_last_id(conn, listed["name"], listed["last_id"])
    command.upgrade(alembic_config(conn), "head")
    access.carry_over(conn)
    # Cursors and deltas from after the backup refer to history that is gone. Restarting the counters from the clock
    # makes the API answer all older ones with 410 or 409.
    now = sa.literal(int(time.time() * 1000), sa.BigInteger)
    conn.execute(actors.update().values(counter=now, forgotten=now))
    conn.execute(scopes.update().values(revision=now, lease=None, held_until=0))
    # Running a backup's unfinished jobs could redo the very change that the restore takes back.
    unfinished = jobs.update().where(jobs.c.ended_at.is_(None))
    conn.execute(unfinished.values(state="cancelled", ended_at=time.time(), lease=None))
    return first_keys.ensure_admin(conn)


def _insert(conn: sa.Connection, name: str, columns: dict[str, str], rows: list[list[Any]]) -> None:
    types = {column: _TYPES[kind] for column, kind in columns.items()}
    table = sa.table(name, *(sa.column(column, kind) for column, kind in types.items()))
    if "bytes" not in columns.values():
        conn.execute(
            table.insert().from_select(list(types), sa.select(dialects.given_rows(conn, rows, **types)))
        )
        return
    decoders: dict[str, Callable[[str], Any]] = {"bytes": base64.b64decode, "json": orjson.loads}
    for row in rows:
        values = {
            column: decoders[kind](cell) if kind in decoders else cell
            for (column, kind), cell in zip(columns.items(), row, strict=True)
            if cell is not None
        }
        conn.execute(table.insert().values(dict.fromkeys(columns, sa.null()) | values))

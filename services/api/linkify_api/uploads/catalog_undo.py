"""Undoing what an upload did to nodes, vocabularies and actors. All of it is in a write that runs alone."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, cast

import numpy as np
import orjson
import sqlalchemy as sa

from linkify.schemas.uploads import Counts
from linkify_api.actors import service as actor_service
from linkify_api.caller import Caller
from linkify_api.db.bulk import read_columns
from linkify_api.db.dialects import int_rows
from linkify_api.db.named import is_taken
from linkify_api.db.tables import (
    actors,
    addresses,
    invitations,
    journal,
    keys,
    nodes,
    scopes,
    vocabularies,
)
from linkify_api.ledger import catalog_log, retraction
from linkify_api.ledger.batches import mark_stale
from linkify_api.ledger.catalog_log import ENTRIES, CatalogLog, Row, images, rows_of
from linkify_api.ledger.edits import apply_now
from linkify_api.ledger.journal import expired, statements
from linkify_api.nodes import store
from linkify_api.nodes.addresses import look_up
from linkify_api.nodes.draft import Draft
from linkify_api.nodes.service import mark_deleted
from linkify_api.problems import ConflictError
from linkify_api.vocabularies import service as vocabulary_service

Keys = defaultdict[str, set[Any]]
"""Keys of rows, by table."""
Cell = tuple[str, Any, str]
_MARK = "edited:"


class CatalogUndo:
    """Undoes one upload or, if `undone` is false, lets it count again."""

    def __init__(self, conn: sa.Connection, caller: Caller, upload_id: int, undone: bool) -> None:
        self.conn, self.caller, self.upload_id, self.undone = conn, caller, upload_id, undone
        self.log = CatalogLog(is_undo=True)
        self.counts: dict[str, Counts] = defaultdict(Counts)
        self.notes: list[str] = []
        kept = conn.execute(ENTRIES.where(journal.c.data.is_not(None))).all()
        self.logs = [(entry, catalog_log.load(conn, entry.id)) for entry in kept]
        self.own = [log for entry, log in self.logs if entry.staging_id == upload_id]
        # An import that was undone after this one holds values that this one's before-images lack.
        since = [entry.at for entry, log in self.logs if entry.staging_id == upload_id and log.cells]
        lost = ENTRIES.where(journal.c.data.is_(None))
        if since and conn.execute(lost.where(journal.c.turned_at > since[0])).first():
            raise expired()

    def revive(self) -> None:
        """Before the votes return: put back what the upload needs and an undo has removed."""
        if self.undone:
            return
        removed: dict[str, dict[Any, Row]] = defaultdict(dict)
        for _, log in self.logs:
            for table, rows in log.removed.items():
                removed[table] |= {row.get("id", row.get("name")): row for row in rows}
            for table, revived in log.revived.items():
                for key in revived:
                    removed[table].pop(key, None)
        needed = self._needed(self.own, journal.c.staging_id == self.upload_id)
        back = {"nodes": [row for key, row in removed["nodes"].items() if key in needed["nodes"]]}
        needed["vocabularies"] |= {row["vocabulary"] for row in back["nodes"]}
        needed["vocabularies"] |= {
            removed["scopes"].get(key, {}).get("vocabulary") for key in needed["scopes"]
        }
        for table, target in (("vocabularies", vocabularies), ("actors", actors)):
            back[table] = [row for key, row in removed[table].items() if key in needed[table]]
            for row in back[table]:
                if is_taken(self.conn, target, row["name"]):
                    raise _taken(row["name"])
                self.conn.execute(target.insert().values(row))
                self.counts[table].added += 1
        names = {row["name"] for row in back["vocabularies"]}
        back["scopes"] = [row for row in removed["scopes"].values() if row["vocabulary"] in names]
        for row in back["scopes"]:
            self.conn.execute(scopes.update().where(scopes.c.id == row["id"]).values(row))
            mark_stale(self.conn, scopes.c.id == row["id"])
        self._revive_nodes(back["nodes"])
        self.log.revived = {table: [row.get("id", row.get("name")) for row in back[table]] for table in back}

    def conclude(self) -> None:
        """After the votes and the journal's marks: remove what is unused, and restore what was overwritten."""
        undone = set(self.conn.execute(sa.select(journal.c.staging_id).where(journal.c.undone)).scalars())
        makers = [log for entry, log in self.logs if entry.staging_id and entry.staging_id in undone]
        active = [log for entry, log in self.logs if not (entry.staging_id and entry.staging_id in undone)]
        needed: Keys = defaultdict(set)
        if any(log.made_nodes or any(log.made.values()) for log in makers):
            uploads = {entry.staging_id for entry, log in self.logs if log.made_nodes or log.made} & undone
            first = sa.select(sa.func.min(journal.c.id)).where(journal.c.staging_id.in_(uploads))
            later = journal.c.id >= self.conn.execute(first).scalar_one()
            automatic = sa.func.coalesce(journal.c.actor_id, 0).in_(retraction.automatic_actors(self.conn))
            needed = self._needed(active, later & ~journal.c.undone & ~automatic)
        self._remove_nodes({node for log in makers for node in log.made_nodes}, needed["nodes"])
        self._restore_cells(undone - {None})
        self._remove_vocabularies([row for log in makers for row in log.made.get("vocabularies", [])], needed)
        self._remove_actors([row for log in makers for row in log.made.get("actors", [])], needed["actors"])

    def _needed(self, logs: list[CatalogLog], which: sa.ColumnElement[bool]) -> Keys:
        needed: Keys = defaultdict(set)
        for log in logs:
            needed["nodes"].update(log.made_nodes)
            for table, named in log.named.items():
                needed[table].update(named)
            for table, rows in log.made.items():
                needed[table].update(row.get("id", row["name"]) for row in rows)
        for scope_id, statement in statements(self.conn, which):
            needed["nodes"].update(statement.nodes().tolist())
            needed["actors"].update(statement.actors.tolist())
            needed["scopes"].add(scope_id)
        return needed

    def _revive_nodes(self, rows: list[Row]) -> None:
        for name in {row["vocabulary"] for row in rows} - {None}:
            if not is_taken(self.conn, vocabularies, name):
                raise ConflictError(f"The vocabulary {name!r} has been deleted since. Upload the file again.")
        drafts = {row["id"]: _draft(row) for row in rows}
        for address in look_up(
            self.conn, [address for draft in drafts.values() for address in draft.addresses()]
        ):
            raise _taken(address)
        edits = {key: (draft.changed(status="deleted"), draft) for key, draft in drafts.items()}
        store.change(self.conn, self.caller, edits)
        for borrowed in (False, True):
            former = {
                address: row["id"] for row in rows for address, kind in row["addresses"] if kind == borrowed
            }
            store.point(self.conn, former, over=False, borrowed=borrowed)
        for row in rows:
            self.counts[_things(row)].added += 1

    def _remove_nodes(self, made: set[int], needed: set[int]) -> None:
        conn, spare = self.conn, made - needed
        spare -= set(
            read_columns(conn, sa.select(nodes.c.merged_into).where(nodes.c.status == "merged"))[0].tolist()
        )
        for edit in retraction.on_nodes(conn, _ids(conn, spare)) if spare else []:
            said = edit.dropped[~np.isin(edit.dropped.actor, retraction.automatic_actors(conn))]
            spare -= {*said.source.tolist(), *said.target.tolist()}
        own = {node for log in self.own for node in log.made_nodes}
        if self.undone and (kept := len(own - spare)):
            self.notes.append(
                f"{kept:,} of the resources and concepts that it made stay: they have been used since."
            )
        found = images(conn, spare)
        rows = {key: row for key, row in found["nodes"].items() if row["status"] not in ("merged", "deleted")}
        if not rows:
            return
        for row in rows.values():
            row["addresses"] = []
            self.counts[_things(row)].removed += 1
        for address, image in found["addresses"].items():
            node_id, borrowed = image["owner"]
            rows[node_id]["addresses"].append((address, borrowed))
        self.log.removed["nodes"] = list(rows.values())
        store.mark_scopes_of(conn, list(rows))
        apply_now(conn, retraction.on_nodes(conn, _ids(conn, rows)))
        mark_deleted(conn, _ids(conn, rows))

    def _restore_cells(self, undone: set[int | None]) -> None:
        """Give each cell that the upload set the value that the other imports, and people, would have left."""
        chosen = {cell[:3] for log in self.own for cell in _cells(log)}
        revived = set(self.log.revived.get("nodes", []))
        wanted: dict[Cell, Any] = {}
        stored: dict[Cell, Any] = {}
        reworked: set[int] = set()  # The nodes that a person has edited since an upload set their status.
        for entry, log in self.logs:
            reworked.update([] if entry.staging_id else log.named.get("nodes", []))
            for table, key, column, before, after in _cells(log):
                if column == "status":
                    reworked.discard(key)
                if (cell := (table, key, column)) in chosen or (table == "nodes" and key in revived):
                    if cell not in stored or before != stored[cell]:  # A person has edited it.
                        wanted[cell] = before
                    if not log.is_undo and entry.staging_id not in undone:
                        wanted[cell] = after
                    stored[cell] = after
        node_ids = {key for table, key, _ in wanted if table == "nodes"}
        for (table, _, _), owner in [*wanted.items(), *stored.items()]:
            node_ids.update(owner[:1] if table == "addresses" and owner else [])
        names = {key for table, key, _ in wanted if table == "vocabularies"}
        now = images(self.conn, node_ids, names)
        changes: dict[str, dict[Any, Row]] = {table: defaultdict(dict) for table in now}
        for (table, key, column), value in wanted.items():
            row = now[table].get(key, {})
            if column.startswith(_MARK):
                marks = _marks((row | changes[table].get(key, {})).get("edited"))
                if marks.pop(name := column.removeprefix(_MARK), None) == stored[table, key, column] != value:
                    marks |= {name: value} if value else {}
                    changes[table][key]["edited"] = (
                        (orjson.dumps(marks).decode() if table == "nodes" else marks) if marks else None
                    )
            elif row.get(column) == stored[table, key, column] != value:
                changes[table][key][column] = value
        present = {
            key: row for key, row in now["nodes"].items() if row["status"] not in ("merged", "deleted")
        }
        for key in reworked & changes["nodes"].keys() & present.keys():
            if present[key]["status"] == "proposed":  # No admin has seen what its suggester wrote since.
                del changes["nodes"][key]
                self.notes.append(f"The suggestion {present[key]['url']} has been edited, and stays pending.")
        drafts = self._change_nodes(present, changes["nodes"])
        self._change_addresses(drafts, changes["addresses"])
        for name in changes["vocabularies"].keys() & now["vocabularies"].keys():
            values = changes["vocabularies"][name]
            self.conn.execute(vocabularies.update().where(vocabularies.c.name == name).values(values))
            self.counts["vocabularies"].changed += 1
        self.log.compare(now, images(self.conn, node_ids, names), {})

    def _change_nodes(self, rows: dict[int, Row], changes: dict[int, Row]) -> dict[int, Draft]:
        """Write the changes to these nodes, and return the nodes as they then are."""
        drafts, edits = {key: _draft(row) for key, row in rows.items()}, {}
        for key in changes.keys() & rows.keys():
            values = changes[key]
            if "text" not in values and values.get("markup") and not rows[key]["markup"]:
                del values["markup"]  # It shows a text that a person has replaced.
            edits[key] = drafts[key], _draft(rows[key] | values)
            drafts[key] = edits[key][1]
            self.counts[_things(rows[key])].changed += bool(values.keys() - {"position"})
            if others := {name: value for name, value in values.items() if not hasattr(drafts[key], name)}:
                self.conn.execute(nodes.update().where(nodes.c.id == key).values(others))
        store.change(self.conn, self.caller, edits, takes="former")
        return drafts

    def _change_addresses(self, drafts: dict[int, Draft], changes: dict[str, Row]) -> None:
        current = {address for draft in drafts.values() for address in draft.addresses()}
        for address in changes.keys() - current:
            if not (owner := changes[address]["owner"]):
                self.conn.execute(addresses.delete().where(addresses.c.address == address))
            elif owner[0] in drafts:
                taken = look_up(self.conn, [address]).get(address)
                over = taken is not None and taken.id in drafts
                store.point(self.conn, {address: owner[0]}, over=over, borrowed=owner[1])

    def _remove_vocabularies(self, made: list[Row], needed: Keys) -> None:
        for row in made:
            name = row["name"]
            query = sa.select(scopes.c.id, scopes.c.name, scopes.c.vocabulary).where(
                scopes.c.vocabulary == name
            )
            its_scopes = [
                {"id": key, "name": named, "vocabulary": name} for key, named, _ in self.conn.execute(query)
            ]
            concepts = sa.select(nodes.c.id).where(nodes.c.vocabulary == name, nodes.c.status != "deleted")
            if (
                name not in needed["vocabularies"]
                and self._is_as_made("vocabularies", name, row)
                and not any(scope["id"] in needed["scopes"] for scope in its_scopes)
                and not self.conn.execute(concepts.limit(1)).first()
            ):
                vocabulary_service.delete(self.conn, self.caller, name, force=True)
                self.log.removed.setdefault("scopes", []).extend(its_scopes)
                self._note_removed("vocabularies", row)

    def _remove_actors(self, made: list[Row], needed: set[int]) -> None:
        holders = (keys.c.actor_id, invitations.c.actor_id, actors.c.owner_id)
        for row in made:
            if (
                row["id"] not in needed
                and self._is_as_made("actors", row["id"], row)
                and not any(
                    self.conn.execute(sa.select(one).where(one == row["id"])).first() for one in holders
                )
            ):
                actor_service.delete(self.conn, row["name"], force=False)
                self._note_removed("actors", row)

    def _is_as_made(self, table: str, key: Any, made: Row) -> bool:
        now = rows_of(self.conn, table, [key]).get(key)
        return now is not None and all(now.get(column) == value for column, value in made.items())

    def _note_removed(self, table: str, row: Row) -> None:
        self.log.removed.setdefault(table, []).append(row)
        self.counts[table].removed += 1


def _cells(log: CatalogLog) -> Iterator[tuple[str, Any, str, Any, Any]]:
    """Each mark in `edited` is a cell of its own, so that it returns with the field that it protects."""
    for table, key, column, before, after in log.cells:
        if column != "edited":
            yield table, key, column, before, after
            continue
        old, new = _marks(before), _marks(after)
        for name in old | new:
            if old.get(name) != new.get(name):
                yield table, key, _MARK + name, old.get(name), new.get(name)


def _marks(edited: str | dict[str, str] | None) -> dict[str, str]:
    """The marks of an `edited` column, which for a node is JSON text."""
    return dict(orjson.loads(edited) if isinstance(edited, str) else edited or {})


def _ids(conn: sa.Connection, ids: Collection[int]) -> sa.Select[Any]:
    return sa.select(int_rows(conn, id=np.array(sorted(ids), np.int64)).c.id)


def _draft(row: Row) -> Draft:
    return Draft.stored(cast(sa.RowMapping, dict.fromkeys(nodes.c.keys()) | row))


def _things(node: Row) -> str:
    return "concepts" if node["vocabulary"] else "resources"


def _taken(name: str) -> ConflictError:
    return ConflictError(
        f"{name!r} was removed by an undo and has been made anew since. Upload the file again."
    )

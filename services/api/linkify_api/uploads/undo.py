"""Undoing an upload or an import. An undo is an upload itself, and undoing it lets the first count again."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import sqlalchemy as sa

from linkify.schemas.uploads import Counts, Receipt
from linkify_api.caller import Caller
from linkify_api.collections import membership
from linkify_api.db.bulk import among
from linkify_api.db.tables import actors, batches, journal, scopes, stagings, uploads
from linkify_api.ledger import undo as replay
from linkify_api.ledger.batches import Writer
from linkify_api.ledger.catalog_log import ENTRIES
from linkify_api.ledger.edits import Edit, apply_now
from linkify_api.ledger.journal import HEADS, data_of, expired, set_undone, statements
from linkify_api.ledger.staging import Staging, wait_for_uploads
from linkify_api.ledger.statements import Run, within
from linkify_api.problems import NotFoundError
from linkify_api.scopes.service import EXISTING
from linkify_api.uploads import creating
from linkify_api.uploads.catalog_undo import CatalogUndo


def reaches_catalog(conn: sa.Connection, upload_id: int) -> bool:
    """Whether the undo may remove or restore nodes: the upload's own, or an undone upload's that it uses."""
    c = journal.c
    original = _original(_undone_by(conn), upload_id)
    return conn.execute(ENTRIES.where((c.staging_id == original) | c.undone).limit(1)).first() is not None


def votes_only(staging: Staging, caller: Caller, upload_id: int) -> Receipt:
    """Undo an upload that changed only votes. The undo is staged, so other writes go on."""
    read = staging.db.read_now
    writers = read(read(_Undo.plan, caller, upload_id).writers)
    staging.claim(writers)
    undo = read(_Undo.plan, caller, upload_id)  # Another undo may have finished while this one waited.
    if undo.is_done:
        staging.finish(lambda conn: None)
        return undo.receipt
    for edit in read(lambda conn: list(undo.edits(conn, staging.step, writers))):
        staging.stage(edit)

    def conclude(conn: sa.Connection) -> Receipt:
        undo.mark(conn, batches.c.staging_id == staging.id)
        return undo.record(conn, staging.id, among(conn, scopes.c.id, [scope for scope, _ in writers]))

    return staging.finish(conclude)


def with_catalog(conn: sa.Connection, caller: Caller, upload_id: int) -> Receipt:
    """Undo an upload that also changed nodes. Call it in a write that runs alone."""
    undo = _Undo.plan(conn, caller, upload_id)
    if undo.is_done:
        return undo.receipt
    wait_for_uploads(conn)
    versions = dict(conn.execute(sa.select(scopes.c.id, scopes.c.version)).all())
    catalog = CatalogUndo(conn, caller, undo.original, undo.undone)
    catalog.revive()
    written = apply_now(conn, list(undo.edits(conn, within(conn), undo.writers(conn))))
    undo.mark(conn, among(conn, batches.c.id, written))
    catalog.conclude()
    # Uploads are numbered by the sequence of stagings.
    number = stagings.insert().values(alive_at=0, aborted=False, made={}).returning(stagings.c.id)
    undo_id: int = conn.execute(number).scalar_one()
    conn.execute(stagings.delete().where(stagings.c.id == undo_id))
    conn.execute(batches.update().where(among(conn, batches.c.id, written)).values(staging_id=undo_id))
    catalog.log.save(conn, undo_id)
    undo.receipt.counts |= catalog.counts | membership.set_undone(conn, undo.original, undo.undone)
    undo.receipt.notes += catalog.notes
    now = conn.execute(sa.select(scopes.c.id, scopes.c.version))
    changed = [scope_id for scope_id, version in now if version != versions[scope_id]]
    return undo.record(conn, undo_id, among(conn, scopes.c.id, changed))


@dataclass
class _Undo:
    caller: Caller
    upload_id: int
    original: int
    """The upload itself or, if that is an undo, the upload at the start of the chain."""
    undone: bool
    """Whether the original upload ends up undone."""
    is_done: bool
    """Whether there is nothing to do."""
    receipt: Receipt = field(
        default_factory=lambda: Receipt(counts={"votes": Counts(), "coverage": Counts()})
    )

    @staticmethod
    def plan(conn: sa.Connection, caller: Caller, upload_id: int) -> "_Undo":
        creator = conn.execute(sa.select(uploads.c.creator_id).where(uploads.c.id == upload_id)).scalar()
        if creator is None:
            raise NotFoundError(
                f"No upload has the id {upload_id}, or it is older than the history that is kept."
            )
        caller.must_own(creator, "this upload")
        undoes = _undone_by(conn)
        original = _original(undoes, upload_id)
        forgotten = sa.select(batches.c.id).join(actors).where(batches.c.number <= actors.c.forgotten)
        entries = conn.execute(HEADS.where(journal.c.staging_id == original)).all()
        if not entries or conn.execute(forgotten.where(batches.c.staging_id == upload_id).limit(1)).first():
            raise expired()
        data_of(conn, entries[0].id)  # Refuses if it has been purged.
        cancelled = {upload_id, *_in_force(undoes, upload_id)}
        undo = _Undo(
            caller, upload_id, original, original in cancelled, (original in cancelled) == entries[0].undone
        )
        if entries[0].kind == "batch" and undo.undone:
            undo.receipt.notes.append(
                "An earlier release stored this upload, and kept no record of the nodes that it made or changed."
                " They stay as they are."
            )
        return undo

    @property
    def _entries(self) -> sa.ColumnElement[bool]:
        return journal.c.staging_id == self.original

    def writers(self, conn: sa.Connection) -> set[Writer]:
        c = journal.c
        single = sa.select(c.scope_id, c.actor_id).where(self._entries, c.actor_id.is_not(None))
        found = {(scope_id, actor_id) for scope_id, actor_id in conn.execute(single)}
        for scope_id, statement in statements(conn, self._entries, c.actor_id.is_(None)):
            found |= {(scope_id, actor) for actor in statement.actors.tolist()}
        scope_ids = set(conn.execute(sa.select(scopes.c.id).where(EXISTING)).scalars())
        actor_ids = set(conn.execute(sa.select(actors.c.id)).scalars())
        found = {(scope, actor) for scope, actor in found if scope in scope_ids and actor in actor_ids}
        for _, actor_id in found:
            self.caller.must_own(actor_id, "these votes")
        return found

    def edits(self, conn: sa.Connection, run: Run, writers: set[Writer]) -> Iterator[Edit]:
        """Yields the edits of the undo, and counts them in the receipt."""
        by_scope = defaultdict(list)
        for scope_id, actor_id in sorted(writers):
            by_scope[scope_id].append(actor_id)
        for scope_id, actor_ids in by_scope.items():
            for edit in replay.edits(conn, run, scope_id, actor_ids, self._entries, self.undone):
                self.receipt.counts[edit.ledger.table.name] += edit.counts().model_copy(
                    update={"unchanged": 0}
                )
                yield edit

    def mark(self, conn: sa.Connection, written: sa.ColumnElement[bool]) -> None:
        """Mark the original in the journal. Links that return to a work are the work's, for its next edition."""
        set_undone(conn, self._entries, self.undone)
        its_work = sa.select(batches.c.work).where(batches.c.staging_id == self.original).limit(1)
        conn.execute(batches.update().where(written).values(work=conn.execute(its_work).scalar()))

    def record(self, conn: sa.Connection, undo_id: int, changed: sa.ColumnElement[bool]) -> Receipt:
        creating.add_to_history(
            conn, undo_id, self.caller, f"undo of {self.upload_id}", self.receipt, self.upload_id
        )
        scope_ids = list(conn.execute(sa.select(scopes.c.id).where(changed, EXISTING)).scalars())
        notes = self.receipt.notes
        if not self.receipt.lines():
            notes = [*notes, "Nothing has changed: other uploads or votes say the same, or have replaced it."]
        update = {"upload": undo_id, "versions": creating.versions(conn, scope_ids), "notes": notes}
        return self.receipt.model_copy(update=update)


def _undone_by(conn: sa.Connection) -> dict[int, int]:
    """For each undo, the upload that it undid."""
    query = sa.select(uploads.c.id, uploads.c.undoes).where(uploads.c.undoes.is_not(None))
    return dict(conn.execute(query).all())


def standing_undos(conn: sa.Connection) -> dict[int, int]:
    """For each upload that is undone now, its undo."""
    return _in_force(_undone_by(conn))


def _in_force(undoes: dict[int, int], without: int | None = None) -> dict[int, int]:
    """For each upload, its latest undo that is neither undone itself nor `without`."""
    found: dict[int, int] = {}
    for later, earlier in sorted(undoes.items(), reverse=True):
        if later not in found and later != without:
            found.setdefault(earlier, later)
    return found


def _original(undoes: dict[int, int], upload_id: int) -> int:
    while upload_id in undoes:
        upload_id = undoes[upload_id]
    return upload_id

"""Which stored course a file is a copy or an edition of. Its content decides, since file names come and go."""

from collections import Counter
from dataclasses import dataclass

import orjson
import sqlalchemy as sa

from linkify.formats.catalog import COURSE
from linkify.formats.courses.course import Course
from linkify.formats.courses.outline import NAME_LENGTH, ROOT, Entry, file_stem, outline
from linkify_api.caller import Caller
from linkify_api.db.dialects import given_rows
from linkify_api.db.tables import collection_imports, nodes
from linkify_api.imports.courses.pairing import Pairing, has_content
from linkify_api.imports.courses.stored import stored_parts
from linkify_api.nodes.reading import SHOWN

_MOST_CANDIDATES = 5
_SAMPLE = 2_000


@dataclass(frozen=True)
class Candidate:
    name: str
    pairing: Pairing
    same_id: bool | None
    """None unless both have an id."""
    same_file: bool
    is_guess: bool
    """Whether only likeness speaks for it: not its id, the name of its latest file, or the user."""

    @property
    def of_stored(self) -> float:
        """The share of the stored course that the file has."""
        live = sum(part.is_live and has_content(part) for part in self.pairing.stored.values())
        return self.pairing.shared / live if live else 1.0

    @property
    def of_file(self) -> float:
        """The share of the file that the stored course has, or has had."""
        size = sum(map(has_content, self.pairing.entries))
        if not size:  # Only headings.
            return (len(self.pairing.pairs) - 1) / (len(self.pairing.entries) - 1 or 1)
        return (self.pairing.shared + self.pairing.returning) / size

    def losses(self) -> tuple[int, int]:
        """How many of the stored course's parts with content an update would retire, and how many reword."""
        now = {part: entry for entry, part in self.pairing.pairs.items()}
        live = [part for part in self.pairing.stored.values() if part.is_live and has_content(part)]
        reworded = sum(
            part in now and part.is_own and now[part].fingerprint != part.fingerprint for part in live
        )
        return sum(part not in now for part in live), reworded

    def is_same(self, *, in_named_collection: bool) -> bool:
        of_stored, of_file = self.of_stored, self.of_file
        if self.same_id is False and not in_named_collection:
            return False
        if self.same_id and of_file:
            return True
        if self.same_file:
            return of_file > 0 and max(of_stored, of_file) >= (0.25 if in_named_collection else 0.5)
        if in_named_collection:
            return of_stored > 0.5 and of_file > 0
        return of_stored >= 0.6 and of_file >= 0.5


def candidates(
    conn: sa.Connection,
    course: Course,
    entries: list[Entry],
    source: str,
    collection: str | None,
    owner: int | None,
) -> list[Candidate]:
    """The few stored courses that are most like this one, the likest first."""
    query = sa.select(nodes.c.work, nodes.c.details).where(
        nodes.c.work > COURSE, nodes.c.work < COURSE[:-1] + ";", nodes.c.kind == ROOT, SHOWN
    )
    if owner is not None:
        query = query.where(nodes.c.creator_id == owner)
    if collection:
        c = collection_imports.c
        held = sa.select(c.work).where(c.collection == collection, ~c.undone)
        query = query.where(nodes.c.work.in_(held) | (nodes.c.work == COURSE + collection[:NAME_LENGTH]))
    roots = {
        work: orjson.loads(details or "{}") for work, details in conn.execute(query.order_by(nodes.c.id))
    }
    if not roots:
        return []
    overlap = _overlap(conn, entries)

    def same_id(work: str) -> bool | None:
        return roots[work]["id"] == course.id if course.id and roots[work].get("id") else None

    def same_file(work: str) -> bool:
        return bool(file_stem(source) == roots[work].get("file"))

    def is_guess(work: str) -> bool:
        latest = roots[work].get("latest_file", roots[work].get("file"))
        return not (same_id(work) or file_stem(source) == latest or (collection and len(roots) == 1))

    hints = {work: (overlap[work], bool(same_id(work)), same_file(work)) for work in roots}
    likely = [work for work in roots if collection or any(hints[work])]
    found = [
        Candidate(
            name, Pairing(entries, stored_parts(conn, name)), same_id(work), same_file(work), is_guess(work)
        )
        for work in sorted(likely, key=hints.__getitem__, reverse=True)[:_MOST_CANDIDATES]
        for name in [work.removeprefix(COURSE)]
    ]
    return sorted(found, key=lambda one: (bool(one.same_id), one.of_stored + one.of_file), reverse=True)


def _overlap(conn: sa.Connection, entries: list[Entry]) -> Counter[str]:
    """For each work, how many of a sample of these parts it has word for word."""
    prints = sorted({entry.fingerprint for entry in entries[1:]})[:_SAMPLE]
    if not prints:
        return Counter()
    given = given_rows(conn, [(one,) for one in prints], uri=sa.Text)
    query = sa.select(nodes.c.work).where(
        nodes.c.uri.in_(sa.select(given.c.uri)), nodes.c.uri.is_not(None), SHOWN
    )
    return Counter(conn.execute(query).scalars())


def recognise(
    conn: sa.Connection,
    caller: Caller,
    course: Course,
    entries: list[Entry],
    source: str,
    collection: str | None,
) -> Candidate | None:
    """The course that an import by this caller updates."""
    found = candidates(conn, course, entries, source, collection, None if caller.admin else caller.id)
    return next((one for one in found if one.is_same(in_named_collection=bool(collection))), None)


def resources_by_place(
    conn: sa.Connection, course: Course, source: str, collection: str | None = None
) -> dict[str, int]:
    """The id of the live resource that each `Part.place` of a file is. It changes nothing.

    The file may be an edit or a piece of what was imported, or a folder whose files went into `collection` one by
    one. The result is empty if no stored course has half of it.
    """
    entries = outline(course, file_stem(source))
    found = candidates(conn, course, entries, source, collection, None)
    if collection:
        chosen = [one for one in found if one.of_file]
    else:
        same = [one for one in found if one.is_same(in_named_collection=False)]
        chosen = (same or [one for one in found if one.of_file >= 0.5])[:1]
    return {
        part.place: stored.node
        for one in reversed(chosen)
        for entry, stored in one.pairing.pairs.items()
        if stored.is_live
        for part in entry.parts
    }

"""Which stored node each row of an import is about."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from linkify.errors import InputError
from linkify.formats.catalog import Catalog, ConceptRow, ResourceRow
from linkify.names.labels import normal_label
from linkify.names.urls import is_url
from linkify_api.db.bulk import among, chunks
from linkify_api.db.tables import nodes
from linkify_api.imports import rewording
from linkify_api.imports.sharing import Sharing, qualified
from linkify_api.nodes import labels
from linkify_api.nodes.addresses import Found, candidates, key_address, look_up
from linkify_api.nodes.draft import Draft
from linkify_api.nodes.reading import IS_CONCEPT
from linkify_api.problems import ConflictError, ForbiddenError
from linkify_api.uploads.resolving import new_resource


@contextmanager
def at_line(catalog: Catalog, line: int) -> Iterator[None]:
    """Makes a refusal name the file and the line."""
    try:
        yield
    except (InputError, ConflictError) as error:
        raise InputError(getattr(error, "cause", str(error)), catalog.source, line) from None
    except ForbiddenError as error:
        raise ForbiddenError(str(InputError(str(error), catalog.source, line))) from None


@dataclass(slots=True, eq=False)
class ImportRow:
    """What one row asks for."""

    line: int
    addresses: list[str]
    """Where its node may be, best first. The import's links name it by these."""
    blank: Draft | None
    """The node before the row's fields are set, if there is enough to make it."""
    given: dict[str, Any]
    node: int | None = None
    borrowed: bool = False
    """The row matches a twin, a merge's survivor or another book's node, which the import must not change."""
    twin: "ImportRow | None" = None
    """An earlier row whose new node stands for this one."""
    former_uri: str | None = None
    """The URI that its concept has if it was stored before its module's id was found to be another book's."""


def concept_row(
    catalog: Catalog, row: ConceptRow, vocabulary: str, position: int, sharing: Sharing
) -> ImportRow:
    former_uri = row.uri if row.module in sharing.clashing else None
    given: dict[str, Any] = {
        "title": row.label,
        "text": row.description,
        "aliases": row.aliases,
        "uri": qualified(former_uri, catalog.work or "") if former_uri else row.uri,
    }
    given |= {
        "codes": row.codes,
        "grades": row.grades,
        "identifier": row.identifier,
        "details": row.details or None,
    }
    with at_line(catalog, row.line):
        blank = Draft.concept(vocabulary, row.key)
    given = _given(None if row.shared else catalog.work, given, position)
    return ImportRow(row.line, [blank.url], blank, given, former_uri=former_uri)


def resource_row(
    catalog: Catalog, row: ResourceRow, base_url: str | None, position: int, sharing: Sharing
) -> ImportRow:
    key = qualified(row.key, catalog.work or "") if row.key and row.key in sharing.clashing else row.key
    given: dict[str, Any] = {
        "title": row.title,
        "kind": row.kind,
        "text": row.text,
        "minutes": row.minutes,
        "key": key,
    }
    given |= {"markup": row.markup, "details": row.details, "uri": row.uri}
    if catalog.course:  # Its URLs are normalised, and may be paths on this server.
        given = _given(catalog.work, given | {"url": row.url}, position)
        return ImportRow(0, [key_address(key or ""), row.url], Draft("resource", row.url, row.url), given)
    with at_line(catalog, row.line):
        places = candidates(row.url, "resource", base_url=base_url)
    blank = new_resource(row.url, places) if base_url or is_url(row.url) else None
    if key:  # The key is the stabler name: a new URL beside a known key is a move.
        # A course's address on this server is stored without its host, and stays so.
        is_new_url = is_url(row.url) and key_address(key) not in places
        given["url"] = blank.url if blank and is_new_url else None
        places.insert(0, key_address(key))
    shared = sharing.shared.get(row.key or "")
    given = _given(catalog.work, given, position)
    return ImportRow(row.line, places, blank, given, shared, shared is not None)


def _given(work: str | None, given: dict[str, Any], position: int) -> dict[str, Any]:
    if not work:
        return {name: value for name, value in given.items() if value is not None}
    # An edition is the whole truth about its nodes, so what it leaves out is emptied.
    kept = {
        name: value
        for name, value in given.items()
        if value is not None or name not in ("title", "kind", "url", "identifier")
    }
    return kept | {"work": work, "position": position, "status": "live", "successor": None}


def _normal(draft: Draft | None) -> set[str]:
    return set(map(normal_label, draft.labels() if draft else []))


class Matcher:
    def __init__(self, conn: sa.Connection, catalog: Catalog, incoming_rows: list[ImportRow]) -> None:
        self.conn, self.catalog, self.incoming_rows = conn, catalog, incoming_rows
        self.at = look_up(conn, {address for incoming in incoming_rows for address in incoming.addresses})
        self.stored: dict[int, tuple[Draft, int]] = {}
        """The drafts and creators of the nodes that matter."""
        self.successors: dict[int, ImportRow] = {}
        """For a concept that the edition drops, the row that may be its new wording."""
        self.load([found.id for found in self.at.values()])

    def load(self, ids: list[int]) -> None:
        wanted = sorted(set(ids) - set(self.stored))
        for part in chunks(len(wanted)):
            for row in self.conn.execute(
                sa.select(nodes).where(among(self.conn, nodes.c.id, wanted[part]))
            ).mappings():
                self.stored[row["id"]] = Draft.stored(row), row["creator_id"]

    def merged(self) -> dict[int | None, list[Draft]]:
        """What has been merged into each of the matched nodes."""
        found = defaultdict(list)
        query = sa.select(nodes).where(
            nodes.c.merged_into.is_not(None), among(self.conn, nodes.c.merged_into + 0, sorted(self.stored))
        )
        for row in self.conn.execute(query.order_by(nodes.c.id)).mappings():
            found[row["merged_into"]].append(Draft.stored(row))
        return found

    def match_resources(self) -> None:
        for incoming in self.incoming_rows:
            if incoming.node:
                continue
            hits = [(address, self.at[address]) for address in incoming.addresses if address in self.at]
            if self.catalog.work and "key" in incoming.given:
                hits = [hit for hit in hits if hit[0].startswith("key:") or not self._is_former(hit[1])]
            if "url" in incoming.given and len({found.id for _, found in hits}) > 1:
                raise InputError(
                    "the key and the URL belong to two different resources; merge them first",
                    self.catalog.source,
                    incoming.line,
                )
            if hits:
                self._settle(incoming, hits[0][1])
                # Two books may share a module. It stays the first one's, and gains the other's URL.
                old = self.stored[hits[0][1].id][0]
                if self.catalog.work and old.work not in (None, self.catalog.work):
                    dropped = old.status == "retired" and "status" not in (old.edited or {})
                    incoming.borrowed |= not dropped
                elif self.catalog.course and old.work is None and incoming.given["kind"] == "link":
                    incoming.borrowed |= old.status != "proposed"  # A course only points to it.

    def _is_former(self, found: Found) -> bool:
        """Whether a URL only tells where another resource of this work was, or what an earlier edition shared."""
        work = self.stored[found.id][0].work
        return work == self.catalog.work or (found.borrowed and work is not None)

    def match_concepts(self) -> None:
        """By outside identifier, then by key, then by label."""
        self._by_uri()
        claimed = {incoming.node for incoming in self.incoming_rows}
        for incoming in self.incoming_rows:
            if incoming.node is None and (found := self.at.get(incoming.addresses[0])):
                old = self.stored[found.id][0]
                if old.uri and (incoming.given.get("uri") or "").startswith("urn:linkify:"):
                    incoming.given["uri"] = (
                        old.uri
                    )  # The file's format holds none, and its reader made this one up.
                uri, edited = incoming.given.get("uri"), old.edited or {}
                # A code that has passed to another standard must not bring the old one's votes along.
                reused = (
                    uri
                    and old.uri
                    and old.uri not in (uri, incoming.former_uri)
                    and "uri" not in edited
                    and normal_label(incoming.given.get("title", "")) != normal_label(old.title)
                )
                is_current = (old.url == incoming.addresses[0] or "key" in edited) and not reused
                if found.borrowed:  # The key finds a twin only while they still share a label.
                    if "title" not in incoming.given or not _normal(
                        incoming.blank and incoming.blank.changed(**incoming.given)
                    ).isdisjoint(_normal(old)):
                        self._settle(incoming, found)
                elif not self.catalog.work or (is_current and found.id not in claimed):
                    self._settle(incoming, found)
                    if self.catalog.work and incoming.blank:
                        incoming.given["key"] = incoming.blank.key
        self._by_label([incoming for incoming in self.incoming_rows if incoming.node is None])
        if self.catalog.work:
            self._by_wording()

    def dropped(self, of_sort: sa.ColumnElement[bool], statuses: list[str]) -> tuple[list[int], int]:
        """The work's nodes that no row is about, and how many it has in all."""
        query = sa.select(nodes.c.id).where(
            nodes.c.work == self.catalog.work, nodes.c.status.in_(statuses), of_sort
        )
        before = set(self.conn.execute(query).scalars())
        dropped = sorted(before - {incoming.node for incoming in self.incoming_rows})
        self.load(dropped)
        return dropped, len(before)

    def _by_wording(self) -> None:
        added = {
            incoming: incoming.blank.changed(**incoming.given)
            for incoming in self.incoming_rows
            if incoming.blank and incoming.node is None and incoming.twin is None
        }
        ids = self.dropped(IS_CONCEPT, ["live", "retired"])[0] if added else []
        # What a person retired stays retired under its new wording.
        dropped = {
            node_id: old
            for node_id in ids
            if (old := self.stored[node_id][0]).status == "live" or "status" in (old.edited or {})
        }
        for node_id, incoming, is_sure in rewording.pairs(dropped, added):
            if is_sure:
                incoming.node, incoming.given["key"] = node_id, added[incoming].key
            elif dropped[node_id].status == "live":
                self.successors[node_id] = incoming

    def _settle(self, incoming: ImportRow, found: Found) -> None:
        incoming.node, incoming.borrowed = found.id, found.borrowed

    def _by_uri(self) -> None:
        wanted = defaultdict(list)
        for incoming in self.incoming_rows:
            if incoming.blank and incoming.given.get("uri"):
                wanted[incoming.blank.vocabulary, incoming.given["uri"]].append(incoming)
        query = sa.select(nodes.c.vocabulary, nodes.c.uri, nodes.c.id, nodes.c.merged_into).where(
            nodes.c.vocabulary.in_({vocabulary for vocabulary, _ in wanted}),
            nodes.c.uri.is_not(None),
            nodes.c.status != "deleted",
        )
        known = defaultdict(list)
        for vocabulary, uri, node_id, merged_into in self.conn.execute(query):
            known[vocabulary, uri].append((merged_into or node_id, merged_into is not None))
        for name, incoming_rows in wanted.items():
            holders = known[name] or known[name[0], incoming_rows[0].former_uri]
            if len(incoming_rows) == 1 and len(holders) == 1:
                incoming, ((node_id, merged),) = incoming_rows[0], holders
                incoming.node, incoming.borrowed = node_id, merged
                incoming.given["key"] = incoming.blank and incoming.blank.key
        self.load([incoming.node for incoming in self.incoming_rows if incoming.node])

    def _by_label(self, incoming_rows: list[ImportRow]) -> None:
        drafts = [
            (incoming, incoming.blank.changed(**incoming.given))
            for incoming in incoming_rows
            if incoming.blank
        ]
        digests = [
            [labels.digest(draft.vocabulary or "", label) for label in draft.labels()] for _, draft in drafts
        ]
        holders = labels.holders(self.conn, (one for own in digests for one in own))
        identified: set[int] = {
            incoming.node for incoming in self.incoming_rows if incoming.node and incoming.given.get("uri")
        }
        for at, ((incoming, draft), own) in enumerate(zip(drafts, digests, strict=True)):
            same_label = [
                holder
                for one in own
                for holder in holders[one]
                if not (draft.uri and holder.id in identified)
            ]
            with at_line(self.catalog, incoming.line):
                twin = labels.twin_among(draft.title, draft.uri, same_label)
            if twin is None:
                for one in own:
                    holders[one].append(
                        labels.Holder(~at, draft.key or "", draft.uri)
                    )  # A new concept has no id yet; a negative number stands for its row.
            elif twin.id < 0:
                incoming.twin, incoming.borrowed = drafts[~twin.id][0], True
            else:
                # A concept that had no outside identifier becomes the standard's.
                incoming.node, incoming.borrowed = twin.id, not draft.uri or twin.uri is not None
                incoming.given["key"] = draft.key
                identified |= {twin.id} if draft.uri else set()
        self.load([incoming.node for incoming in incoming_rows if incoming.node])

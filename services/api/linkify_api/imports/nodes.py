"""The concepts and resources of an import: new ones are staged, and stored ones change when it commits."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import sqlalchemy as sa

from linkify.errors import InputError
from linkify.formats.catalog import Catalog
from linkify.schemas.uploads import Counts, ImportOptions
from linkify_api.caller import Caller
from linkify_api.db.bulk import among, chunks
from linkify_api.db.tables import nodes
from linkify_api.imports import sharing
from linkify_api.imports.matching import ImportRow, Matcher, at_line, concept_row, resource_row
from linkify_api.ledger.staging import Staging
from linkify_api.nodes import edits, store
from linkify_api.nodes.addresses import Found, key_address
from linkify_api.nodes.draft import Draft
from linkify_api.nodes.reading import IS_CONCEPT
from linkify_api.problems import ConflictError, ForbiddenError
from linkify_api.uploads import creating


@dataclass
class NodeImport:
    staging: Staging
    caller: Caller
    catalog: Catalog
    options: ImportOptions
    counts: dict[str, Counts] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    named: dict[str, Found] = field(default_factory=dict)
    """The node of each row, by the addresses that the file has for it."""
    stated: dict[int, Collection[str]] = field(default_factory=dict)
    """The columns that the file gives for each node that was there before."""
    ids: dict[str, list[int]] = field(default_factory=dict)
    """The node of each row in the file's order, under `concepts` and `resources`."""
    _edits: dict[int, tuple[Draft, Draft]] = field(default_factory=dict)
    _borrowed: dict[str, int] = field(default_factory=dict)
    _sharing: sharing.Sharing = field(default_factory=sharing.Sharing)
    _successors: dict[int, ImportRow] = field(default_factory=dict)
    _kept: dict[int, str] = field(default_factory=dict)
    """The names of the nodes whose edits differ from the file."""

    def stage(self) -> None:
        catalog, chosen = self.catalog, None if self.catalog.work else self.options.vocabulary
        if catalog.concepts or catalog.resources:
            self.staging.hold_catalog()
        self._sharing = self.staging.db.read_now(sharing.plan, catalog)
        concepts = [
            concept_row(catalog, row, chosen or row.vocabulary or "", at, self._sharing)
            for at, row in enumerate(catalog.concepts)
        ]
        resources = [
            resource_row(catalog, row, self.options.base_url, at, self._sharing)
            for at, row in enumerate(catalog.resources)
        ]
        for things, incoming_rows in (("concepts", concepts), ("resources", resources)):
            if incoming_rows or catalog.course:
                self._stage(things, incoming_rows)
        self.counts = {things: counts for things, counts in self.counts.items() if counts != Counts()}
        self._name_clashing()
        for node_id, incoming in self._successors.items():
            if node_id in self._edits:
                old, new = self._edits[node_id]
                self._edits[node_id] = old, replace(new, successor=incoming.node)
        self._note(
            "are retired for one with other words; if they mean the same, merge them from the list of twins",
            "concepts",
            [self._edits[node_id][0].key or "" for node_id in self._successors if node_id in self._edits],
        )
        self._note(
            "keep people's edits in place of the file's values, which --overwrite-edits would take",
            "nodes",
            list(self._kept.values()),
        )

    def _note(self, what: str, things: str, names: list[str]) -> None:
        if names:
            listed = ", ".join(map(repr, names[:10])) + (", …" if len(names) > 10 else "")
            self.notes.append(f"{len(names):,} {things} {what}: {listed}")

    def _name_clashing(self) -> None:
        """The file's links know its resources by their plain keys."""
        keys = {
            key: sharing.qualified(key, self.catalog.work or "") for key in sorted(self._sharing.clashing)
        }
        self.named |= {key_address(key): self.named[key_address(own)] for key, own in keys.items()}
        # Naming the mistaken nodes makes the import withdraw the links that its earlier run gave them.
        self.named |= {url: Found(node_id, None, "live") for node_id, url in self._sharing.mistaken.values()}
        self._note("have ids that another book uses, and so have longer keys", "resources", [*keys.values()])

    def conclude(self, conn: sa.Connection) -> None:
        self._heed_late_edits(conn)
        store.change(conn, self.caller, self._edits, takes="former" if self.catalog.work else "borrowed")
        store.point(conn, self._borrowed, over=False, borrowed=True)
        for node_id, incoming in self._successors.items():  # Earlier wordings get the new successor too.
            earlier = (nodes.c.vocabulary == (incoming.blank and incoming.blank.vocabulary)) & (
                nodes.c.status == "retired"
            )
            conn.execute(
                nodes.update().where(earlier, nodes.c.successor == node_id).values(successor=incoming.node)
            )
        self._repair(conn)

    def _repair(self, conn: sa.Connection) -> None:
        """Take back the URLs and tags that an earlier import of this book left on another book's nodes."""
        own = {key: self.named[key_address(key)].id for key in self._sharing.mistaken}
        for is_shared in (False, True):
            urls = {
                url: own[key]
                for url, key in self._sharing.misdirected.items()
                if (key in self._sharing.shared) == is_shared
            }
            store.point(conn, urls, over=True, borrowed=is_shared)
        moves = {node_id: own[key] for key, (node_id, _) in self._sharing.mistaken.items()}
        sharing.move_tags(conn, self.catalog, moves)

    def _heed_late_edits(self, conn: sa.Connection) -> None:
        """A person may have edited a node since the import read it."""
        ids = sorted(self._edits)
        for part in chunks(len(ids)):
            query = sa.select(nodes).where(among(conn, nodes.c.id, ids[part]), nodes.c.edited.is_not(None))
            for row in conn.execute(query).mappings().all():
                (old, new), now = self._edits[row["id"]], Draft.stored(row)
                if now != old:
                    self._edits[row["id"]] = now, self._respecting_edits(row["id"], now, new)

    def _respecting_edits(self, node_id: int, old: Draft, new: Draft) -> Draft:
        origin: edits.Origin = "edition" if self.catalog.work else "table"
        draft, kept = edits.imported(old, new, origin, overwrite=self.options.overwrite_edits)
        if kept:
            self._kept[node_id] = old.key or old.url
        return draft

    def _stage(self, things: str, incoming_rows: list[ImportRow]) -> None:
        new, taken = self.staging.db.read_now(self._sort_out, things, incoming_rows)
        self.stated |= {
            incoming.node: incoming.given
            for incoming in incoming_rows
            if incoming.node and not incoming.borrowed
        }
        made = creating.nodes(self.staging, self.caller, list(new.values()), later=taken)
        for (incoming, draft), node_id in zip(new.items(), made, strict=True):
            incoming.node = node_id
            if any(address in taken for address in draft.addresses()):
                self._edits[node_id] = (
                    draft,
                    draft,
                )  # Another node holds its URL or key until the import commits.
        for incoming in incoming_rows:
            node_id = (incoming.twin or incoming).node or 0
            self.ids.setdefault(things, []).append(node_id)
            self.named |= dict.fromkeys(
                incoming.addresses,
                Found(node_id, incoming.blank.vocabulary if incoming.blank else None, "live"),
            )
            # Where a person's own URL or key stays, the file's finds the node too.
            if (
                (incoming.borrowed or node_id in self._kept)
                and incoming.blank
                and incoming.blank.url not in taken
            ):
                self._borrowed[incoming.blank.url] = node_id
            if incoming.borrowed and self.catalog.work and incoming.addresses[0] not in taken:
                self._borrowed[incoming.addresses[0]] = node_id
        twins = [
            incoming.blank.key
            for incoming in incoming_rows
            if incoming.borrowed
            and incoming.blank
            and incoming.blank.key
            and incoming.blank.url in self._borrowed
        ]
        self._note("have the label of another, which their keys now find", "concepts", twins)

    def _sort_out(
        self, conn: sa.Connection, things: str, incoming_rows: list[ImportRow]
    ) -> tuple[dict[ImportRow, Draft], set[str]]:
        """Notes the edits to known nodes. Returns the new ones, and the addresses that are in use."""
        matcher = Matcher(conn, self.catalog, incoming_rows)
        (matcher.match_concepts if things == "concepts" else matcher.match_resources)()
        merged = matcher.merged()
        self._successors |= matcher.successors
        new: dict[ImportRow, Draft] = {}
        counts = self.counts[things] = Counts()
        seen: dict[int | str, tuple[ImportRow, Draft]] = {}
        for incoming in incoming_rows:
            if incoming.borrowed:
                if incoming.blank and incoming.blank.url not in matcher.at:
                    self.caller.must_add(things)
                counts.unchanged += 1
                continue
            with at_line(self.catalog, incoming.line):
                old, creator = matcher.stored[incoming.node] if incoming.node else (incoming.blank, None)
                if old is None:
                    raise InputError(
                        "the resource is neither a URL nor a known key; give --base-url to make it a URL"
                    )
                # An import replaces a pending suggestion, and keeps nothing that the suggester wrote.
                replacement = incoming.blank if old.status == "proposed" else None
                draft = (
                    (replacement or old).changed(**incoming.given).inheriting(merged.get(incoming.node, []))
                )
                if incoming.node and not replacement:
                    draft = self._respecting_edits(incoming.node, old, draft)
                if earlier := _earlier(seen, incoming, draft):
                    incoming.twin = earlier
                elif not incoming.node:
                    self.caller.must_add(things)
                    new[incoming] = draft
                elif draft == old:
                    counts.unchanged += 1
                else:
                    if things == "resources":  # Having suggested one gives no right to import over it.
                        self.caller.must_add(things)
                    if not replacement:
                        self.caller.must_own(creator, f"this {things[:-1]}")
                    self._edits[incoming.node] = old, draft
                    only_moved = replace(draft, position=old.position, edited=old.edited) == old
                    counts.unchanged, counts.changed = (
                        counts.unchanged + only_moved,
                        counts.changed + (not only_moved),
                    )
        counts.added = len(new)
        if self.catalog.work:
            counts.retired = self._retire(matcher, things)
        return new, set(matcher.at)

    def _retire(self, matcher: Matcher, things: str) -> int:
        lacking, before = matcher.dropped(IS_CONCEPT if things == "concepts" else ~IS_CONCEPT, ["live"])
        is_course = self.catalog.course is not None
        if is_course and things == "concepts" and not self.caller.admin:
            return 0
        if is_course:
            lacking = sorted(set(lacking) - sharing.linked_by_others(matcher.conn, self.catalog, lacking))
        dropped = {
            node_id: (old, new)
            for node_id in lacking
            for old in [matcher.stored[node_id][0]]
            if (new := self._respecting_edits(node_id, old, old.changed(status="retired"))).status != "live"
        }
        if dropped and not (self.caller.admin or is_course):  # A site's import finds only its own courses.
            raise ForbiddenError(
                f"This edition lacks {len(dropped):,} {things}, and only an admin may retire them."
            )
        unread = self.catalog.course.unread if self.catalog.course else []
        if dropped and unread and not self.options.force:
            raise ConflictError(
                f"This would retire {len(dropped):,} {things}, perhaps only because a file cannot be read"
                f" ({unread[0]}). Mend or remove that file, or add --force.",
                "needs-force",
            )
        # A course's concepts are its headings, which go with its resources.
        is_most = 2 * len(dropped) > before and not (is_course and things == "concepts")
        if is_most and not (self.options.force or self.options.dry_run):
            option = "--collection" if is_course else "--vocabulary"
            raise ConflictError(
                f"This would retire {len(dropped):,} of the {before:,} {things} of {self.catalog.work}. If it is "
                f"another work, give it a {option} of its own; if that is meant, add --force.",
                "needs-force",
            )
        self._edits |= dropped
        return len(dropped)


def _earlier(
    seen: dict[int | str, tuple[ImportRow, Draft]], incoming: ImportRow, draft: Draft
) -> ImportRow | None:
    """An earlier row that said the same of the same node. If it said something else, that is an error."""
    names: list[int | str] = [*([incoming.node] if incoming.node else []), *draft.addresses()]
    for name in names:
        if name in seen:
            if seen[name][1] != draft:
                where = f"line {seen[name][0].line}" if incoming.line else f"an earlier {draft.kind}"
                raise InputError(
                    f"{where} has the same URL or key ({draft.key or draft.url!r}) with other values; keep one"
                )
            return seen[name][0]
    seen.update(dict.fromkeys(names, (incoming, draft)))
    return None

"""The concepts and resources of an import: new ones are staged, and the others change at the flip."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import sqlalchemy as sa

from linkify.catalog import Catalog
from linkify.errors import InputError
from linkify.schemas.uploads import Counts, ImportOptions
from linkify_api.auth.caller import Caller
from linkify_api.db.tables import nodes
from linkify_api.imports.matching import Matcher, Wish, at_line, concept_wish, resource_wish
from linkify_api.ledger.staging import Staging
from linkify_api.nodes import store
from linkify_api.nodes.addresses import Found
from linkify_api.nodes.draft import Draft
from linkify_api.nodes.reading import IS_CONCEPT
from linkify_api.problems import ConflictError, ForbiddenError
from linkify_api.uploads import making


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
    _edits: dict[int, tuple[Draft, Draft]] = field(default_factory=dict)
    _borrowed: dict[str, int] = field(default_factory=dict)

    def stage(self) -> None:
        catalog, chosen = self.catalog, None if self.catalog.work else self.options.vocabulary
        concepts = [
            concept_wish(catalog, row, chosen or row.vocabulary or "", at)
            for at, row in enumerate(catalog.concepts)
        ]
        resources = [
            resource_wish(catalog, row, self.options.base_url, at) for at, row in enumerate(catalog.resources)
        ]
        for things, wishes in (("concepts", concepts), ("resources", resources)):
            if wishes:
                self.staging.hold_catalog()
                self._stage(things, wishes)

    def conclude(self, conn: sa.Connection) -> None:
        store.change(conn, self.caller, self._edits, takes="former" if self.catalog.work else "borrowed")
        store.point(conn, self._borrowed, over=False, borrowed=True)

    def _stage(self, things: str, wishes: list[Wish]) -> None:
        new, taken = self.staging.db.read_now(self._sort_out, things, wishes)
        self.stated |= {wish.node: wish.given for wish in wishes if wish.node and not wish.borrowed}
        made = making.nodes(self.staging, self.caller, list(new.values()), later=taken)
        for (wish, draft), node_id in zip(new.items(), made, strict=True):
            wish.node = node_id
            if any(address in taken for address in draft.addresses()):
                self._edits[node_id] = draft, draft  # It gets them once their owner has moved on.
        for wish in wishes:
            node_id = (wish.twin or wish).node or 0
            self.named |= dict.fromkeys(
                wish.addresses, Found(node_id, wish.blank.vocabulary if wish.blank else None, "live")
            )
            if wish.borrowed and wish.blank and wish.blank.url not in taken:
                self._borrowed[wish.blank.url] = node_id
        twins = [
            wish.blank.key
            for wish in wishes
            if wish.blank and wish.blank.key and wish.blank.url in self._borrowed
        ]
        if twins:
            listed = ", ".join(map(repr, twins[:10])) + (", …" if len(twins) > 10 else "")
            self.notes.append(
                f"{len(twins):,} concepts have the label of another, which their keys now find: {listed}"
            )

    def _sort_out(
        self, conn: sa.Connection, things: str, wishes: list[Wish]
    ) -> tuple[dict[Wish, Draft], set[str]]:
        """Notes the edits to known nodes. Returns the new ones, and the addresses that are in use."""
        matcher = Matcher(conn, self.catalog, wishes)
        (matcher.match_concepts if things == "concepts" else matcher.match_resources)()
        merged = matcher.merged()
        new: dict[Wish, Draft] = {}
        counts = self.counts[things] = Counts()
        seen: dict[int | str, tuple[Wish, Draft]] = {}
        for wish in wishes:
            if wish.borrowed:
                if wish.blank and wish.blank.url not in matcher.at:
                    self.caller.must_add(things)
                counts.unchanged += 1
                continue
            with at_line(self.catalog, wish.line):
                old, creator = matcher.stored[wish.node] if wish.node else (wish.blank, None)
                if old is None:
                    raise InputError(
                        "the resource is neither a URL nor a known key; give --base-url to make it a URL"
                    )
                # An import replaces a pending suggestion, and keeps nothing that the suggester wrote.
                replacement = wish.blank if old.status == "proposed" else None
                draft = (replacement or old).changed(**wish.given).inheriting(merged.get(wish.node, []))
                if earlier := _earlier(seen, wish, draft):
                    wish.twin = earlier
                elif not wish.node:
                    self.caller.must_add(things)
                    new[wish] = draft
                elif draft == old:
                    counts.unchanged += 1
                else:
                    if things == "resources":  # Having suggested one gives no right to import over it.
                        self.caller.must_add(things)
                    if not replacement:
                        self.caller.must_own(creator, f"this {things[:-1]}")
                    self._edits[wish.node] = old, draft
                    only_moved = replace(draft, position=old.position) == old
                    counts.unchanged, counts.changed = (
                        counts.unchanged + only_moved,
                        counts.changed + (not only_moved),
                    )
        counts.added = len(new)
        if self.catalog.work:
            counts.retired = self._retire(matcher, things)
        return new, set(matcher.at)

    def _retire(self, matcher: Matcher, things: str) -> int:
        of_sort = IS_CONCEPT if things == "concepts" else ~IS_CONCEPT
        query = sa.select(nodes.c.id).where(
            nodes.c.work == self.catalog.work, nodes.c.status == "live", of_sort
        )
        before = set(matcher.conn.execute(query).scalars())
        dropped = sorted(before - {wish.node for wish in matcher.wishes})
        if dropped and not self.caller.admin:
            raise ForbiddenError(
                f"This edition lacks {len(dropped):,} {things}, and only an admin may retire them."
            )
        if 2 * len(dropped) > len(before) and not (self.options.force or self.options.dry_run):
            raise ConflictError(
                f"This would retire {len(dropped):,} of the {len(before):,} {things} of {self.catalog.work}. If it is "
                "another work, give it a --vocabulary of its own; if that is meant, add --force.",
                "needs-force",
            )
        matcher.load(dropped)
        for node_id in dropped:
            old = matcher.stored[node_id][0]
            self._edits[node_id] = old, old.changed(status="retired")
        return len(dropped)


def _earlier(seen: dict[int | str, tuple[Wish, Draft]], wish: Wish, draft: Draft) -> Wish | None:
    """An earlier row that said the same of the same node. If it said something else, that is an error."""
    names: list[int | str] = [*([wish.node] if wish.node else []), *draft.addresses()]
    for name in names:
        if name in seen:
            if seen[name][1] != draft:
                where = f"line {seen[name][0].line}" if wish.line else f"an earlier {draft.kind}"
                raise InputError(
                    f"{where} has the same URL or key ({draft.key or draft.url!r}) with other values; keep one"
                )
            return seen[name][0]
    seen.update(dict.fromkeys(names, (wish, draft)))
    return None

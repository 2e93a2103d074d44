"""Which stored part each part of a course is: by content, id, likeness, and last by its place in the structure."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable

from linkify.formats.courses.outline import ROOT, Entry
from linkify_api.imports.courses import likeness
from linkify_api.imports.courses.stored import StoredPart

WEB_KINDS = ("link", "video")
"""Their own URL tells what they are."""
_RANDOM_ID = re.compile(r"[0-9a-f]{12}", re.IGNORECASE)

Either = Entry | StoredPart


def has_content(part: Either) -> bool:
    return bool(part.text) or part.kind in (*WEB_KINDS, "exercise")


class Pairing:
    def __init__(self, entries: list[Entry], stored: dict[str, StoredPart]) -> None:
        self.entries, self.stored = entries, stored
        self.pairs: dict[Entry, StoredPart] = {entries[0]: stored[ROOT]} if ROOT in stored else {}
        self._new = dict.fromkeys(entries[1:])
        self._old = dict.fromkeys(
            sorted((one for one in stored.values() if one.key != ROOT), key=lambda one: not one.is_live)
        )
        self._by(_web_address)
        self._old = {one: None for one in self._old if one.is_own}
        self._by(lambda one: one.id and (one.id, one.fingerprint))
        self._by(lambda one: (one.fingerprint, one.title, self._whole_title(one)))
        self._by(lambda one: (one.fingerprint, one.title))
        self._by(lambda one: one.fingerprint, if_unique=True)
        self._by(lambda one: one.id and _RANDOM_ID.search(one.id) and (one.id, one.kind), if_unique=True)
        proven = set(self.pairs)
        self._by(lambda one: one.id and (one.id, one.kind), if_unique=True)
        numbered = [entry for entry in self.pairs if entry not in proven and entry.text]
        self._by(lambda one: one.fingerprint)
        unchanged = [entry for entry in self.pairs if entry in proven and entry.text]
        new, old = [one for one in self._new if one.text], [one for one in self._old if one.text]
        for entry, part in likeness.edits(new, old, unchanged):
            self._pair(entry, part)
        # Any course may have an `item1`, so such an id alone does not show that this is the same course.
        alike = likeness.edits(numbered, [self.pairs[entry] for entry in numbered], unchanged)
        unproven = set(numbered) - {entry for entry, _ in alike}
        self.shared = sum(
            has_content(entry) and part.is_live and entry not in unproven
            for entry, part in self.pairs.items()
        )
        """How many parts with content the file and the course's live parts have in common."""
        self.returning = sum(has_content(entry) and not part.is_live for entry, part in self.pairs.items())
        self._by_parts()
        self._by_heading()

    def _pair(self, entry: Entry, part: StoredPart) -> None:
        self.pairs[entry] = part
        del self._new[entry], self._old[part]

    def _by(self, name: Callable[[Either], Hashable], *, if_unique: bool = False) -> None:
        """Pair the parts that have the same name. Several with one name pair off in order."""
        if not self._new or not self._old:
            return
        waiting: dict[Hashable, deque[StoredPart]] = defaultdict(deque)
        for part in self._old:
            if its := name(part):
                waiting[its].append(part)
        named = [(entry, its) for entry in self._new if (its := name(entry)) in waiting]
        uses = Counter(its for _, its in named)
        for entry, its in named:
            if waiting[its] and not (if_unique and (uses[its] > 1 or len(waiting[its]) > 1)):
                self._pair(entry, waiting[its].popleft())

    def _stored_whole(self, part: StoredPart) -> StoredPart | None:
        return self.stored.get(part.details.get("part_of", ""))

    def _whole_title(self, part: Either) -> str | None:
        whole = part.wholes[0] if isinstance(part, Entry) else self._stored_whole(part)
        return whole.title if whole and whole.kind != ROOT else None

    def _by_parts(self) -> None:
        """A renamed module, category or page is known by what it holds."""
        sizes = Counter(self._stored_whole(part) for part in self.stored.values() if part.is_live)
        came_from: dict[Entry, Counter[StoredPart | None]] = defaultdict(Counter)
        for entry in reversed(self.entries[1:]):  # Parts come before their whole.
            for old, count in came_from[entry].most_common(1) if entry in self._new else ():
                is_most = 2 * count >= max(sizes[old], came_from[entry].total())
                if old and old in self._old and old.kind == entry.kind and is_most:
                    self._pair(entry, old)
            if (part := self.pairs.get(entry)) and part.is_own:
                came_from[entry.wholes[0]][self._stored_whole(part)] += 1

    def _by_heading(self) -> None:
        """A page or section that was written anew is known by its heading and its whole. A question is not."""
        headings: dict[Hashable, list[StoredPart]] = defaultdict(list)
        for part in self._old:
            if part.kind not in ("exercise", "link", "clip") and likeness.title_words(part):
                headings[part.kind, part.title, self._stored_whole(part)].append(part)
        for entry in list(self._new):
            if same := headings.get((entry.kind, entry.title, self.pairs.get(entry.wholes[0]))):
                self._pair(entry, same.pop(0))


def _web_address(part: Either) -> Hashable:
    if isinstance(part, Entry):
        return part.kind in WEB_KINDS and part.own_url
    return (part.kind in WEB_KINDS or not part.is_own) and part.url

"""What every reader of a standard fills in, and how that becomes a catalog: tree order, keys, codes and links."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats.catalog import (
    OUTSIDE,
    Catalog,
    ConceptRow,
    Details,
    LinkRow,
    VocabularyRow,
    concept_path,
)
from linkify.formats.standards.codes import is_key, make_keys, short_codes
from linkify.formats.standards.outline import SYMMETRIC, tree_order
from linkify.formats.standards.text import as_uuid, shorten, slug
from linkify.schemas.base import SLUG
from linkify.tables.cells import shown

Arrange = Callable[[str | None, list[str]], list[str]]
"""Puts in order the children of an entry, or of None for the top."""


def compact(fields: dict[str, Any]) -> Details:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def is_address(uri: str) -> bool:
    return 0 < len(uri) <= limits.URL_LENGTH - len(OUTSIDE) and "\n" not in uri and "\t" not in uri


def vocabulary_name(given: str | None, title: str, file: str) -> str:
    if given:
        if not re.fullmatch(SLUG, given) or len(given) > limits.NAME_LENGTH:
            raise InputError(f"the vocabulary {shown(given)} needs a short name of letters, digits and _ . -")
        return given
    for text in (title, PurePath(file).stem):
        words = slug(re.sub(r"(?i)\b(?:the|of|for|and|in)\b", " ", text[:1000]), 1000)
        latin = slug(unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode(), 1000)
        if 2 * len(latin) > len(words):
            # Titles that differ only at their end must not be taken for editions of one standard.
            short = slug(latin)
            return short if short == latin else f"{short}-{as_uuid(latin)[:4]}"
    return "standard"


@dataclass
class Draft:
    source: str
    format: str
    title: str = ""
    description: str = ""
    identifier: str | None = None
    details: Details = field(default_factory=dict)
    entries: dict[str, ConceptRow] = field(default_factory=dict)
    """By the identifier that the file's links use. Until `catalog` is called, a row's key is the file's code,
    which may be empty or repeated."""
    stated_keys: dict[str, str] = field(default_factory=dict)
    """By identifier, the keys that the file gives apart from its codes."""
    links: list[tuple[str, str, str]] = field(default_factory=list)
    """Source, relation and target. An end is an entry's identifier, or `OUTSIDE` and a URI."""
    _notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, identifier: str, entry: ConceptRow) -> None:
        """A file may repeat a concept, but not disagree about it."""
        first = self.entries.setdefault(identifier, entry)
        if (first.key, first.label, first.description) != (entry.key, entry.label, entry.description):
            other = f"line {first.line}" if first.line else shown(first.label)
            cause = f"{shown(entry.label)} has the identifier {shown(identifier)}, as {other} has"
            raise InputError(f"{cause}; give each its own", self.source, entry.line)
        if len(entry.description or "") > limits.TEXT_LENGTH:
            cause = f"the text of {shown(entry.label)} is over the limit of {limits.TEXT_LENGTH:,} characters"
            raise LimitError(cause, self.source, entry.line)

    def note(self, what: str, example: str) -> None:
        self._notes[what].append(example)

    def catalog(self, vocabulary: str | None, arrange: Arrange = lambda _, siblings: siblings) -> Catalog:
        name = vocabulary_name(vocabulary, self.title, self.source)
        links = self._usable_links()
        if not self.entries and not links:
            raise InputError(f"this {self.format} file has no concepts", self.source)
        tree = self._tree(links, arrange)
        places = {identifier: at for at, identifier in enumerate(tree)}
        entries = [self.entries[identifier] for identifier in tree]
        keys = make_keys(
            [self.stated_keys.get(identifier) or self.entries[identifier].key for identifier in tree],
            [entry.label or "" for entry in entries],
            [None if parent is None else places[parent] for parent in tree.values()],
        )
        paths = {identifier: concept_path(name, key) for identifier, key in zip(tree, keys, strict=True)}
        rows = []
        for source, relation, target in links:
            inside = self.entries.get(source) or self.entries.get(target)
            if inside and not (source in paths and target in paths):
                ends = ["" if end in paths else end for end in (source, target)]
                inside.details.setdefault("outside", []).append([ends[0], relation, ends[1]])
            line = inside.line if inside else 0
            rows.append(LinkRow(line, paths.get(source, source), paths.get(target, target), relation))
        for identifier, key, codes in zip(tree, keys, _codes(entries, keys), strict=True):
            self._complete(identifier, name, key, codes)
        own = VocabularyRow(
            name,
            shorten(self.title, limits.TITLE_LENGTH) or None,
            shorten(self.description, limits.TEXT_LENGTH) or None,
            identifier=self.identifier,
            details=compact(self.details),
        )
        notes = [f"{what}: {len(found):,}, such as {shown(found[0])}" for what, found in self._notes.items()]
        return Catalog(self.source, entries, [], rows, [own], f"vocabulary:{name}", self.format, notes)

    def _usable_links(self) -> list[tuple[str, str, str]]:
        links: dict[tuple[str, str, str], None] = {}
        spellings = defaultdict(list)
        for identifier in self.entries:
            spellings[_folded(identifier)].append(identifier)

        def meant(end: str) -> str:
            alike = [] if end in self.entries else spellings.get(_folded(end), [])
            return alike[0] if len(alike) == 1 else end

        for source, relation, target in ((meant(a), name, meant(b)) for a, name, b in self.links):
            unknown = [
                end
                for end in (source, target)
                if end not in self.entries
                and not (end.startswith(OUTSIDE) and is_address(end[len(OUTSIDE) :]))
            ]
            if unknown:
                self.note("links left out because the file lacks one end", unknown[0])
            elif source == target:
                self.note("links left out because they lead from a concept to itself", source)
            elif relation not in SYMMETRIC or (target, relation, source) not in links:
                links[source, relation, target] = None
        return list(links)

    def _tree(self, links: list[tuple[str, str, str]], arrange: Arrange) -> dict[str, str | None]:
        places = {identifier: at for at, identifier in enumerate(self.entries)}
        children = defaultdict(list)
        for child, relation, parent in links:
            if relation == "part_of" and child in places and parent in places:
                children[parent].append(child)
        below = {child: None for siblings in children.values() for child in siblings}
        tops = arrange(None, [identifier for identifier in places if identifier not in below])
        tree = tree_order(
            [*tops, *(identifier for identifier in places if identifier in below)],
            {up: arrange(up, sorted(siblings, key=places.__getitem__)) for up, siblings in children.items()},
        )
        depths: dict[str | None, int] = {None: 0}
        for identifier, above in tree.items():
            entry = self.entries[identifier]
            depths[identifier] = depths[above] + 1
            if depths[identifier] > limits.NESTING:
                cause = f"the hierarchy is over {limits.NESTING} levels deep at {shown(entry.label)}"
                raise LimitError(cause, self.source, entry.line)
            if above is None and identifier in below:
                self.note("cycles in the hierarchy, kept as they are", entry.label or "")
        return tree

    def _complete(self, identifier: str, vocabulary: str, key: str, codes: list[str]) -> None:
        """Give a row its final key, and bring its fields within the limits."""
        row = self.entries[identifier]
        label = row.label or ""
        if key != row.key:
            row.details["made"] = {"key": key, "code": row.key}
            if row.key and not self.stated_keys.get(identifier):
                self.note("codes that are repeated or unfit for a key, and were given another", row.key)
        if (aliases := row.aliases) is not None:
            row.aliases = usable_aliases(aliases, label)
            if len(row.aliases) < len(set(aliases) - {"", label}):
                self.note("concepts with more aliases, or longer ones, than the limits allow", label)
        if not is_address(row.uri or ""):
            row.uri = f"urn:linkify:concept:{vocabulary}:{quote(key, safe='')}"
        row.key, row.vocabulary, row.codes = key, vocabulary, codes
        row.label = shorten(label, limits.TITLE_LENGTH) or key
        row.description, row.grades, row.details = (
            row.description or None,
            row.grades or None,
            compact(row.details),
        )


def _folded(identifier: str) -> str:
    return unicodedata.normalize("NFKC", identifier).casefold().rstrip(".")


def usable_aliases(texts: list[str], label: str) -> list[str]:
    fitting = (text for text in texts if 0 < len(text) <= limits.TITLE_LENGTH and text != label)
    return list(dict.fromkeys(fitting))[: limits.ALIASES]


def _codes(entries: list[ConceptRow], keys: list[str]) -> list[list[str]]:
    """A code that two concepts could claim finds neither."""
    claims = [
        [
            code
            for code in dict.fromkeys([*short_codes(key), *(entry.codes or [])])
            if code != key and is_key(code)
        ]
        for entry, key in zip(entries, keys, strict=True)
    ]
    uses = Counter(code for codes in (*claims, keys) for code in codes)
    return [[code for code in codes if uses[code] == 1] for codes in claims]

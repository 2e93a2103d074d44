"""A course as resources, a vocabulary of its headings, and its authors' links and tags."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from linkify import limits
from linkify.formats.catalog import (
    COURSE,
    Catalog,
    ConceptRow,
    Details,
    LinkRow,
    ResourceRow,
    VocabularyRow,
    concept_path,
)
from linkify.formats.courses.addresses import give_urls, keep_apart
from linkify.formats.courses.course import Course
from linkify.formats.courses.outline import (
    NAME_LENGTH,
    Entry,
    default_name,
    digest,
    file_stem,
    give_keys,
    outline,
)
from linkify.formats.courses.topics import topics
from linkify.names.labels import normal_label

if TYPE_CHECKING:
    from linkify.schemas.uploads import ImportOptions

_WORDS_A_MINUTE = 150
_TAG_KEY_LENGTH = 100
_READ = ("page", "section", "clip", "module")


class Label(NamedTuple):
    """A tag or a standard, as the file has it."""

    name: str
    title: str
    is_standard: bool

    @property
    def key(self) -> str:
        """In the course's own vocabulary of tags."""
        key = normal_label(self.name)
        return key if len(key) <= _TAG_KEY_LENGTH and key.strip(".") else digest(key)


def labels_of(entry: Entry) -> Iterator[Label]:
    for part in entry.parts:
        given = [(tag, tag, False) for tag in part.tags]
        given += [(one.identifier, one.label or one.identifier, True) for one in part.standards]
        for name, title, is_standard in given:
            if normal_label(name := " ".join(name.replace("\0", "").split())):
                yield Label(name, " ".join(title.split())[: limits.TITLE_LENGTH] or name, is_standard)


def course_catalog(course: Course, options: "ImportOptions", source: str, format_title: str) -> Catalog:
    """The course as an empty server would store it. The API names it anew from `Catalog.course`."""
    name = (options.collection or default_name(course, source))[:NAME_LENGTH]
    entries = outline(course, file_stem(source))
    give_keys(entries)
    give_urls(entries, name, options.base_url, course.base_url)
    keep_apart(entries, name)
    builder = CourseCatalog(Catalog(source, format=format_title, course=course), name, name)
    builder.add_resources(entries, {})
    builder.add_sections(entries)
    for entry in entries:
        for label in labels_of(entry):
            builder.link(entry, "about", builder.add_tag(label))
    builder.catalog.notes += course.notes
    if left_out := [f"{things}: {count:,}" for things, count in course.left_out.items() if count]:
        builder.catalog.notes.append(f"Left out: {'; '.join(left_out)}.")
    if cut := sum(len(part.content.text) > limits.TEXT_LENGTH for part in course.walk()):
        builder.catalog.notes.append(f"Texts cut at {limits.TEXT_LENGTH:,} characters: {cut:,}.")
    return builder.catalog


@dataclass
class CourseCatalog:
    """Fills a catalog from entries that have their keys and URLs."""

    catalog: Catalog
    name: str
    """Tells the course from all others on the server."""
    prefix: str
    """Begins its vocabularies' names. The courses of one collection share it."""
    _tags: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.catalog.work, self.catalog.collection = COURSE + self.name, self.name

    def key(self, entry: Entry) -> str:
        return f"{self.name}:{entry.key}"

    def link(self, entry: Entry, relation: str | None, target: str) -> None:
        self.catalog.links.append(LinkRow(0, self.key(entry), target, relation))

    def add_resources(self, entries: list[Entry], root_details: Details) -> None:
        for entry in entries:
            row = ResourceRow(0, entry.url, entry.title, entry.kind, entry.text or None, key=self.key(entry))
            row.details = root_details
            if entry.parts:
                part = entry.parts[0]
                markup = part.content.markup.replace("\0", "")
                row.markup = markup if 0 < len(markup) <= limits.TEXT_LENGTH else None
                row.uri, row.minutes = entry.fingerprint, part.minutes
                if not row.minutes and entry.text and entry.kind in ("page", "section"):
                    row.minutes = max(1, round(len(entry.text.split()) / _WORDS_A_MINUTE))
                row.details = part.details | {"part_of": entry.wholes[0].key}
                row.details |= {"id": part.id} if part.id else {}
            self.catalog.resources.append(row)
            for whole in entry.wholes:
                if whole is not entry:
                    self.link(entry, "part_of", self.key(whole))

    def add_sections(self, entries: list[Entry]) -> None:
        """Each part teaches or assesses the nearest heading that names a topic."""
        vocabulary, named = f"{self.prefix}-sections", topics(entries)
        if named:
            self._add_vocabulary("sections", "assesses")
        nearest: dict[Entry, str] = {}
        for entry in entries:
            above = nearest.get(entry.wholes[0]) if entry.wholes else None
            if entry in named:
                key = entry.key if self.name == self.prefix else self.key(entry)
                uri = f"urn:linkify:{COURSE}{self.key(entry)}"
                self.catalog.concepts.append(ConceptRow(0, key, vocabulary, entry.title, uri=uri))
                nearest[entry] = concept_path(vocabulary, key)
                if above:
                    self.catalog.links.append(LinkRow(0, nearest[entry], above, "part_of"))
            elif above:
                nearest[entry] = above
        for entry in entries:
            if entry.kind in ("exercise", "link", "video") or (entry.kind in _READ and entry.text):
                relation = "assesses" if entry.kind == "exercise" else "teaches"
                for heading in [entry] if entry in named else entry.wholes:
                    if heading in nearest:
                        self.link(entry, relation, nearest[heading])

    def add_tag(self, label: Label) -> str:
        """Add a concept to the vocabulary of tags, if it is not there yet, and return its path."""
        vocabulary, key = f"{self.prefix}-tags", label.key
        if not self._tags:
            self._add_vocabulary("tags", "about")
        if key not in self._tags:
            uri = f"urn:linkify:tag:{digest(key)}" if label.is_standard else None
            self.catalog.concepts.append(ConceptRow(0, key, vocabulary, label.title, uri=uri, shared=True))
            self._tags[key] = concept_path(vocabulary, key)
        return self._tags[key]

    def _add_vocabulary(self, what: str, relation: str) -> None:
        own = (self.name == self.prefix and self.catalog.resources[0].title) or ""
        title = f"{own if ' ' in own else self.prefix}: {what}"[: limits.TITLE_LENGTH]
        self.catalog.vocabularies.append(VocabularyRow(f"{self.prefix}-{what}", title, relation=relation))

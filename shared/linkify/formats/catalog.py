"""Vocabularies, concepts, resources and links as a file lists them: what an import reads and an export writes.

A field that is None was not given, and stays as it is on a node that exists.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from linkify import limits
from linkify.errors import InputError

if TYPE_CHECKING:
    from linkify.formats.courses.course import Course

Details = dict[str, Any]
"""JSON that is stored and given back as it is: what a format holds and Linkify has no field for."""


def concept_path(vocabulary: str, key: str) -> str:
    """A concept's URL without a host. It names the concept as an end of a link."""
    path = f"/concepts/{vocabulary}/{quote(key, safe='')}"
    if key in (".", "..") or len(path) > limits.URL_LENGTH:
        raise InputError(f"the key {key[:80]!r} cannot be part of a URL")
    return path


COURSE = "course:"
"""Begins the work of a course."""
PARTS = "/parts/"


def part_path(course: str, key: str) -> str:
    """The URL, without a host, of a course's part that has no other. The resource's key is `COURSE:KEY`."""
    return f"{PARTS}{course}/{key}"


OUTSIDE = "uri:"
"""Before a URI, as an end of a link: the concept with that URI in another vocabulary, if there is one."""


@dataclass(slots=True)
class VocabularyRow:
    name: str
    title: str | None = None
    description: str | None = None
    relation: str | None = None
    """Its default relation, if it is new."""
    identifier: str | None = None
    """A UUID. An export always has one."""
    details: Details | None = None


@dataclass(slots=True)
class ConceptRow:
    """The order of the rows is the order of the vocabulary."""

    line: int
    """0 where the file has no lines to name."""
    key: str
    vocabulary: str | None = None
    label: str | None = None
    description: str | None = None
    aliases: list[str] | None = None
    uri: str | None = None
    """Its outside identifier. It tells which concept this is in a new edition, and keeps apart two that
    share a label."""
    codes: list[str] | None = None
    """Other keys that find it, such as the short code that teachers type."""
    grades: list[str] | None = None
    """As CASE writes them: `KG`, `01`, … `12`."""
    identifier: str | None = None
    """A UUID. An export always has one."""
    details: Details = field(default_factory=dict)
    module: str | None = None
    """In a book, the key of the page that it comes from."""
    shared: bool = False
    """It belongs to no work, as a tag that several courses use. No edition retires it."""


@dataclass(slots=True)
class ResourceRow:
    line: int
    url: str
    """As typed: a URL, a key, or an id that a base URL is put before."""
    title: str | None = None
    kind: str | None = None
    text: str | None = None
    minutes: float | None = None
    key: str | None = None
    markup: str | None = None
    """The text as HTML with MathML. It is sanitised whenever it is shown."""
    details: Details | None = None
    module: str | None = None
    """In a book, the key of the page that it comes from. Other books may use that key for other pages."""
    uri: str | None = None
    """In a book, what it is known by in every book that has it: its module's UUID and language."""
    collections: dict[str, int] | None = None
    """The collections that the file puts it in, each with the line that says so."""


@dataclass(slots=True)
class LinkRow:
    """An end is a URL, a key, a `concept_path`, or `OUTSIDE` and a URI."""

    line: int
    source: str
    target: str
    relation: str | None = None
    vote: bool = True
    score: float | None = None
    optional: bool = False
    """If an end is unknown, the link is left out and named, and the import goes on."""


@dataclass(slots=True)
class TagCell:
    """One or several tags of a resource, as typed."""

    line: int
    resource: str
    """The `url` of its row."""
    text: str
    plural: bool
    """Whether its heading says that it is a list, as `tags` does and `topic` does not."""


@dataclass
class Catalog:
    source: str | None = None
    """The name of the file, for messages."""
    concepts: list[ConceptRow] = field(default_factory=list)
    resources: list[ResourceRow] = field(default_factory=list)
    links: list[LinkRow] = field(default_factory=list)
    vocabularies: list[VocabularyRow] = field(default_factory=list)
    work: str | None = None
    """Set if the file is a whole book or standard: `book:NAME` or `vocabulary:NAME`. Its links are then its
    authors' votes, and what an earlier import of the same work had and this one lacks is retired."""
    format: str = ""
    """What the file turned out to be, for messages. The default is the title of its format."""
    notes: list[str] = field(default_factory=list)
    """What the user should know of how the file was read, such as parts that were left out."""
    relations: tuple[str, ...] | None = None
    """The relations that its format can hold, if not all. Of the others it says nothing."""
    collection: str | None = None
    """The default name of its resources' collection, if the format has a better one than the file's name."""
    course: "Course | None" = None
    """The course that the rows were made from."""
    tags: list[TagCell] = field(default_factory=list)
    """The import splits these, since a vocabulary's names show which separators belong to a name."""

"""What the reader of any course format gives, and what its writer takes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from linkify.formats.catalog import Catalog, Details

Kind = Literal[
    "module",
    "category",
    "quiz",
    "page",
    "section",
    "exercise",
    "video",
    "clip",
    "link",
    "assignment",
    "discussion",
]


@dataclass(frozen=True, slots=True)
class Content:
    text: str = ""
    """Plain, with maths on one line."""
    markup: str = ""
    """HTML with MathML."""


@dataclass(slots=True, eq=False)
class Part:
    """A module, page, question or any other piece of a course. Each becomes a resource."""

    kind: Kind
    title: str
    place: str
    """Where it is in this copy of the files, such as a member's name and a count. Unique in the course."""
    content: Content = Content()
    """Its own text, without that of its parts, and without answers or feedback."""
    id: str | None = None
    """What its own system knows it by, if that outlasts an edit, a new name and a move."""
    url: str | None = None
    """Its whole URL, if the files give one."""
    path: str | None = None
    """What follows the base URL, by its own system's rule."""
    tags: list[str] = field(default_factory=list)
    """Its authors' tags, as they wrote them."""
    standards: list["Standard"] = field(default_factory=list)
    minutes: float | None = None
    details: Details = field(default_factory=dict)
    """Such as a question's `type`, and the `group` of questions that share a passage."""
    parts: list["Part"] = field(default_factory=list)
    """In order."""


@dataclass(frozen=True, slots=True)
class Standard:
    """A standard that a course names."""

    identifier: str
    """A UUID, a URI or a code."""
    label: str | None = None


@dataclass
class Course:
    parts: list[Part] = field(default_factory=list)
    title: str | None = None
    id: str | None = None
    """What its own system knows it by, if that stays the same from one export to the next."""
    base_url: str | None = None
    """Where the files say that the course is. `--base-url` takes its place."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many were not read, by a plural noun such as "LTI links"."""
    notes: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """Each file that could not be read, with the cause. Its parts may be missing only for that reason."""

    def walk(self) -> Iterator[Part]:
        """Every part in reading order, each before its own parts."""
        waiting = self.parts[::-1]
        while waiting:
            part = waiting.pop()
            yield part
            waiting += part.parts[::-1]


@dataclass(frozen=True, slots=True)
class Tag:
    """An accepted tag, to be written into a course."""

    key: str
    """Its concept's key in `Tags.vocabulary`."""
    code: str
    """The shortest name that tells its concept from the others: at most 50 characters."""
    label: str
    identifier: str
    """A UUID."""
    uri: str


@dataclass
class Tags:
    by_place: dict[str, list[Tag]]
    """By `Part.place`."""
    vocabulary: Catalog
    """All the concepts of the one vocabulary, with their hierarchy."""
    notes: list[str] = field(default_factory=list)
    """A writer adds what the user must know, such as how the receiving system treats the file."""

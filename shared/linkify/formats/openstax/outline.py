"""A book's table of contents."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from linkify.errors import InputError
from linkify.formats.files import Files
from linkify.formats.openstax.files import collection_files
from linkify.formats.openstax.pages import slugify
from linkify.formats.openstax.render import line_of
from linkify.tables.cells import shown


@dataclass
class Part:
    """The book, a unit or a chapter."""

    title: str
    contents: "list[Part | str]" = field(default_factory=list)
    """Smaller parts, and the ids of modules."""

    def modules(self) -> Iterator[str]:
        for entry in self.contents:
            yield from [entry] if isinstance(entry, str) else entry.modules()


@dataclass
class Outline:
    file: str
    slug: str
    book: Part
    details: dict[str, str]


def read_outline(files: Files, wanted: str | None) -> Outline:
    outlines = [_outline(files, name, slug) for name, slug in collection_files(files).items()]
    chosen = [outline for outline in outlines if wanted is None or slugify(wanted) == slugify(outline.slug)]
    if len(chosen) != 1:
        books = {outline.slug: outline.book.title for outline in outlines}
        cause = "it holds several books" if chosen else f"it holds no book {shown(wanted)}"
        raise InputError(f"{cause}; choose one of: {', '.join(books)}", files.source, books=books)
    if not chosen[0].book.contents:
        raise InputError("it lists no modules", files.place(chosen[0].file))
    return chosen[0]


def _outline(files: Files, name: str, slug: str | None) -> Outline:
    root = files.xml(name)
    title = line_of(root.find("metadata/title"))
    stem = name.rpartition("/")[2].removesuffix("collection.xml").rstrip(".")
    slug = slug or line_of(root.find("metadata/slug")) or stem or slugify(title)
    if not slugify(slug):
        raise InputError("the book has no slug and no title", files.place(name))
    licence = root.find("metadata/license")
    details = {
        "language": line_of(root.find("metadata/language")),
        "license": "" if licence is None else licence.get("url", ""),
    }
    book = _part(root, title or slug, set())
    return Outline(name, slug, book, {name: value for name, value in details.items() if value})


def _part(element: Element, title: str, seen: set[str]) -> Part:
    """A module that is listed twice stays in its first place, and an empty chapter is no chapter."""
    part = Part(title)
    for child in element.iterfind("content/*"):
        if child.tag == "module" and (id := child.get("document", "")) not in seen:
            seen.add(id)
            part.contents.append(id)
        elif child.tag == "subcollection":
            inner = _part(child, line_of(child.find("title")), seen)
            if inner.contents:
                part.contents.append(inner)
    return part

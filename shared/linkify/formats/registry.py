"""Every format that can be imported or exported: the included ones, and those that packages add.

An included format's module is loaded when one of its functions is first called.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, BinaryIO

from linkify.errors import InputError
from linkify.formats.markup import broken_rule

if TYPE_CHECKING:
    from linkify.formats.catalog import Catalog
    from linkify.formats.source import Source
    from linkify.schemas.uploads import ImportOptions
    from linkify.votes.ballots import Ballots

ENTRY_POINT = "linkify.formats"
CUT_OPTIONS = ("subtree", "grade", "leaves")
"""A format that lists these gets them for free: the registry cuts the vocabulary that it reads."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CourseReader:
    module: str
    """In `linkify.formats.courses`."""
    endings: tuple[str, ...]
    """The module is not loaded for an archive that has no member with one of these."""
    is_document: bool
    """Whether each of its files stands alone, and so can be read without the others."""


@dataclass(frozen=True)
class Format:
    name: str
    """What `--format` takes."""
    title: str
    """A word or two, for a button."""
    description: str
    recognise: "Callable[[Source], bool] | None" = None
    """Without it, a file is read in this format only when `--format` says so."""
    read: "Callable[[Source, ImportOptions], Catalog | Ballots] | None" = None
    write: "Callable[[BinaryIO, Catalog, str], None] | None" = None
    """Takes the file to write to, a catalog of one vocabulary, and the server's address."""
    options: tuple[str, ...] = ()
    """The fields of `ImportOptions` that only some formats take, and this one does."""
    ending: str = ""
    """Of a file that it writes, with the dot."""
    media_type: str = "application/octet-stream"
    course: CourseReader | None = None
    """Set for the included formats of courses, which one folder or archive may mix."""


def _included(name: str, title: str, description: str, module: str, *variant: str, **more: Any) -> Format:
    """A format whose module has `recognise`, `read` and, if it has an `ending`, `write`.

    Where one module serves several formats, these functions take the `variant` as their last argument.
    """

    def deferred(function: str) -> Callable[..., Any]:
        return lambda *args: resolve_name(f"linkify.formats.{module}:{function}")(*args, *variant)

    write = deferred("write") if "ending" in more else None
    return Format(name, title, description, deferred("recognise"), deferred("read"), write, **more)


_standard = partial(_included, options=CUT_OPTIONS)
_case = partial(_standard, ending=".json", media_type="application/json")
_framework = partial(_standard, ending=".csv", media_type="text/csv")


def _table(name: str, title: str, media_type: str) -> Format:
    description = "a table of concepts, resources or links"
    return _included(name, title, description, "catalog_file", name, ending=f".{name}", media_type=media_type)


def _course(
    name: str, title: str, description: str, module: str, endings: str, alone: bool = False
) -> Format:
    def read(source: "Source", options: "ImportOptions") -> "Catalog":
        from linkify.formats.courses.reading import read_catalog

        return read_catalog(source, options)

    course = CourseReader(module, tuple(endings.split()), alone)
    return Format(name, title, description, read=read, course=course)


_document = partial(_course, alone=True)

# A member goes to the first of these that recognises it, so packages come before single files.
_COURSES: tuple[Format, ...] = (
    # Packages
    _course("olx", "Open edX", "an Open edX course", "olx", ".xml"),
    _course("common-cartridge", "Common Cartridge", "a Common Cartridge", "cartridge", ".xml"),
    _course("qti", "QTI", "QTI", "qti", ".xml .qti"),
    # Question banks
    _course("moodle-xml", "Moodle XML", "questions in Moodle XML", "moodle.xml_file", ".xml"),
    _course("gift", "GIFT", "questions in GIFT", "moodle.gift", ".gift .txt"),
    # Documents, such as _document("pdf", "PDF", "a PDF", "pdf", ".pdf")
    _document("markdown", "Markdown", "a Markdown file", "markdown", ".md .markdown .rmd .qmd"),
    _document("html", "HTML", "a web page", "html", ".html .htm .xhtml"),
    _document("notebook", "Jupyter", "a Jupyter notebook", "notebook", ".ipynb"),
    _document("docx", "Word", "a Word document", "docx", ".docx"),
    _document("pdf", "PDF", "a PDF", "pdf", ".pdf"),
    _document("subtitles", "Subtitles", "SRT or WebVTT subtitles", "subtitles", ".srt .vtt"),
)
_TABLES = (
    _table("csv", "CSV", "text/csv"),
    _table("tsv", "TSV", "text/tab-separated-values"),
    _table("xlsx", "Excel", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    _table("jsonl", "JSON Lines", "application/jsonl"),
)
INCLUDED = (
    *_TABLES,
    _included("openstax", "OpenStax", "an OpenStax book", "openstax", options=("book", "without_placement")),
    _case("case", "CASE", "a CASE package", "standards.case", "1.1"),
    _case("case-1.0", "CASE 1.0", "a CASE package", "standards.case", "1.0"),
    _standard("annif", "Annif", "Annif's vocabulary", "standards.annif"),  # Its rows start as Turtle's do.
    _standard(
        "skos", "SKOS", "SKOS in Turtle", "standards.skos", "turtle", ending=".ttl", media_type="text/turtle"
    ),
    _standard(
        "skos-xml",
        "SKOS XML",
        "SKOS in XML",
        "standards.skos",
        "xml",
        ending=".rdf",
        media_type="application/rdf+xml",
    ),
    _framework("moodle", "Moodle", "Moodle's table of competencies", "standards.moodle"),
    _framework("canvas", "Canvas", "Canvas's table of outcomes", "standards.canvas"),
    _framework("openedx", "Open edX", "Open edX's taxonomy", "standards.openedx"),
    _standard("opensalt", "OpenSALT", "OpenSALT's table of items", "standards.opensalt"),
    _included("label-studio", "Label Studio", "Label Studio's export", "label_studio", options=("control",)),
    *_COURSES,
)


@cache
def formats() -> dict[str, Format]:
    """All formats by name. A package whose format cannot be loaded is logged and left out."""
    from importlib.metadata import entry_points

    found = {one.name: one for one in INCLUDED}
    for point in sorted(entry_points(group=ENTRY_POINT), key=lambda point: point.name):
        try:
            added = point.load()
        except Exception:
            log.exception("The format %r cannot be loaded from %s.", point.name, point.value)
            continue
        if not isinstance(added, Format) or added.name in found:
            log.error("%s is left out: it must be a Format with a name of its own.", point.value)
        else:
            found[added.name] = added
    return found


def readable() -> list[Format]:
    return [one for one in formats().values() if one.read]


def courses() -> list[Format]:
    return list(_COURSES)


def writable() -> list[Format]:
    return [one for one in formats().values() if one.write]


def writer(name: str) -> Format:
    return _named(name, writable(), "exported")


def write_file(out: BinaryIO, catalog: "Catalog", name: str, origin: str) -> None:
    """Write a catalog of one vocabulary. `origin` is the server's address. `out` is left open."""
    write = writer(name).write
    assert write
    write(out, catalog, origin)


def reader(source: "Source", options: "ImportOptions") -> Format:
    """The format that the options name, or else the one that recognises the file."""
    source.encoding = options.encoding
    chosen = _named(options.format, readable(), "imported") if options.format else _recognised(source)
    _check_options(chosen, options, source.name)
    return chosen


def read_file(file: BinaryIO, options: "ImportOptions") -> "Catalog | Ballots":
    """Read a file in the format that the options name, or else in the one that recognises it."""
    from linkify.formats.catalog import Catalog
    from linkify.formats.source import Source
    from linkify.formats.standards.selection import cut

    source = Source(file, options.filename or "import")
    chosen = reader(source, options)
    assert chosen.read
    found = chosen.read(source, options)
    if not isinstance(found, Catalog):
        return found
    found.notes += [note for note in source.notes() if note not in found.notes]
    found.source, found.format = found.source or source.name, found.format or chosen.title
    return cut(found, subtree=options.subtree, grade=options.grade, leaves=options.leaves)


def summary(some: list[Format]) -> str:
    """Such as "a CASE package (case, case-1.0); SKOS in Turtle (skos)"."""
    names: dict[str, list[str]] = {}
    for one in some:
        names.setdefault(one.description, []).append(one.name)
    return "; ".join(f"{description} ({', '.join(listed)})" for description, listed in names.items())


def _named(name: str, among: list[Format], done: str) -> Format:
    for one in among:
        if one.name == name:
            return one
    raise InputError(f"no format named {name!r} can be {done}; these can: {summary(among)}")


def _recognised(source: "Source") -> Format:
    # Added formats are asked first, and the plain tables, which take the most, last. A lesson may quote a
    # table or Turtle, so a file that is named as a course's is offered to the course readers before those.
    added = [one for one in readable() if one not in INCLUDED]
    included = sorted(INCLUDED, key=lambda one: one in _TABLES)
    is_named_as_course = source.ending not in (".xml", ".json") and any(
        one.course and source.ending in one.course.endings for one in _COURSES
    )
    found = (
        _first(added, source)
        or (is_named_as_course and _course_format(source))
        or _first(included, source)
        or _course_format(source)
    )
    if found in _TABLES and source.ending == ".txt":
        source.refuse_if_unsupported()  # Any text passes for a table.
    if found:
        return found
    source.refuse_if_unsupported()
    what = f"is {source.container}, and in" if source.container else "is in"
    cause = f"this file {what} no format that Linkify knows. It imports {summary(readable())}"
    if source.xml_root and (refusal := broken_rule(source.head)):
        raise type(refusal)(f"{cause}. Whatever its format, {refusal.cause}", source.name)
    raise InputError(cause, source.name)


def _first(among: list[Format], source: "Source") -> Format | None:
    return next((one for one in among if one.recognise and one.recognise(source)), None)


def _course_format(source: "Source") -> Format | None:
    from linkify.formats.courses.claims import find_claims
    from linkify.formats.file_kinds import ARCHIVES

    claims, left = find_claims(source)
    if not claims and source.is_archive and any(name.lower().endswith(ARCHIVES) for name in left):
        return _COURSES[0]  # Any of them reads the archives inside an archive.
    return claims[0].format if claims else None


def _check_options(chosen: Format, options: "ImportOptions", source: str) -> None:
    for option in dict.fromkeys(option for one in readable() for option in one.options):
        if option not in chosen.options and getattr(options, option, None):
            takers = ", ".join(one.name for one in readable() if option in one.options)
            cause = f"--{option.replace('_', '-')} is for {takers}, and this is {chosen.description}"
            hint = "; see `linkify vocabulary cut`" if option in CUT_OPTIONS else ""
            raise InputError(cause + hint, source)

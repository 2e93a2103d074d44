"""A file, or all that an archive holds, as one course."""

import io
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from linkify.errors import InputError, LimitError
from linkify.formats import file_kinds, registry
from linkify.formats.catalog import Catalog
from linkify.formats.courses.catalog import course_catalog
from linkify.formats.courses.claims import Claim, find_claims, folders_of, natural
from linkify.formats.courses.course import Course, Part
from linkify.formats.courses.outline import file_stem
from linkify.formats.files import Files
from linkify.formats.source import Source
from linkify.schemas.uploads import ImportOptions

_NAMED = 10
"""How many files a note names."""


@dataclass
class Reading:
    course: Course
    files: Files
    claims: list[Claim] = field(default_factory=list)
    """Those that were read. What an archive inside the archive holds is in the course, but not here."""
    parts: list[dict[str, Part]] = field(default_factory=list)
    """For each claim, its parts by the places that its reader gave them. Joining may give a part another."""
    titles: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        """Of its formats, such as "Markdown, PDF"."""
        return ", ".join(dict.fromkeys(self.titles))


class _Piece(NamedTuple):
    path: str
    course: Course
    is_package: bool


def read_catalog(source: Source, options: ImportOptions) -> Catalog:
    found = read_course(source, options)
    return course_catalog(found.course, options, source.name, found.title)


def read_course(source: Source, options: ImportOptions) -> Reading:
    """Read every member that is in a course format, or only those in the format that the options name."""
    source.encoding = options.encoding
    try:
        found = _read(source, options, is_inner=False)
    except LimitError:
        raise
    except InputError:
        source.refuse_if_unsupported()
        raise
    if not found.course.parts:
        source.refuse_if_unsupported()
    if not found.titles or (source.is_archive and not found.course.parts):
        what = f"nothing in the format {options.format}" if options.format else "no course"
        held = ", ".join(f"{things}: {count:,}" for things, count in found.course.left_out.most_common(5))
        cause = f"it holds {what} ({held or 'no files'}). A folder or archive may hold"
        raise InputError(f"{cause} {registry.summary(registry.courses())}", source.name)
    if unread := found.course.unread:
        found.course.notes += [f"Not read: {cause}." for cause in unread[:_NAMED]]
        found.course.notes += [f"Not read: {len(unread) - _NAMED:,} more files."] * (len(unread) > _NAMED)
    return found


def _read(source: Source, options: ImportOptions, is_inner: bool) -> Reading:
    claims, left = find_claims(source, options.format)
    found, pieces = Reading(Course(), source.files), []
    errors: list[InputError] = []
    for claim in claims:
        if claim.is_document and source.is_archive:
            claim, course = _read_documents(claim, found.files, errors)
        else:
            course = claim.reader.read(found.files, claim.names)
        by_place = {part.place: part for part in course.walk()}
        if claim.is_document and source.is_archive:
            pieces += [_Piece(part.place, Course([part]), False) for part in course.parts]
            course.parts = []
        if claim.names:
            pieces.append(_Piece(claim.path, course, claim.package is not None))
            found.claims.append(claim)
            found.parts.append(by_place)
            found.titles.append(claim.format.title)
    for name in left:
        inner = None
        if source.is_archive and not is_inner and name.lower().endswith(file_kinds.ARCHIVES):
            with _collecting(errors):
                inner = _read_inner(source, name, options)
        if inner and inner.titles:
            pieces.append(_Piece(name, inner.course, True))
            found.titles += inner.titles
        else:
            found.course.left_out[file_kinds.plural_noun(name)] += 1
    if errors and not pieces:
        raise errors[0]
    _join(found.course, pieces, options, is_single_file=not source.is_archive)
    found.course.unread += [str(error).removeprefix(f"{source.name}: ").rstrip(".") for error in errors]
    found.course.notes += _encoding_notes(found.files)
    return found


def _read_documents(claim: Claim, files: Files, errors: list[InputError]) -> tuple[Claim, Course]:
    """One broken file among a folder's documents does not stop the import. The claim comes back without it."""
    with _collecting([]):
        return claim, claim.reader.read(files, claim.names)
    readable = []
    for name in claim.names:
        with _collecting(errors):
            claim.reader.read(files, [name])
            readable.append(name)
        if errors and errors[-1].source == files.source:
            errors[-1] = InputError(errors[-1].cause, files.place(name))
    return replace(claim, names=readable), claim.reader.read(files, readable) if readable else Course()


@contextmanager
def _collecting(errors: list[InputError]) -> Iterator[None]:
    """Keeps an error of bad input in the list. One of a limit is raised."""
    try:
        yield
    except LimitError:
        raise
    except InputError as error:
        errors.append(error)


def _read_inner(outer: Source, name: str, options: ImportOptions) -> Reading | None:
    if not (data := outer.files.read(name)):
        return None
    source = Source(io.BytesIO(data), outer.files.place(name), outer.allowance)
    source.encoding = outer.encoding
    found = _read(source, options, is_inner=True)
    for part in found.course.walk():
        part.place = f"{name}/{part.place}"
    found.course.notes = [f"{name}: {note}" for note in found.course.notes]
    return found


def _join(whole: Course, pieces: list[_Piece], options: ImportOptions, is_single_file: bool) -> None:
    """Folders become modules, and so does a package that has anything beside it."""
    is_alone = len(pieces) == 1 and (is_single_file or pieces[0].is_package)
    modules, places = {"": whole.parts}, set[str]()
    for path, course, is_package in sorted(pieces, key=lambda piece: (natural(piece.path), piece.path)):
        whole.left_out += course.left_out
        whole.unread += course.unread
        whole.notes += course.notes
        if is_alone:
            whole.parts, whole.title, whole.id = course.parts, course.title, course.id
            whole.base_url = course.base_url
            break
        for part in course.walk():
            if part.place in places:  # Two banks may have a category of one name.
                part.place = f"{path}/{part.place}"
            places.add(part.place)
            if course.base_url and part.path and not part.url and not options.base_url:
                part.url = f"{course.base_url.rstrip('/')}/{part.path.lstrip('/')}"
        parts = course.parts
        if parts and is_package:
            title = course.title or file_stem(path)
            parts = [Part("module", title, f"{path}/", id=course.id, parts=parts)]
        if parts:
            _module(modules, path).extend(parts)
    whole.notes = list(dict.fromkeys(whole.notes))


def _module(modules: dict[str, list[Part]], path: str) -> list[Part]:
    """The parts of the module for the folder that holds this path, which is added if it is new."""
    parts = modules[""]
    for folder in folders_of(path):
        if folder not in modules:
            parts.append(module := Part("module", posixpath.basename(folder[:-1]), folder))
            modules[folder] = module.parts
        parts = modules[folder]
    return parts


def _encoding_notes(files: Files) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, encoding in files.encodings.items():
        if not encoding.startswith("utf-8") and not files.encoding:
            names.setdefault(encoding, []).append(name)
    return [
        f"Read as {encoding}: {', '.join(some[:_NAMED])}{' and more' * (len(some) > _NAMED)}."
        " If letters look wrong, give the --encoding."
        for encoding, some in names.items()
    ]

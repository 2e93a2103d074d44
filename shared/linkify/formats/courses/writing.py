"""Handing accepted tags to the writers of a course's formats."""

from collections import defaultdict
from dataclasses import dataclass, field

from linkify.errors import InputError, LimitError
from linkify.formats.courses.claims import Claim, find_claims, folders_of
from linkify.formats.courses.course import Part, Tag, Tags
from linkify.formats.courses.reading import Reading, read_course
from linkify.formats.file_kinds import ARCHIVES
from linkify.formats.source import Source
from linkify.schemas.uploads import ImportOptions

TAKE_TAGS = "Moodle XML, GIFT, an Open edX course, Markdown, or a package of QTI 2 or 3"
_INSTEAD = "`linkify export tags` writes the tags of any course as a table"
_NAMED = 3


@dataclass
class Written:
    changes: dict[str, bytes] = field(default_factory=dict)
    """The members that differ once the tags are in, and the new ones."""
    tagged: list[list[Tag]] = field(default_factory=list)
    """The tags of each part that a writer was given."""
    notes: list[str] = field(default_factory=list)


def read_writable(source: Source, options: ImportOptions) -> Reading:
    """Read a course of which at least one member can hold tags."""
    source.encoding = options.encoding
    if not (source.is_archive or options.format or find_claims(source)[0]):
        raise _refusal("this file", source)
    reading = read_course(source, options)
    if not reading.claims:
        raise InputError("the course is in an archive inside it; give that archive itself", source.name)
    if not any(map(_has_writer, reading.claims)):
        raise _refusal(reading.title, source)
    return reading


def write_tags(reading: Reading, tags: Tags) -> Written:
    """A file that cannot take its tags is named in the notes, and is an error only if no other can."""
    files, written, errors = reading.files, Written(), []
    unwritable = defaultdict(list)
    for claim, parts in zip(reading.claims, reading.parts, strict=True):
        if not _has_writer(claim):
            unwritable[claim.format.title].append(claim.path)
        elif (own := _tags_of(parts, tags)).by_place:
            try:
                changed = claim.reader.write(files, claim.names, own)
            except LimitError:
                raise
            except InputError as error:
                errors.append(error)
                continue
            written.changes |= {
                name: new
                for name, new in changed.items()
                if name not in files.names or files.read(name) != new
            }
            written.tagged += own.by_place.values()
            written.notes += own.notes
    if errors and not written.tagged:
        raise errors[0]
    notes = [
        f"{title} cannot hold tags, so these are as they were: {some_of(names)}."
        for title, names in unwritable.items()
    ]
    folders = {folder[:-1] for place in tags.by_place for folder in folders_of(place)}
    if inner := [name for name in files.names if name in folders and name.lower().endswith(ARCHIVES)]:
        notes.append(f"Archives inside it are as they were. Give each by itself: {some_of(inner)}.")
    notes += [f"Not tagged: {str(error).rstrip('.')}." for error in errors[:_NAMED]]
    if len(errors) > _NAMED:
        notes.append(f"Not tagged: {len(errors) - _NAMED:,} more files.")
    if unread := reading.course.unread:
        notes.append(f"Files that cannot be read are as they were ({len(unread):,}), such as {unread[0]}.")
    written.notes = list(dict.fromkeys(written.notes + notes))
    return written


def some_of(names: list[str]) -> str:
    """The first few, for a note."""
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(f"“{name[:60]}”" for name in names[:_NAMED]) + more


def _tags_of(parts: dict[str, Part], tags: Tags) -> Tags:
    """The tags of a claim's own parts, under the places that its reader gives them."""
    by_place = {
        place: tags.by_place[part.place]
        for place, part in parts.items()
        if part.place in tags.by_place and part.kind != "category"  # Moodle has no tags on categories.
    }
    return Tags(by_place, tags.vocabulary)


def _refusal(what: str, source: Source) -> InputError:
    return InputError(f"tags cannot be written into {what}, only into {TAKE_TAGS}. {_INSTEAD}", source.name)


def _has_writer(claim: Claim) -> bool:
    return hasattr(claim.reader, "write")

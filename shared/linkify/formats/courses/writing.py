"""Handing accepted tags to the writers of a course's formats."""

from linkify.errors import InputError
from linkify.formats.courses.course import Tags
from linkify.formats.courses.reading import Claim, Reading

TAKE_TAGS = "Moodle XML, GIFT, an Open edX course, Markdown, or a package of QTI 2 or 3"
_INSTEAD = "`linkify export tags --collection NAME` writes the tags as a table"
_NAMED = 3


def check_writable(reading: Reading) -> None:
    if not any(map(_has_writer, reading.claims)):
        raise refusal(reading.title, reading.files.source)


def refusal(format_title: str, source: str) -> InputError:
    return InputError(f"tags cannot be written into {format_title}, only into {TAKE_TAGS}. {_INSTEAD}", source)


def writable_places(reading: Reading) -> set[str]:
    """The places of the parts that are in a format with a writer."""
    if all(map(_has_writer, reading.claims)):
        courses = [reading.course]
    else:
        courses = [one.reader.read(reading.files, one.names) for one in filter(_has_writer, reading.claims)]
    return {part.place for course in courses for part in course.walk()}


def write_tags(reading: Reading, tags: Tags) -> dict[str, bytes]:
    """The members that differ once the tags are in. What cannot hold tags is named in `tags.notes`."""
    files, changes = reading.files, dict[str, bytes]()
    for claim in reading.claims:
        if _has_writer(claim):
            changes |= claim.reader.write(files, claim.names, tags)
        else:
            listed = some_of(claim.names)
            tags.notes.append(f"{claim.format.title} cannot hold tags, so these are as they were: {listed}.")
    return {name: new for name, new in changes.items() if name not in files.names or files.read(name) != new}


def some_of(names: list[str]) -> str:
    """The first few, for a note."""
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(f"“{name[:60]}”" for name in names[:_NAMED]) + more


def _has_writer(claim: Claim) -> bool:
    return hasattr(claim.reader, "write")

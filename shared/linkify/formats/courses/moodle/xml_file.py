"""Moodle XML, read as `question/format/xml/format.php` in Moodle does."""

import re
from dataclasses import dataclass
from html import escape
from posixpath import basename, dirname
from xml.etree.ElementTree import Element
from xml.parsers import expat

from linkify.errors import InputError
from linkify.formats.courses.content import from_html
from linkify.formats.courses.course import Course, Part, Tags
from linkify.formats.courses.moodle.bank import EXPORT_COMMENT, Bank, Question, question_place
from linkify.formats.courses.moodle.question_types import formatted, question_html, text_of
from linkify.formats.courses.moodle.tag_names import TagNames
from linkify.formats.courses.moodle.text import AUTO
from linkify.formats.files import Files

_FOLDER_CATEGORY = "gitsync_category.xml"
_ROOT = re.compile(r"(?>\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?:[^\[>]|\[.*?\])*+>)*+<quiz[\s/>]", re.DOTALL)
_OTHER_NAMES = {"match": "matching", "multianswer": "cloze"}
_DEFAULT_INFO = "The default category for questions shared in context"


@dataclass(slots=True)
class _Location:
    """Where a `<question>` is in the UTF-8 of its file."""

    line: int
    database_id: str
    end: int = 0
    """The start of its end tag."""
    tags: int | None = None
    """The start of its first `<tags>`, the only one that Moodle reads."""
    tags_end: int = 0


def recognise(files: Files) -> list[str]:
    return [name for name in files.names if name.lower().endswith(".xml") and _ROOT.match(files.head(name))]


def read(files: Files, names: list[str]) -> Course:
    bank = Bank("moodle-xml", files)
    by_folder: dict[str, Part | None] = {}
    for name in names:
        if basename(name) == _FOLDER_CATEGORY:
            by_folder[dirname(name)] = _read_file(bank, files, name, None)
    for name in names:
        if basename(name) != _FOLDER_CATEGORY:
            _read_file(bank, files, name, by_folder.get(dirname(name)))
    if not (course := bank.finish()).parts:
        raise InputError("it holds no question and no category", files.source)
    return course


def write(files: Files, names: list[str], tags: Tags) -> dict[str, bytes]:
    tag_names, written = TagNames(tags), {}
    for name in names:
        missing = {
            number: added
            for number, question in enumerate(_questions(files, name))
            if (added := tag_names.missing(question_place(name, number), _tags(question)))
        }
        if missing:
            text, encoding = files.decoded(name)
            written[name] = _with_tags(text.encode(), missing).decode().encode(encoding)
    return written


def _questions(files: Files, name: str) -> list[Element]:
    root = files.xml(name)
    if root.tag != "quiz":
        raise InputError(
            f"Moodle XML starts with <quiz>, and this starts with <{root.tag}>", files.place(name)
        )
    return root.findall("question")


def _tags(question: Element) -> list[str]:
    lists = (question.find("tags"), question.find("coursetags"))
    return [text_of(tag) for tags in lists if tags is not None for tag in tags.findall("tag")]


def _read_file(bank: Bank, files: Files, name: str, category: Part | None) -> Part | None:
    """Returns the category that is current at the file's end."""
    questions = _questions(files, name)
    is_export = b"<!-- question: " in files.read(name)
    locations = _locations(files.text(name).encode()) if is_export else None
    for number, element in enumerate(questions):
        type = element.get("type", "").strip()
        if type == "category":
            category = _category(bank, element, files.place(name))
        elif type == "random":
            bank.leave_out("random picks from a category")
        elif not type or (element.find("questiontext") is None and element.find("name") is None):
            cause = "this question has " + ("no <name> and no <questiontext>" if type else "no type")
            raise InputError(cause, files.place(name), _locations(files.text(name).encode())[number].line)
        else:
            type = _OTHER_NAMES.get(type, type)
            question = Question(type, text_of(element.find("name")), *question_html(element, type))
            question.idnumber, question.tags = text_of(element.find("idnumber")), _tags(element)
            question.database_id = locations[number].database_id if locations else ""
            bank.add(question, name, number, category)
    return category


def _category(bank: Bank, element: Element, source: str) -> Part | None:
    if category := bank.category(text_of(element.find("category")), source):
        info = formatted(element.find("info"), AUTO)
        if info.text and not info.text.startswith(_DEFAULT_INFO):
            category.content = from_html(info.html())
        if idnumber := text_of(element.find("idnumber")):
            category.id = f"category {idnumber}"
    return category


def _locations(data: bytes) -> list[_Location]:
    """The elements of `Files.xml`, which has checked the file, have no positions or comments."""
    parser = expat.ParserCreate("utf-8")
    found: list[_Location] = []
    path: list[str] = []
    database_id = ""

    def comment(text: str) -> None:
        nonlocal database_id
        if len(path) == 1 and (match := EXPORT_COMMENT.match(text)):
            database_id = match[1]

    def start(tag: str, _: object) -> None:
        nonlocal database_id
        path.append(tag.rpartition(":")[2])
        if len(path) == 2 and path[1] == "question":
            found.append(_Location(parser.CurrentLineNumber, database_id))
            database_id = ""
        elif tag == "tags" and path[1:-1] == ["question"] and found[-1].tags is None:
            found[-1].tags = parser.CurrentByteIndex

    def end(tag: str) -> None:
        if len(path) == 2 and path[1] == "question":
            found[-1].end = parser.CurrentByteIndex
        elif tag == "tags" and path[1:-1] == ["question"] and not found[-1].tags_end:
            found[-1].tags_end = parser.CurrentByteIndex
        path.pop()

    parser.CommentHandler, parser.StartElementHandler, parser.EndElementHandler = comment, start, end
    # The declaration need not be true of this copy, which is in UTF-8.
    parser.Parse(data.replace(b"<?xml", b"<?old", 1), True)
    return found


def _with_tags(data: bytes, missing: dict[int, list[str]]) -> bytes:
    locations, pieces, position = _locations(data), [], 0
    for number, names in missing.items():
        at = locations[number]
        # Character references are right in whatever encoding the file declares.
        texts = (escape(name, quote=False).encode("ascii", "xmlcharrefreplace") for name in names)
        lines = [b"  <tag><text>%s</text></tag>" % text for text in texts]
        if at.tags is None:
            lines = [b"  " + line for line in (b"<tags>", *lines, b"</tags>")]
            pieces += [data[position : at.end], _before_end_tag(data, at.end, lines)]
            position = at.end
        elif data[data.index(b">", at.tags) - 1] == ord("/"):
            slash = data.index(b">", at.tags) - 1
            pieces += [data[position:slash], b">", *map(bytes.strip, lines), b"</tags"]
            position = slash + 1
        else:
            pieces += [data[position : at.tags_end], _before_end_tag(data, at.tags_end, lines)]
            position = at.tags_end
    return b"".join([*pieces, data[position:]])


def _before_end_tag(data: bytes, position: int, lines: list[bytes]) -> bytes:
    """The lines, with the line end and the indent that the end tag at this position has."""
    before = data[max(0, position - 200) : position]
    bare = before.rstrip(b" \t")
    line_end = next((end for end in (b"\r\n", b"\n", b"\r") if bare.endswith(end)), None)
    if line_end is None:
        return b"".join(map(bytes.strip, lines))
    return b"".join(line + line_end + before[len(bare) :] for line in lines)

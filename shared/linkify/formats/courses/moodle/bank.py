"""The categories and questions of Moodle XML or GIFT files, as one course."""

import re
from collections import Counter
from dataclasses import dataclass, field
from textwrap import shorten

from linkify import limits
from linkify.errors import LimitError
from linkify.formats.courses.content import from_html
from linkify.formats.courses.course import Course, Part
from linkify.formats.courses.headings import fill_page
from linkify.formats.courses.moodle.text import one_language
from linkify.formats.courses.outline import file_stem
from linkify.formats.files import Files

EXPORT_COMMENT = re.compile(r"\s*question: ([1-9][0-9]*)(?:\s|$)")
"""Moodle's export names each question's row in its database, in a comment."""

_PREVIEW = "question/bank/previewquestion/preview.php?id="
_SEPARATOR = re.compile(r"(?<!/)/(?!/)")
_CONTEXT = re.compile(r"\$\w+\$")
_TITLE_LENGTH = 80


@dataclass(slots=True)
class Question:
    type: str
    name: str
    stem: str
    """HTML."""
    choices: str = ""
    """HTML."""
    idnumber: str = ""
    database_id: str = ""
    tags: list[str] = field(default_factory=list)


def question_place(name: str, number: int) -> str:
    return f"{name}#q{number}"


class Bank:
    def __init__(self, format: str, files: Files) -> None:
        self._format = format
        self._is_one_file = len(files.names) == 1
        self._files: dict[Part, str] = {}
        """The file of each question that has no category."""
        self._course = Course()
        self._categories: dict[tuple[str, ...], Part] = {}
        self._questions: list[tuple[Part, Part | None]] = []

    def category(self, path: str, source: str) -> Part | None:
        """Finds or makes the category and those above it. The top of the bank is no category."""
        names = [name.replace("//", "/").strip() for name in _SEPARATOR.split(one_language(path))]
        names = names[1:] if _CONTEXT.fullmatch(names[0]) else names
        names = [name for name in (names[1:] if names[:1] == ["top"] else names) if name]
        if len(names) > limits.NESTING:
            raise LimitError(f"categories are nested over {limits.NESTING} deep", source)
        category = None
        for depth, name in enumerate(names, 1):
            if (key := tuple(names[:depth])) not in self._categories:
                place = "/".join(one.replace("/", "%2F") for one in key)
                self._categories[key] = Part("category", name, f"{self._format} category {place}")
                (category or self._course).parts.append(self._categories[key])
            category = self._categories[key]
        return category

    def add(self, question: Question, file: str, number: int, category: Part | None) -> None:
        place = question_place(file, number)
        name = " ".join(one_language(question.name).split())
        path = _PREVIEW + question.database_id if question.database_id else None
        if question.type == "description":
            part = fill_page(Part("page", name, place, path=path), question.stem)
        else:
            content = from_html(f"<div>{question.stem}</div>{question.choices}")
            part = Part("exercise", name, place, content, path=path, details={"type": question.type})
        part.title = part.title or _default_title(question, part)
        part.id = question.idnumber or None
        part.tags = list(dict.fromkeys(filter(None, question.tags)))
        (category or self._course).parts.append(part)
        self._questions.append((part, category))
        if category is None:
            self._files[part] = file

    def leave_out(self, what: str) -> None:
        self._course.left_out[what] += 1

    def finish(self) -> Course:
        """An ID number is unique only in its category, and a copied question may repeat its model's ids."""
        uses = Counter(part.id for part, _ in self._questions)
        for part, category in self._questions:
            if part.id and category and uses[part.id] > 1:
                part.id = f"{category.place}/{part.id}"
        ids: set[str | None] = set()
        paths: set[str | None] = set()
        for part in self._course.walk():
            part.id, part.path = (
                None if part.id in ids else part.id,
                None if part.path in paths else part.path,
            )
            ids.add(part.id)
            paths.add(part.path)
        if not self._is_one_file:
            self._group_by_file()
        return self._course

    def _group_by_file(self) -> None:
        """A file's name is the category of its questions that have none, unless there is only one."""
        counts = Counter(self._files.values())
        groups: dict[str, Part] = {}
        parts, self._course.parts = self._course.parts, []
        for part in parts:
            if counts[file := self._files.get(part, "")] < 2:
                self._course.parts.append(part)
                continue
            if file not in groups:
                groups[file] = Part("category", file_stem(file), file)
                self._course.parts.append(groups[file])
            groups[file].parts.append(part)


def _default_title(question: Question, part: Part) -> str:
    text = from_html(question.stem).text if question.choices else part.content.text
    start = " ".join(text[: 2 * _TITLE_LENGTH].split())
    return shorten(start, _TITLE_LENGTH, placeholder="…").lstrip("…") or start[:_TITLE_LENGTH] or "Question"

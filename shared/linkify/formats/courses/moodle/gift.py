"""GIFT files: questions with blank lines between them, and ID numbers and tags in their comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from linkify.errors import InputError
from linkify.formats.courses.course import Course, Tags
from linkify.formats.courses.moodle.bank import EXPORT_COMMENT, Bank, question_place
from linkify.formats.courses.moodle.gift_syntax import ANSWERS, parse_question
from linkify.formats.courses.moodle.tag_names import TagNames
from linkify.formats.files import Files

_CATEGORY = "$CATEGORY:"
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_LABEL = re.compile(r"\[(id|tag):((?:\\\]|[^\]\n]){1,1000}+)\]")
_NAME = re.compile(r"::.*::")
_ESSAY = re.compile(r"[^,;\t{}]\{\s*\}\Z")


@dataclass(slots=True)
class _Block:
    """The lines between two blank ones."""

    lines: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    line: int = 0
    """The number of its first line that is no comment."""
    start: int = 0
    """Where that line starts in the text."""

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()

    def labels(self, kind: str) -> list[str]:
        found = _LABEL.findall("\n".join(self.comments))
        return [value.strip().replace("\\]", "]") for label, value in found if label == kind]


def recognise(files: Files) -> list[str]:
    return [
        name
        for name in files.names
        if name.lower().endswith(".gift") or (name.lower().endswith(".txt") and _is_gift(files.head(name)))
    ]


def read(files: Files, names: list[str]) -> Course:
    # Any text at all would be valid as unnamed descriptions.
    bank, is_gift = Bank("gift", files), False
    for name in names:
        category = None
        for number, block in enumerate(_blocks(files.text(name))):
            if (text := block.text).startswith(_CATEGORY):
                category = bank.category(text.removeprefix(_CATEGORY), files.place(name))
                is_gift = True
                continue
            try:
                question = parse_question(text)
            except InputError as error:
                raise InputError(error.cause, files.place(name), block.line) from None
            is_gift = is_gift or question.type != "description" or bool(question.name)
            question.idnumber, question.tags = next(iter(block.labels("id")), ""), block.labels("tag")
            exported = filter(None, map(EXPORT_COMMENT.match, block.comments))
            question.database_id = next((match[1] for match in exported), "")
            bank.add(question, name, number, category)
    if not is_gift:
        raise InputError("it holds no GIFT question, such as: Ice floats. {TRUE}", files.place(names[0]))
    return bank.finish()


def write(files: Files, names: list[str], tags: Tags) -> dict[str, bytes]:
    tag_names, written = TagNames(tags), {}
    for name in names:
        text, encoding = files.decoded(name)
        line_end = next((line[2] for line in _LINE.finditer(text) if line[2]), "\n")
        pieces, position = [], 0
        for number, block in enumerate(_blocks(text)):
            if missing := tag_names.missing(question_place(name, number), block.labels("tag")):
                pieces += [text[position : block.start], "// ", " ".join(map(_label, missing)), line_end]
                position = block.start
        if not pieces:
            continue
        tagged = "".join([*pieces, text[position:]])
        try:
            written[name] = tagged.encode(encoding)
        except UnicodeEncodeError:
            written[name] = tagged.encode()
            if encoding != "ascii":
                tag_names.note(f"{name} is now in UTF-8, since its own encoding lacks letters of the tags.")
    return written


def _label(name: str) -> str:
    # Without the space, a last backslash would escape the closing bracket.
    return "[tag:" + name.replace("]", "\\]") + (" ]" if name.endswith("\\") else "]")


def _blocks(text: str) -> Iterator[_Block]:
    """The questions and category lines."""
    block, earlier_comments = _Block(), 0
    for number, match in enumerate(_LINE.finditer(text), 1):
        line = match[1].strip()
        if line.startswith("//"):
            block.comments.append(line[2:])
            continue
        # A name after closed answers starts a question, also where its author left no blank line.
        if _NAME.match(line) and block.lines and block.lines[-1].rfind("}") > block.lines[-1].rfind("{"):
            following = _Block(comments=block.comments[earlier_comments:])
            del block.comments[earlier_comments:]
            yield block
            block = following
        if line:
            earlier_comments = len(block.comments)
            if not block.lines:
                block.line, block.start = number, match.start()
            block.lines.append(match[1])
        # A category is one line, also where its author left no blank line after it.
        if not line or (line.startswith(_CATEGORY) and len(block.lines) == 1):
            if block.lines:
                yield block
            block = _Block()


def _is_gift(head: str) -> bool:
    """Whether a third or more of the paragraphs could be nothing else."""
    blocks = list(_blocks(head))
    return any(map(_is_certain, blocks)) and 3 * sum(map(_is_certain, blocks)) >= len(blocks)


def _is_certain(block: _Block) -> bool:
    text = block.text
    if text.startswith(_CATEGORY) or (text.startswith("::") and "::" in text[2:] and "{" in text):
        return True
    is_table = len(block.lines) > 1 and any(
        all(separator in line for line in block.lines) and "{" not in block.lines[0] for separator in ",;\t"
    )
    return not is_table and bool(ANSWERS.search(text) or _ESSAY.search(text))

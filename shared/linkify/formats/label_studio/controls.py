"""Tells a flat export's controls from its tasks' data. Several choices are marked as such, but one is bare text."""

import re
from collections import Counter
from dataclasses import dataclass

from linkify import limits
from linkify.errors import InputError
from linkify.formats.label_studio.answers import RESOURCE_FIELDS, Export, Task, as_list, holds_choices
from linkify.names.urls import is_url
from linkify.tables.cells import listed
from linkify.tables.header import fold

BOOKKEEPING = frozenset(
    {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
    | {"agreement", "state", "history", "reviews", "was_cancelled", "ground_truth"}
)
_DATA_NAMES = frozenset(
    {*RESOURCE_FIELDS, "text", "title", "question", "content", "html", "sentence", "passage", "prompt"}
    | {"body", "image", "audio", "video", "meta", "metainfo"}
)
_TEXT_BOX_NAME = re.compile(
    r"(?:\b|_)(?:comment|note|remark|feedback|rationale|transcription)s?$", re.IGNORECASE
)
_CHOICE_NAME = re.compile(r"label|choice|topic|tag|concept|skill|categor|class", re.IGNORECASE)
_OTHER_KIND = re.compile(r".*labels|rating|number|datetime|ranker|selected")


@dataclass(frozen=True)
class Controls:
    read: set[str]
    others: set[str]
    """The fields that annotators filled in and that are not read."""


class _Fields:
    """The fields of the rows, sorted by what their values show."""

    def __init__(self, rows: list[Task]) -> None:
        self.marked: set[str] = set()
        """Hold choices in JSON."""
        self.other_kinds: set[str] = set()
        """Hold spans, ratings, the text of a text box, and so on."""
        self.data: set[str] = set()
        self.varying: set[str] = set()
        """Differ between two annotations of one task, as data cannot."""
        self.has_repeats = False
        texts: set[str] = set()
        self.prose: set[str] = set()
        firsts: dict[str, Task] = {}
        for row in rows:
            fields = {name: value for name, value in row.items() if value and name not in BOOKKEEPING}
            if not is_annotation(row):
                self.data.update(fields)
            elif row.get("id") and (first := firsts.setdefault(str(row["id"]), fields)) is not fields:
                self.has_repeats = True
                self.varying.update(name for name in first | fields if first.get(name) != fields.get(name))
            for name, value in fields.items():
                values = as_list(value)
                if any(map(holds_choices, values)):
                    self.marked.add(name)
                elif any(map(_is_other_kind, values)):
                    self.other_kinds.add(name)
                elif isinstance(value, str):
                    (self.prose if _is_prose(value) else texts).add(name)
        self.data |= {name for name in texts | self.prose if fold(name) in _DATA_NAMES}
        self.data -= self.marked
        self.varying -= self.data
        self.other_kinds |= {name for name in texts | self.prose if _TEXT_BOX_NAME.search(name)}
        self.other_kinds -= self.data | self.marked
        self.bare = texts - self.prose - self.data - self.marked - self.other_kinds
        """Hold short text, which may be a single choice."""

    def controls(self, read: set[str], answered: set[str]) -> Controls:
        return Controls(read, (answered | self.marked | self.other_kinds | self.varying) - read)


def is_annotation(row: Task) -> bool:
    """A task that nobody annotated has a row too."""
    return bool(row.get("annotation_id") or row.get("annotator"))


def json_min_controls(export: Export, rows: list[Task]) -> Controls:
    """JSON-MIN writes a task's data, its `id`, and then the answers."""
    # If the data has an id of its own, `id` keeps that place and no longer marks where the data ends.
    if any(next(iter(row), "") == "id" for row in rows):
        return table_controls(export, rows)
    fields = _Fields(rows)
    after_id = {name for row in rows for name in _after_id(row)} - BOOKKEEPING - fields.data
    read = {export.control} if export.control else fields.marked | (fields.bare & after_id)
    return fields.controls(read, after_id)


def table_controls(export: Export, rows: list[Task]) -> Controls:
    """CSV and TSV sort their columns by name, so only the values tell."""
    fields = _Fields(rows)
    sparse = _sparse(rows) & (fields.bare | fields.prose) - fields.data
    if export.control:
        return fields.controls({export.control}, sparse)
    read = fields.marked | (fields.bare & fields.varying)
    unsure = fields.bare - read
    if read and fields.has_repeats:
        for name in unsure:
            export.name_in_note("fields taken for the tasks' data; --control reads one as choices", name)
        return fields.controls(read, sparse & fields.prose)
    # The only field that can hold choices does, unless the project may be one of spans or ratings alone.
    is_alone = len(unsure) == 1 and not read
    if unsure and not (is_alone and (not fields.other_kinds or _CHOICE_NAME.search(min(unsure)))):
        cause = f"it is unclear which of {listed(sorted(read | unsure))} hold choices"
        raise InputError(f"{cause}; import it with --control NAME, or export as JSON", export.name)
    return fields.controls(read | unsure, sparse & fields.prose)


def _after_id(row: Task) -> list[str]:
    names = list(row)
    return names[names.index("id") + 1 :] if "id" in row else names


def _sparse(rows: list[Task]) -> set[str]:
    """The fields that only some annotations have."""
    annotations = list(filter(is_annotation, rows))
    filled = Counter(name for row in annotations for name, value in row.items() if value)
    return {name for name, count in filled.items() if count < len(annotations)}


def _is_prose(text: str) -> bool:
    return len(text) > limits.KEY_LENGTH or "\n" in text or is_url(text)


def _is_other_kind(value: object) -> bool:
    return isinstance(value, dict) and (
        isinstance(value.get("text"), list) or any(map(_OTHER_KIND.fullmatch, value))
    )

"""The exercises of a module, each with what stands around it: its set, heading and shared instruction."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from xml.etree.ElementTree import Element

from linkify.formats.openstax.pages import known_kind, slugify
from linkify.formats.openstax.render import classes, is_bold, line_of

_SET_WORDS = re.compile(r"exercis|problem|question|practice|homework|test|review|response|choice|quiz", re.I)
_CHAPTER_WIDE = re.compile(
    r"review-(?:exercises|additional-problems|challenge)|practice-test|bring-together-.*|chapter-(?:review|test).*"
)
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_NEXT_FEW = re.compile(
    rf"(?:next|following) ({'|'.join(_NUMBERS)}|\d{{1,3}}) (?:exercise|problem|question)", re.I
)
_SHARED = ("para", "list", "equation", "figure", "table", "media", "quote")
_IF_MISSED = "If you missed"
# What each exercise carries with it is bounded, so that the work follows the size of the file.
_INSTRUCTION_PARTS = 50
_HEADING_LENGTH = 300

Reference = tuple[str, str | None]
"""A module, and the id of an element in it."""


@dataclass(frozen=True, slots=True)
class Setting:
    kind: str = ""
    """The class of the set or note that holds the exercise."""
    set_title: str = ""
    in_set: bool = False
    section: str | None = None
    """The module that it practises. None where it is for the whole chapter."""
    headings: tuple[str, ...] = ()
    """Outermost first. One may be an objective or, in a set for the whole chapter, a section's title."""
    instruction: tuple[Element, ...] = ()
    group: Element | None = None
    """What it shares with its near twins: the instruction, or the worked example that they follow."""
    title: str = ""
    refers_to: tuple[Reference, ...] = ()
    """Where a "Be Prepared" question sends a student who missed it."""


class Finder:
    """One walk over a module's content."""

    def __init__(self, module: str, objectives: Container[str], content: Element) -> None:
        self.module, self.objectives = module, objectives
        self.found: list[tuple[Element, Setting]] = []
        self.practice: set[Element] = set()
        """What is no part of the section's own text."""
        self.headings: dict[str, tuple[str, ...]] = {}
        """By id, the headings above each element that may be referred to."""
        self.prerequisites: list[Reference] = []
        self._apart: set[Element] = set()
        self._walk(content, Setting(section=module), shares=False)
        apart = {link for box in self._apart for link in box.iter("link")}
        self.cited = [
            to for link in content.iter("link") if link not in apart for to in self.references(link)
        ]
        """What the text and its worked examples refer to, outside exercise sets and "Be Prepared" notes."""

    def _walk(self, parent: Element, outer: Setting, *, shares: bool) -> None:
        """`shares` says that text before exercises is their instruction."""
        setting, instruction, used, left = outer, list(outer.instruction), False, -1
        example: Element | None = None
        for child in parent:
            tag = child.tag
            if id := child.get("id"):
                self.headings[id] = setting.headings
            if shares and tag in _SHARED and child.find(".//exercise") is None:
                if tag == "para":
                    if used:
                        instruction, used, left = [], False, -1
                    if outer.in_set and (heading := self._take_heading(child)):
                        setting, instruction = (
                            replace(outer, headings=(*outer.headings, heading[:_HEADING_LENGTH])),
                            [],
                        )
                    if few := _NEXT_FEW.search("".join(child.itertext())):
                        left = int(few[1]) if few[1].isdigit() else _NUMBERS.index(few[1].lower()) + 1
                if not used and (instruction or tag == "para") and (len(child) or (child.text or "").strip()):
                    instruction = [*instruction[1 - _INSTRUCTION_PARTS :], child]
                continue
            if tag not in ("exercise", "section") and (tag == "math" or child.find(".//exercise") is None):
                if tag == "note" and "be-prepared" in classes(child):
                    self.prerequisites += self.references(child)
                    self.practice.add(child)
                    self._apart.add(child)
                continue
            here = (
                replace(setting, instruction=tuple(instruction), group=instruction[0])
                if instruction
                else setting
            )
            if tag == "exercise":
                self._exercise(child, here)
                used, left = True, left - 1
                if left == 0:
                    instruction = []
            elif tag == "section":
                self._section(child, setting)
            elif tag in ("example", "note"):
                example = child if tag == "example" else example
                self._box(child, here, example)
            else:
                self._walk(child, here, shares=False)

    def _exercise(self, exercise: Element, setting: Setting) -> None:
        if setting.kind == "be-prepared":
            setting = replace(setting, refers_to=tuple(self.references(exercise)))
            _cut_reference(exercise)
        self.found.append((exercise, setting))
        for inner in exercise.iter("exercise"):
            self.headings[inner.get("id", "")] = setting.headings
            if inner is not exercise:
                self.found.append((inner, setting))

    def _section(self, section: Element, outer: Setting) -> None:
        title = line_of(section.find("title"))[:_HEADING_LENGTH]
        setting = replace(outer, headings=(*outer.headings, title))
        kind = known_kind(classes(section))
        if (kind and outer.in_set and not known_kind([outer.kind])) or (
            not outer.in_set and _is_set(section, title)
        ):
            kind = kind or next(iter(classes(section)), "")
            wide = _CHAPTER_WIDE.fullmatch(kind or slugify(title))
            setting = Setting(kind, title, in_set=True, section=None if wide else self.module)
            self.practice.add(section)
            self._apart.add(section)
        link = section.find("title//link")
        if setting.section is None and link is not None and not link.get("url"):
            # The title names the whole section, even if one of its objectives reads the same.
            setting = replace(setting, section=link.get("document", self.module), headings=())
        self.headings[section.get("id", "")] = setting.headings
        self._walk(section, setting, shares=setting.in_set)

    def _box(self, box: Element, setting: Setting, example: Element | None) -> None:
        """A worked example or a note that holds exercises."""
        self.practice.add(box)
        names = classes(box)
        if "be-prepared" in names:
            self.prerequisites += self.references(box)
            self._apart.add(box)
            self._walk(box, Setting("be-prepared", section=self.module), shares=False)
            return
        if not setting.in_set:
            kind = "example" if box.tag == "example" else next(reversed(names), "note")
            twin = example if kind in ("example", "try", "checkpoint") else None
            title = line_of(box.find("title")) if kind == "example" else ""
            setting = replace(setting, kind=kind, group=twin, title=title)
        self._walk(box, setting, shares=True)

    def references(self, element: Element) -> list[Reference]:
        return [
            (link.get("document", self.module), link.get("target-id"))
            for link in element.iter("link")
            if link.get("document") or link.get("target-id")
        ]

    def _take_heading(self, para: Element) -> str | None:
        """Takes out of a paragraph the heading that opens it, or that is all of it."""
        if (para.text or "").strip():
            if len(para) or slugify(heading := line_of(para)) not in self.objectives:
                return None
            para.text = None
            return heading
        if not len(para) or not (is_bold(first := para[0]) or first.tag == "title"):
            return None
        opening = Element("para")
        opening.extend(para[: _heading_length(para)])
        rest, opening[-1].tail = opening[-1].tail, None
        heading, opening[-1].tail = line_of(opening), rest
        if heading.endswith((".", ":", "?")) and slugify(heading) not in self.objectives:
            return None
        para.text = rest
        del para[: len(opening)]
        while len(para) and para[0].tag == "newline" and not (para.text or "").strip():
            para.text = para[0].tail
            del para[0]
        return heading


def _heading_length(para: Element) -> int:
    """How many children make up a paragraph's opening heading. Books close the bold type around maths."""
    length = 1
    for before, child in pairwise(para):
        if (
            before.tag == "title"
            or (before.tail or "").strip()
            or not (child.tag == "math" or is_bold(child))
        ):
            break
        length += 1
    # Maths that runs on into plain text opens the instruction.
    while para[length - 1].tag == "math" and (para[length - 1].tail or "").strip():
        length -= 1
    return length


def figures_for(problem: Sequence[Element], loose: Mapping[str, Element]) -> list[Element]:
    """Of the loose figures and tables, those that a problem refers to and does not hold."""
    targets = [link.get("target-id", "") for part in problem for link in part.iter("link")]
    wanted = [loose[id] for id in dict.fromkeys(targets) if id in loose]
    held = {element for part in problem for element in part.iter()} if wanted else set()
    return [figure for figure in wanted if figure not in held]


def _is_set(section: Element, title: str) -> bool:
    """Whether a section is for practice, rather than teaching with an exercise here and there."""
    exercises, others = _census(section)
    kind = section.get("class", "")
    if not exercises:
        return False
    if known_kind(classes(section)) or _SET_WORDS.search(kind):
        return True
    return exercises >= others and bool(kind or _SET_WORDS.search(title))


def _census(section: Element) -> tuple[int, int]:
    counts = [
        _census(child) if child.tag == "section" else (1, 0) if child.tag == "exercise" else (0, 1)
        for child in section
        if child.tag != "title"
    ]
    return sum(count[0] for count in counts), sum(count[1] for count in counts)


def _cut_reference(exercise: Element) -> None:
    """Drops the closing sentence that says what to review, which is no part of the question."""
    for para in exercise.findall("problem/para"):
        if _IF_MISSED in (text := para.text or ""):
            para.text = text.partition(_IF_MISSED)[0]
            del para[:]
        for at, child in enumerate(para):
            if _IF_MISSED in (tail := child.tail or ""):
                child.tail = tail.partition(_IF_MISSED)[0]
                del para[at + (child.tag != "newline" or bool(child.tail.strip())) :]
                break

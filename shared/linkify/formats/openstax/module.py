"""One module, which is one page of a book: its text, objectives, glossary and exercises."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from hashlib import sha256
from itertools import chain
from xml.etree.ElementTree import Element

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats.openstax.exercises import Finder, Reference, Setting, figures_for
from linkify.formats.openstax.pages import slugify
from linkify.formats.openstax.render import Rendered, classes, joined, line_of, render

_KINDS = {
    "preface": "preface",
    "appendix": "appendix",
    "introduction": "introduction",
    "unit-opener": "introduction",
}
_OBJECTIVE_BOXES = frozenset(
    ("learning-objectives", "learning-objective", "objectives", "chapter-objectives")
)
# These two match the slug of a title, in English, Spanish and Polish.
_OBJECTIVES_TITLE = re.compile(
    r"(?:learning|chapter|section)-(?:objective|outcome)s?|objetivos?-del?-(?:aprendizaje|capitulo)"
    r"|cele?-(?:dydaktyczn[ye]|nauczania|ksztalcenia)"
)
_OUTLINE_TITLE = re.compile(r"(?:chapter-)?outline|esquema-del-capitulo|tresc-rozdzialu")
_SMALL_WORDS = frozenset(
    ("a", "an", "the", "of", "to", "and", "in", "with", "by", "using", "use", "for", "on")
)
_OPENING = re.compile(r"^(?:In|For) the following (?:\w+ )?(?:exercises|problems), (\w)")
_KEY_WORDS = 60
_TITLE = 100


@dataclass(slots=True)
class Entry:
    """An objective or a glossary term."""

    label: str
    meaning: str | None = None
    of_chapter: bool = False
    name: str = ""
    """Made from its words alone, so that its neighbours may come and go."""


@dataclass(slots=True)
class Exercise:
    id: str
    title: str
    body: Rendered
    group: str | None
    setting: Setting
    cited: list[Reference]


@dataclass
class Module:
    id: str
    kind: str
    title: str
    page_title: str
    """As the site has it in a URL, where x² is `x2`."""
    body: Rendered
    objectives: list[Entry]
    glossary: list[Entry]
    exercises: list[Exercise]
    prerequisites: list[Reference]
    cited: list[Reference]
    headings: dict[str, tuple[str, ...]]
    _matches: dict[str, Entry | None] = field(default_factory=dict)

    def objective_under(self, headings: Iterable[str]) -> Entry | None:
        """The objective that the innermost possible heading repeats."""
        for heading in reversed(list(headings)):
            if heading not in self._matches:
                self._matches[heading] = self._repeated(heading)
            if self._matches[heading]:
                return self._matches[heading]
        return None

    @cached_property
    def _by_slug(self) -> dict[str, Entry]:
        return {slugify(objective.label): objective for objective in self.objectives}

    @cached_property
    def _stems_by_slug(self) -> dict[str, set[str]]:
        return {slug: _stems(slug) for slug in self._by_slug}

    def _repeated(self, heading: str) -> Entry | None:
        """Authors repeat an objective loosely. The likest counts if it has most words in common and no rival."""
        slug = slugify(heading)
        if slug in self._by_slug or not 0 < len(self._by_slug) <= 30:
            return self._by_slug.get(slug)
        words = _stems(slug)
        likeness = {
            other: len(words & stems) / (len(words | stems) or 1)
            for other, stems in self._stems_by_slug.items()
        }
        best = max(likeness.values())
        likest = [other for other, share in likeness.items() if share == best]
        return self._by_slug[likest[0]] if best >= 0.6 and len(likest) == 1 else None


class Budget:
    """A shared instruction is copied to each of its exercises, so a small file can ask for a great deal of text."""

    def __init__(self, source: str) -> None:
        self.source, self.left = source, limits.DOCUMENT_BYTES

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise LimitError(
                f"the book's text comes to more than {limits.DOCUMENT_BYTES:,} characters", self.source
            )


def read_module(id: str, root: Element, source: str, budget: Budget, *, placement: bool) -> Module:
    content = root.find("content")
    if root.tag != "document" or content is None:
        raise InputError("this is not a CNXML module: it has no <document> with <content>", source)
    heading = root.find("title") if root.find("title") is not None else root.find("metadata/title")
    title = line_of(heading) or id
    page_title = "".join(heading.itertext()) if heading is not None else ""
    marked = (_KINDS[name] for name in (*classes(root), *classes(content)) if name in _KINDS)
    kind = next(marked, "preface" if title == "Preface" else "section")

    objectives = _named(_objectives(root, content, kind))
    glossary = _named(
        Entry(line_of(definition.find("term")), " ".join(map(line_of, definition.findall("meaning"))) or None)
        for definition in root.iter("definition")
    )
    finder = Finder(id, {slugify(objective.label) for objective in objectives}, content)
    ids = {name: element for element in content.iter() if (name := element.get("id"))}
    body = render([content, *root.findall("glossary")], ids, without=finder.practice)
    exercises = list(_exercises(finder, ids, budget, placement))
    return Module(
        id,
        kind,
        title,
        page_title,
        body,
        objectives,
        glossary,
        exercises,
        finder.prerequisites,
        finder.cited,
        finder.headings,
    )


def _objectives(root: Element, content: Element, kind: str) -> Iterator[Entry]:
    for abstract in root.iterfind("metadata/abstract"):
        # An introduction's list names the chapter's sections, unless a sentence presents it as something else.
        items = list(abstract.iter("item"))
        lead = slugify(render([abstract], {}, without=set(items)).text)
        if not _OUTLINE_TITLE.fullmatch(lead) and (lead or kind != "introduction"):
            yield from (Entry(line_of(item)) for item in items)
    for box in chain(content.iter("section"), content.iter("note")):
        names, title = classes(box), slugify(line_of(box.find("title")))
        if not _OBJECTIVE_BOXES.isdisjoint(names) and not _OUTLINE_TITLE.fullmatch(title):
            for item in box.iter("item"):
                yield Entry(line_of(item), of_chapter="chapter-objectives" in names)
        # A preface has such a heading where it describes the book's features.
        elif kind != "preface" and _OBJECTIVES_TITLE.fullmatch(title):
            for item in chain(box.iterfind("list/item"), box.iterfind("para/list/item")):
                yield Entry(line_of(item), of_chapter=kind == "introduction")


def _named(entries: Iterable[Entry]) -> list[Entry]:
    """Without blanks and repeats. Labels that begin alike are told apart by a digest of the whole."""
    distinct: dict[str, Entry] = {}
    for entry in entries:
        if entry.label and len(entry.label) <= limits.TITLE_LENGTH:
            distinct.setdefault(entry.label.rstrip(".;"), entry)
    for entry in distinct.values():
        slug = slugify(entry.label)
        entry.name = slug if len(slug) <= _KEY_WORDS else slug[: _KEY_WORDS + 1].rpartition("-")[0]
    uses = Counter(entry.name for entry in distinct.values())
    for label, entry in distinct.items():
        if uses[entry.name] > 1 or not entry.name:
            entry.name = f"{entry.name}-{_digest(label)}".lstrip("-")
    return list(distinct.values())


def _exercises(
    finder: Finder, ids: dict[str, Element], budget: Budget, placement: bool
) -> Iterator[Exercise]:
    # A figure of the section's own text is not copied: a tagger could match the two word for word.
    answers = {
        part for box in finder.practice for solution in box.iter("solution") for part in solution.iter()
    }
    loose = {
        id: figure
        for box in finder.practice
        for tag in ("figure", "table")
        for figure in box.iter(tag)
        if (id := figure.get("id")) and figure not in answers
    }
    rendered: dict[tuple[Element, tuple[str, ...]], Rendered] = {}

    def shared(element: Element, unnamed: tuple[str, ...]) -> Rendered:
        if (element, unnamed) not in rendered:
            rendered[element, unnamed] = render([element], ids, unnamed=unnamed)
        # Even a part that comes to nothing takes time.
        budget.spend(len(rendered[element, unnamed].markup) + 100)
        return rendered[element, unnamed]

    @cache
    def named_by(instruction: Element) -> list[Element]:
        return figures_for([instruction], loose)

    taken: Counter[str] = Counter()
    for element, setting in finder.found:
        unnamed = (
            () if placement else (setting.section or finder.module, *(to for to, _ in setting.refers_to))
        )
        parts = [part for part in element if part.tag not in ("solution", "commentary", "title")]
        # The title of a worked example says what it teaches.
        titles = [*element.findall("title"), *element.findall("problem/title")]
        problem = render(parts, ids, without={*titles, *element.iter("solution")}, unnamed=unnamed)
        instruction = joined(shared(part, unnamed) for part in setting.instruction)
        named = chain(*map(named_by, setting.instruction), figures_for(parts, loose))
        figures = [figure for figure in dict.fromkeys(named) if figure not in setting.instruction]
        body = joined([instruction, problem, *(shared(figure, unnamed) for figure in figures)])
        id = element.get("id", "")
        if not re.fullmatch(r"[\w.:-]{1,100}", id):
            id = _digest(body.text)
        taken[id] += 1
        own_title = (line_of(titles[0]) if titles else setting.title) if placement else ""
        group = setting.group
        yield Exercise(
            id if taken[id] == 1 else f"{id}~{taken[id]}",
            _title(own_title, instruction.text, problem.text),
            body,
            None
            if group is None
            else _digest(f"{finder.module}#{group.get('id') or instruction.text or id}"),
            replace(setting, instruction=(), group=None),
            [to for part in parts for to in finder.references(part)] if setting.in_set else [],
        )


def _title(own: str, instruction: str, problem: str) -> str:
    """The exercise's first words. Bare maths gets the gist of its instruction."""
    lead = own
    if not own and len(problem) < _TITLE // 2:
        lead = _OPENING.sub(lambda opening: opening[1].upper(), instruction[: 2 * _TITLE].partition("\n")[0])
    lead = _shortened(lead.rstrip(".:"), _TITLE // 2 if problem else _TITLE)
    return _shortened(": ".join(filter(None, (lead, problem))), _TITLE) or "Exercise"


def _shortened(text: str, length: int) -> str:
    text = text[: length + 1].replace("\n", " ")
    return text if len(text) <= length else f"{text.rpartition(' ')[0] or text[:length]}…"


def _stems(slug: str) -> set[str]:
    return {word.removesuffix("s") for word in slug.split("-", 50) if word not in _SMALL_WORDS}


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:10]

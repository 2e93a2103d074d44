"""A book's outline and modules, joined into resources, concepts and its authors' links."""

import re
from collections import Counter
from dataclasses import dataclass
from string import ascii_uppercase
from typing import BinaryIO
from urllib.parse import quote
from xml.etree.ElementTree import Element

from linkify import limits
from linkify.errors import InputError
from linkify.formats.archives import Allowance, is_tar, unpacked
from linkify.formats.catalog import (
    Catalog,
    ConceptRow,
    Details,
    LinkRow,
    ResourceRow,
    VocabularyRow,
    concept_path,
)
from linkify.formats.openstax.exercises import Reference
from linkify.formats.openstax.files import module_file
from linkify.formats.openstax.module import Budget, Entry, Exercise, Module, read_module
from linkify.formats.openstax.outline import Outline, Part, read_outline
from linkify.formats.openstax.pages import book_url, gathered_on, page_url, slugify
from linkify.formats.openstax.render import Rendered, line_of
from linkify.schemas.base import SLUG
from linkify.tables.cells import located, shown

_WORDS_A_MINUTE = 150
_LINK_SIZE = 500
_VOCABULARIES = ("sections", "objectives", "glossary")
_PREFIX_LENGTH = limits.NAME_LENGTH - len("-objectives")


def read_book(
    file: BinaryIO, name: str, *, prefix: str | None = None, placement: bool = True, book: str | None = None
) -> Catalog:
    """A book in a zip or a tar archive. `name` stands for the file in messages.

    `prefix` takes the place of the slug in the names of the vocabularies and of the work. `book` is the slug
    of the one to read, if there are several. Without `placement`, nothing but an exercise's key and URL says
    which section or objective it is for.
    """
    with located(name):
        file.seek(0)
        # A tar archive is unpacked with its media. Of a zip, only the XML is.
        most = limits.UNPACKED_BYTES if is_tar(file.read(2**16)) else limits.DOCUMENT_BYTES
        files = unpacked(file, name, Allowance(file, most))
        outline = read_outline(files, book)
        prefix = prefix or slugify(outline.slug)
        if not re.fullmatch(SLUG, prefix) or len(prefix) > _PREFIX_LENGTH:
            rule = f"up to {_PREFIX_LENGTH} of the letters a to z, digits, and _ . - after the first"
            raise InputError(f"{shown(prefix)} cannot begin a vocabulary's name; give a name of {rule}")
        members = {id: module_file(files, outline.file, id) for id in outline.book.modules()}
        budget = Budget(name)
        modules, identities = {}, {}
        for id, member in members.items():
            root = files.xml(member)
            identities[id] = _identity(root, outline)
            modules[id] = read_module(id, root, files.place(member), budget, placement=placement)
        return _Builder(budget, outline, modules, identities, prefix, placement).build()


def _identity(module: Element, outline: Outline) -> str | None:
    """A translation keeps its original's UUID, so the language is part of a module's identity."""
    uuid = line_of(module.find("metadata/uuid"))
    language = outline.details.get("language") or line_of(module.find("metadata/language")) or "en"
    return f"urn:openstax:{quote(uuid[:100])}:{quote(language[:35])}".lower() if uuid else None


@dataclass(frozen=True)
class _Place:
    """The book, unit or chapter in which a module stands."""

    key: str
    title: str
    chapter: str
    """Its number, if it is a chapter."""
    sections: dict[str, Module]
    """By the slug of their titles."""


class _Builder:
    def __init__(
        self,
        budget: Budget,
        outline: Outline,
        modules: dict[str, Module],
        identities: dict[str, str | None],
        prefix: str,
        placement: bool,
    ):
        self.outline, self.modules, self.prefix, self.placement = outline, modules, prefix, placement
        self.budget, self.identities = budget, identities
        self.catalog = Catalog(budget.source, work=f"book:{prefix}", format="OpenStax book")
        self.catalog.collection = slugify(outline.slug)
        self.links: dict[tuple[str, str, str], None] = {}
        self.counts: Counter[str] = Counter()
        self.urls: set[str] = set()
        self.order = {id: at for at, id in enumerate(modules)}

    def build(self) -> Catalog:
        catalog, outline = self.catalog, self.outline
        key, title = f"book:{self.prefix}", outline.book.title[: limits.TITLE_LENGTH - 20]
        catalog.resources.append(
            ResourceRow(0, book_url(outline.slug), title, "book", key=key, details=outline.details)
        )
        self.contents(outline.book, key, "", 0)
        # All three are listed even if empty, so that a new edition retires what it dropped.
        catalog.vocabularies = [
            VocabularyRow(
                f"{self.prefix}-{name}", f"{title}: {name}", relation="assesses", details=outline.details
            )
            for name in _VOCABULARIES
        ]
        catalog.links = [LinkRow(0, source, target, relation) for source, relation, target in self.links]
        notes = {
            "empty": "Exercises without text, such as those kept in OpenStax's exercise bank: {:,}.",
            "cut": f"Texts cut at {limits.TEXT_LENGTH:,} characters: {{:,}}.",
            "elsewhere": '"Be Prepared" references to sections of other books, left out: {:,}.',
        }
        catalog.notes = [note.format(self.counts[what]) for what, note in notes.items() if self.counts[what]]
        return catalog

    def link(self, source: str, relation: str, target: str) -> None:
        if source != target:
            self.links[source, relation, target] = None

    def resource(
        self, module: str, key: str, kind: str, title: str, url: str, body: Rendered | None = None
    ) -> ResourceRow:
        if url in self.urls:
            # The site ignores the query, so the link still works.
            page, mark, anchor = url.partition("#")
            url = f"{page}?key={quote(key, safe='')}{mark}{anchor}"
        self.urls.add(url)
        row = ResourceRow(0, url, title[: limits.TITLE_LENGTH], kind, key=key, module=module)
        if identity := self.identities[module]:
            row.uri = f"{identity}/{key.replace(module, '', 1)}"
        if body:
            self.counts["cut"] += len(body.text) > limits.TEXT_LENGTH
            row.text = body.text[: limits.TEXT_LENGTH]
            row.markup = body.markup if len(body.markup) <= limits.TEXT_LENGTH else ""
        self.catalog.resources.append(row)
        return row

    def contents(self, part: Part, key: str, chapter: str, depth: int) -> None:
        own = [self.modules[entry] for entry in part.contents if isinstance(entry, str)]
        place = _Place(key, part.title, chapter, {slugify(module.title): module for module in own})
        sections = 0
        for entry in part.contents:
            if isinstance(entry, Part):
                self.part(entry, key, depth)
                continue
            module, number = self.modules[entry], chapter
            if module.kind == "section" and chapter:
                sections += 1
                number = f"{chapter}.{sections}"
            elif module.kind == "appendix" and not chapter:
                number = ascii_uppercase[self.counts["appendix"] % 26]
                self.counts["appendix"] += 1
            self.page(module, number, place)

    def part(self, part: Part, parent: str, depth: int) -> None:
        """A chapter or unit has no page and no id of its own, so it borrows from its first module."""
        kind = "unit" if any(isinstance(entry, Part) for entry in part.contents) else "chapter"
        self.counts[kind] += 1
        number = str(self.counts[kind])
        label = f"{kind}{depth + 1}" if kind == "unit" and depth else kind
        module = next(part.modules())
        key = f"{label}:{module}"
        row = self.resource(
            module, key, kind, f"{kind.title()} {number}: {part.title}".removesuffix(": "), key
        )
        first = len(self.catalog.resources)
        self.link(key, "part_of", parent)
        self.contents(part, key, number if kind == "chapter" else "", depth + 1)
        row.url = f"{self.catalog.resources[first].url.partition('#')[0]}#{label}"
        row.details = {"number": number}

    def page(self, module: Module, number: str, place: _Place) -> None:
        numbered = bool(number) and number != place.chapter
        title = f"{number} {module.title}" if numbered else module.title
        if numbered and module.kind == "appendix":
            title = f"Appendix {number}: {module.title}"
        if module.kind == "introduction" and module.title == "Introduction" and place.title:
            title = f"Introduction: {place.title}"
        url = page_url(
            self.outline.slug, number, module.page_title if slugify(module.page_title) else module.id
        )
        row = self.resource(module.id, module.id, module.kind, title, url, module.body)
        row.minutes = max(1, round(len((row.text or "").split()) / _WORDS_A_MINUTE))
        row.details = {"number": number} if numbered else {}
        self.link(module.id, "part_of", place.key)
        self.concepts(module, number if numbered else None, place)
        self.prerequisites(module)
        for exercise in module.exercises:
            self.exercise(exercise, module, url, place)

    def path(self, vocabulary: str, module: Module, entry: Entry | None = None) -> str:
        return concept_path(f"{self.prefix}-{vocabulary}", _key(module, entry))

    def concepts(self, module: Module, number: str | None, place: _Place) -> None:
        def add(vocabulary: str, entry: Entry | None, label: str, description: str | None) -> ConceptRow:
            uri = f"urn:openstax:{module.id}" + (f":{vocabulary}:{quote(entry.name)}" if entry else "")
            row = ConceptRow(
                0, _key(module, entry), f"{self.prefix}-{vocabulary}", label, uri=uri, module=module.id
            )
            row.description = description and description[: limits.TEXT_LENGTH]
            row.details = {"section": number} if number else {}
            self.catalog.concepts.append(row)
            teacher = place.key if entry and entry.of_chapter else module.id
            self.link(teacher, "teaches", self.path(vocabulary, module, entry))
            return row

        if module.kind == "section":
            aims = "\n".join(objective.label for objective in module.objectives)
            add("sections", None, module.title[: limits.TITLE_LENGTH], aims or None).codes = (
                [number] if number else []
            )
        for objective in module.objectives:
            add("objectives", objective, objective.label, None)
            if module.kind == "section":
                self.link(
                    self.path("objectives", module, objective), "part_of", self.path("sections", module)
                )
        for term in module.glossary:
            add("glossary", term, term.label, term.meaning)

    def referred(self, reference: Reference) -> tuple[Module, Entry | None] | None:
        """The section that a link points into, and the objective if it points under the heading of one."""
        target = self.modules.get(reference[0])
        if target is None or target.kind != "section":
            return None
        return target, target.objective_under(target.headings.get(reference[1], ()) if reference[1] else ())

    def earlier(self, module: Module, references: list[Reference]) -> list[Reference]:
        """The references that point back in the book. One that points ahead names no prerequisite."""
        here = self.order[module.id]
        return [to for to in references if self.order.get(to[0], here) < here]

    def prerequisites(self, module: Module) -> None:
        cited = self.earlier(module, module.cited) if module.kind == "section" else []
        for reference in dict.fromkeys([*module.prerequisites, *cited]):
            self.counts["elsewhere"] += reference[0] not in self.modules
            if reference[0] == module.id or not (found := self.referred(reference)):
                continue
            section, objective = found
            self.link(module.id, "requires", self.path("sections", section))
            if module.kind == "section":
                self.link(self.path("sections", section), "prerequisite_of", self.path("sections", module))
            if objective:
                needed = self.path("objectives", section, objective)
                self.link(module.id, "requires", needed)
                self.budget.spend(len(module.objectives) * _LINK_SIZE)
                for own in module.objectives:
                    self.link(needed, "prerequisite_of", self.path("objectives", module, own))

    def exercise(self, exercise: Exercise, module: Module, url: str, place: _Place) -> None:
        setting, key = exercise.setting, f"{module.id}#{exercise.id}"
        language = self.outline.details.get("language", "")
        if (
            place.chapter
            and setting.in_set
            and (page := gathered_on(self.outline.slug, setting.kind, setting.set_title, language))
        ):
            url = page_url(self.outline.slug, place.chapter, page)
        row = self.resource(
            module.id, key, "exercise", exercise.title, f"{url}#{quote(exercise.id, safe=':')}", exercise.body
        )
        details: Details = {"group": exercise.group, "type": setting.kind[: limits.NAME_LENGTH]}
        row.details = {name: value for name, value in details.items() if value}
        self.counts["empty"] += not exercise.body.text
        if not self.placement:
            return
        home, headings = self.modules.get(setting.section or ""), setting.headings
        while setting.section is None and headings and not home:
            home = place.sections.get(slugify(headings[0].lstrip("0123456789. ")))
            headings = headings[1:]
        self.link(key, "part_of", home.id if home else place.key)
        for reference in self.earlier(home, exercise.cited) if home else ():
            if needed := self.referred(reference):
                self.link(key, "requires", self.path("sections", needed[0]))
        # A "Be Prepared" question stands in one section and tests another.
        if setting.kind == "be-prepared":
            assessed = [
                found for to in setting.refers_to if to[0] != module.id and (found := self.referred(to))
            ]
        else:
            assessed = [(home, home.objective_under(headings))] if home else []
        for section, objective in assessed:
            if section.kind == "section":
                self.link(key, "assesses", self.path("sections", section))
            if objective:
                self.link(key, "assesses", self.path("objectives", section, objective))


def _key(module: Module, entry: Entry | None) -> str:
    return f"{module.id}-{entry.name}" if entry else module.id

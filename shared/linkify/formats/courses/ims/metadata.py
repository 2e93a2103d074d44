"""The titles, keywords and standards in a `metadata` element."""

from xml.etree.ElementTree import Element

from linkify.formats.courses.course import Part, Standard

STANDARDS = "curriculumStandardsMetadataSet"


def words(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def _strings(metadata: Element, name: str) -> list[str]:
    """A LOM field's values. Each has a string for each language, or bare text."""
    fields = metadata.iterfind(f".//general/{name}")
    return [text for field in fields for string in list(field) or [field] if (text := words(string))]


def title(owner: Element) -> str:
    metadata = owner.find("metadata")
    return "" if metadata is None else next(iter(_strings(metadata, "title")), "")


def standards(block: Element) -> list[Standard]:
    return [
        Standard(identifier, words(entry.find("label")) or None)
        for entry in block.iter("labelledGUID")
        if (identifier := words(entry.find("GUID")) or words(entry.find("caseItemURI")))
    ]


def add_standards(part: Part, more: list[Standard]) -> None:
    part.standards = list(dict.fromkeys(part.standards + more))


def describe(part: Part, owner: Element, inner: dict[str, Part] | None = None) -> None:
    """Gives a part the keywords and standards of its resource or its entry in the table of contents.

    A block of standards may name one of the `inner` parts, such as a question of a quiz.
    """
    for metadata in (*owner.findall("metadata"), *owner.findall("file/metadata")):
        part.tags = list(dict.fromkeys(part.tags + _strings(metadata, "keyword")))
        for block in metadata.iter(STANDARDS):
            add_standards((inner or {}).get(block.get("resourcePartId", ""), part), standards(block))


def for_teachers(resource: Element) -> bool:
    """Whether it is marked as not for learners, as answer keys are."""
    roles = {words(role).lower() for role in resource.iterfind("metadata//intendedEndUserRole/value")}
    return bool(roles) and roles <= {"instructor", "teacher", "mentor"}

"""The fields of CASE's objects, and how a value that was read leniently is made to fit its field."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Literal

import orjson

from linkify.formats.catalog import ConceptRow, Details
from linkify.formats.standards.text import as_uri, as_uuid, clean, uri_of

Version = Literal["1.0", "1.1"]

RELATIONS = {
    "isChildOf": "part_of",
    "precedes": "prerequisite_of",
    "exactMatchOf": "same_as",
    "isRelatedTo": "related_to",
    "isPartOf": "part_of",
    "isPeerOf": "related_to",
}
"""A relation is written as the first association type that gives it."""
TYPES = [*RELATIONS, "replacedBy", "exemplar", "hasSkillLevel"]

EPOCH = "1970-01-01T00:00:00Z"
TIME = "lastChangeDateTime"

# `name:kind`; text if no kind is named. `!` marks a field that is required, `+` one that is new in 1.1.
_RECORD = f"!identifier:uuid !uri:uri !{TIME}:time +extensions:object"
_STATUS = "language statusStartDate:date statusEndDate:date licenseURI:link notes"
_SHAPES = {
    "document": f"{_RECORD} !creator !title description +frameworkType +caseVersion officialSourceURL:uri"
    f" publisher subject:[text] subjectURI:[link] version adoptionStatus {_STATUS}",
    "item": f"{_RECORD} !fullStatement humanCodingScheme abbreviatedStatement alternativeLabel CFItemType"
    " CFItemTypeURI:link listEnumeration conceptKeywords:[text] conceptKeywordsURI:link +subject:[text]"
    f" +subjectURI:[link] educationLevel:[text] {_STATUS}",
    "association": f"{_RECORD} !associationType sequenceNumber:integer !originNodeURI:node"
    " !destinationNodeURI:node CFAssociationGroupingURI:link +notes",
    "package": "CFDefinitions:definitions CFRubrics:[rubric] +extensions:object",
    "definitions": "CFConcepts:[concept] CFSubjects:[subject] CFLicenses:[license] CFItemTypes:[type]"
    " CFAssociationGroupings:[grouping] +extensions:object",
    "concept": f"{_RECORD} !title keywords !hierarchyCode description",
    "subject": f"{_RECORD} !title !hierarchyCode description",
    "license": f"{_RECORD} !title description !licenseText",
    "type": f"{_RECORD} !title !description !hierarchyCode typeCode",
    "grouping": f"{_RECORD} !title description",
    "rubric": f"{_RECORD} title description CFRubricCriteria:[criterion]",
    "criterion": f"{_RECORD} category description CFItemURI:link weight:number position:integer rubricId:uuid"
    " CFRubricCriterionLevels:[level]",
    "level": f"!identifier:uuid !uri:uri !{TIME}:time +extensions:[object] description quality score:number"
    " feedback position:integer rubricCriterionId:uuid",
    "link": "!title !identifier:uuid !uri:uri",
    "node": "!title !identifier !uri:uri +targetType:target",
}
_FIELDS = {
    shape: [(mark, name, kind or "text") for mark, name, kind in re.findall(r"([!+]?)(\w+):?(\S*)", fields)]
    for shape, fields in _SHAPES.items()
}


def strict(shape: str, value: Any, version: Version) -> Details:
    """The object with only the fields of that version, each of the right type, and all that it requires."""
    if isinstance(value, str) and shape in ("link", "node"):
        value = {"uri": value}
    if not isinstance(value, dict) or not value:
        return {}
    if _FIELDS[shape][0][0] == "!" and not (value.get("identifier") and as_uri(clean(value.get("uri")))):
        identifier = clean(value.get("identifier")) or clean(value.get("uri"))
        identifier = identifier or as_uuid(orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode())
        value = value | {
            "identifier": identifier,
            "uri": as_uri(clean(value.get("uri"))) or uri_of(identifier),
        }
    fitted = {}
    for mark, name, kind in _FIELDS[shape]:
        given = value.get(name)
        field = None if given is None or (mark == "+" and version == "1.0") else _fit(kind, given, version)
        if field not in (None, "", [], {}):
            fitted[name] = field
        elif mark == "!":
            fitted[name] = EPOCH if kind == "time" else ""
    return fitted


def field_names(shape: str) -> set[str]:
    return {name for _, name, _ in _FIELDS[shape]}


def unknown_fields(shape: str, value: Details) -> set[str]:
    return value.keys() - field_names(shape)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _fit(kind: str, value: Any, version: Version) -> Any:
    if kind.startswith("["):
        return list(filter(None, (_fit(kind[1:-1], one, version) for one in listed(value))))
    if kind in _FIELDS:
        return strict(kind, value, version)
    if kind == "object":
        return _storable(value) if isinstance(value, dict) else None
    return _KINDS[kind](text) if (text := clean(value)) else None


def _storable(value: Any) -> Any:
    """PostgreSQL's JSON cannot hold a NUL."""
    if isinstance(value, dict):
        return {_storable(name): _storable(one) for name, one in value.items()}
    if isinstance(value, list):
        return list(map(_storable, value))
    return value.replace("\0", "") if isinstance(value, str) else value


def _time(text: str) -> str | None:
    """A time without a zone is taken for UTC."""
    try:
        time = datetime.fromisoformat(text)
        time = time.astimezone(UTC) if time.tzinfo else time
    except (ValueError, OverflowError):
        return None
    return f"{time.replace(tzinfo=None).isoformat()}Z"


def number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"-?\d{1,9}(?:\.\d+)?", text) else None


_KINDS: dict[str, Callable[[str], Any]] = {
    "text": str,
    "uuid": as_uuid,
    "uri": as_uri,
    "time": _time,
    "date": lambda text: (_time(text[:10]) or "")[:10],
    "number": number,
    "integer": lambda text: None if (value := number(text)) is None else int(value),
    "target": lambda text: text if text == "CASE" or is_extension(text) else None,
}


def is_extension(name: str) -> bool:
    return bool(re.fullmatch(r"ext:[A-Za-z0-9._-]+", name))


def fingerprint(concept: ConceptRow) -> str:
    """Tells whether a concept was edited after it was read, and so whether its own time of change holds."""
    return as_uuid(repr((concept.key, concept.label, concept.description, concept.aliases or [])))[:8]

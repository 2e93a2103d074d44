"""What callers may set on a node, and what follows from it: addresses, labels and search words."""

import uuid
from dataclasses import dataclass, fields
from typing import Any, Self

import orjson
import sqlalchemy as sa

from linkify import limits
from linkify.errors import InputError
from linkify.formats.catalog import PARTS, Details, concept_path
from linkify.names.labels import normal_label
from linkify.names.urls import is_url, normalise_url
from linkify_api.nodes.addresses import key_address
from linkify_api.nodes.words import words

# The most distinct words indexed for a node. A chapter has fewer, and PostgreSQL's index has a limit.
_MOST_WORDS = 5_000
_JSON = ("aliases", "codes", "grades", "details", "edited")
COLUMN_TYPES: dict[str, Any] = {"minutes": sa.Double, "position": sa.BigInteger, "successor": sa.BigInteger}
"""The SQL types of the fields that are not text."""


@dataclass(slots=True)
class Draft:
    kind: str
    url: str
    title: str
    key: str | None = None
    vocabulary: str | None = None
    text: str | None = None
    minutes: float | None = None
    aliases: list[str] | None = None
    uri: str | None = None
    status: str = "live"
    markup: str | None = None
    codes: list[str] | None = None
    grades: list[str] | None = None
    identifier: str | None = None
    details: Details | None = None
    work: str | None = None
    position: int = 2**40
    """The node's position in its book or standard. Nodes without one come last, in order of creation."""
    edited: dict[str, str] | None = None
    successor: int | None = None

    @classmethod
    def resource(cls, url: str, **given: Any) -> Self:
        url = normalise_url(url)
        return cls("resource", url, url).changed(**given)

    @classmethod
    def concept(cls, vocabulary: str, key: str, **given: Any) -> Self:
        draft = cls(
            "concept", concept_path(vocabulary, key), key, key, vocabulary, identifier=str(uuid.uuid4())
        )
        return draft.changed(**given)

    @classmethod
    def stored(cls, row: sa.RowMapping) -> Self:
        values: dict[str, Any] = {name: row[name] for name in _FIELDS}
        values |= {name: row[name] and orjson.loads(row[name]) for name in _JSON}
        return cls(**values)

    def changed(self, **given: Any) -> Self:
        if not given:
            return self
        values = {name: getattr(self, name) for name in _FIELDS}
        if given.get("text", self.text) != self.text:
            values["markup"] = None  # The markup rendered the old text.
        values |= given
        values["aliases"] = list(dict.fromkeys(values["aliases"] or []))
        values |= {name: values[name] or None for name in _JSON}
        draft = type(self)(**values)
        if draft.vocabulary:
            draft.url = concept_path(draft.vocabulary, draft.key or "")
            return draft
        if not (draft.work and draft.url.startswith(PARTS)):
            draft.url = normalise_url(draft.url)
        draft.kind = draft.kind.lower()
        if draft.kind == "concept":
            raise InputError("a resource cannot be of the kind `concept`")
        if draft.key and is_url(draft.key):
            raise InputError(f"the key {draft.key!r} reads as a URL; a resource's key is a plain name")
        return draft

    def inheriting(self, merged: list["Draft"]) -> Self:
        """This draft with the labels of the nodes merged into it, and their text and minutes if it has none."""
        draft = self
        for other in merged:
            filled: dict[str, Any] = (
                {"text": other.text, "markup": other.markup} if draft.text is None else {}
            )
            if draft.vocabulary:
                known = set(map(normal_label, draft.labels()))
                more = [label for label in other.labels() if normal_label(label) not in known]
                filled["aliases"] = (
                    sorted([*(draft.aliases or []), *more])[: limits.ALIASES] if more else draft.aliases
                )
            draft = draft.changed(**filled, minutes=other.minutes if draft.minutes is None else draft.minutes)
        return draft

    def addresses(self) -> list[str]:
        return [self.url, key_address(self.key)] if self.key and not self.vocabulary else [self.url]

    def code_addresses(self) -> list[str]:
        return [concept_path(self.vocabulary or "", code) for code in self.codes or []]

    def labels(self) -> list[str]:
        return [self.title, *(self.aliases or [])]

    def values(self) -> dict[str, Any]:
        names = [words(name) for name in dict.fromkeys([*self.labels(), self.key or "", *(self.codes or [])])]
        every = [word for name in names for word in name] + words(self.text or "")
        values = {name: getattr(self, name) for name in _FIELDS}
        values |= {name: values[name] and orjson.dumps(values[name]).decode() for name in _JSON}
        return values | {
            "name_words": "".join(f"| {' '.join(name)} " for name in names if name) + "|",
            "words": " ".join(list(dict.fromkeys(every))[:_MOST_WORDS]),
        }


_FIELDS = [field.name for field in fields(Draft)]

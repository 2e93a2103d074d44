"""A course as a flat list of future resources, with the key that each gets when it is new."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from unicodedata import normalize

from linkify import limits
from linkify.errors import InputError
from linkify.formats.courses.course import Course, Part
from linkify.names.slugs import as_slug
from linkify.names.urls import normalise_url

ROOT = "course"
"""The kind and the key of the resource that holds all the others."""
NAME_LENGTH = limits.NAME_LENGTH - len("-sections-999")
_KEY_LENGTH = 40
_ENDING = re.compile(r"(?:\.tar)?\.[A-Za-z][A-Za-z0-9]{1,7}$")


@dataclass(slots=True, eq=False)
class Entry:
    """One resource: a part, or a web link with all its repeats."""

    kind: str
    title: str
    text: str
    parts: list[Part]
    """Empty for the root."""
    wholes: list["Entry"] = field(default_factory=list)
    """What each of `parts` stands in."""
    own_url: str | None = None
    fingerprint: str = ""
    """A URI that is the same wherever and under whatever name this content appears."""
    key: str = ""
    """Unique in the course."""
    url: str = ""

    @property
    def id(self) -> str | None:
        return self.parts[0].id if self.parts else None


def file_stem(source: str) -> str:
    return _ENDING.sub("", PurePath(source).name)


def default_name(course: Course, source: str) -> str:
    return (as_slug(file_stem(source)) or as_slug(course.title or "") or ROOT)[:NAME_LENGTH]


def outline(course: Course, title: str) -> list[Entry]:
    """The root and then every part, in reading order. `title` is for a course that has none."""
    root = Entry(ROOT, _line(course.title or "") or title, "", [], key=ROOT)
    entries, links = [root], dict[str, Entry]()
    waiting = [(part, root) for part in reversed(course.parts)]
    while waiting:
        part, whole = waiting.pop()
        url = web_url(part.url)
        entry = links.get(url or "") if part.kind == "link" else None
        if entry is None:
            text = normalize("NFC", part.content.text.replace("\0", ""))[: limits.TEXT_LENGTH]
            name = _line(part.title) or _line(text[:80]) or part.kind.title()
            entry = Entry(part.kind, name, text, [], own_url=url)
            content = f"{part.kind}\n{(part.kind == 'link' and url) or ' '.join(text.split()) or url or name}"
            entry.fingerprint = f"urn:linkify:content:{digest(content)}"
            entries.append(entry)
            if url and part.kind == "link":
                links[url] = entry
        entry.parts.append(part)
        entry.wholes.append(whole)
        waiting += [(inner, entry) for inner in reversed(part.parts)]
    return entries


def give_keys(entries: list[Entry], taken: Iterable[str] = ()) -> None:
    """Give a key, made from its title, to each entry that has none. `taken` are those of earlier imports."""
    used, repeats = {*taken, *(entry.key for entry in entries)}, Counter[str]()
    for entry in entries:
        if not entry.key:
            stem = short_slug(entry.title) or entry.kind
            entry.key = stem
            while entry.key in used:
                repeats[stem] += 1
                entry.key = f"{stem}-{repeats[stem] + 1}"
            used.add(entry.key)


def short_slug(text: str) -> str:
    slug = as_slug(f" {text[: 4 * _KEY_LENGTH]}")
    return slug if len(slug) <= _KEY_LENGTH else slug[: _KEY_LENGTH + 1].rsplit("-", 1)[0][:_KEY_LENGTH]


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def web_url(text: str | None) -> str | None:
    """Normalised. A broken link, or one such as `mailto:`, counts as none."""
    try:
        return normalise_url(text) if text else None
    except InputError:
        return None


def _line(text: str) -> str:
    return " ".join(normalize("NFC", text.replace("\0", "")).split())[: limits.TITLE_LENGTH]

"""The blocks of an export, whether they stand inline or in files of their own."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element

import orjson

from linkify.errors import InputError, LimitError
from linkify.formats.files import Files

REPEATED_BYTES = 16 * 2**20
"""Of files that several blocks name, counted from the second time that each is read."""


@dataclass(frozen=True, slots=True)
class Block:
    element: Element
    """Its definition, from its own file if it has one."""
    type: str
    name: str | None
    """Its `url_name`. Open edX makes one up for a block that has none."""
    title: str
    staff_only: bool


class Export:
    """One course or library. Members are named from its folder."""

    def __init__(self, files: Files, folder: str, root: Element) -> None:
        self.files, self.folder, self.root = files, folder, root
        self._names = frozenset(files.names)
        self._sizes: dict[str, int | None] = {}
        self._repeated = 0

    @property
    def key(self) -> str:
        """Such as `course-v1:Org+Number+Run`."""
        if self.root.tag == "library":
            return f"library-v1:{self.root.get('org', '')}+{self.root.get('library', '')}"
        return "course-v1:" + "+".join(self.root.get(field, "") for field in ("org", "course", "url_name"))

    def path(self, block: Block) -> str | None:
        """Where the LMS shows a block. It does not show libraries."""
        if not block.name or not all(map(self.root.get, ("org", "course", "url_name"))):
            return None
        usage = f"{self.key.replace('course', 'block', 1)}+type@{block.type}+block@{block.name}"
        return f"/courses/{quote(self.key, ':+')}/jump_to/{quote(usage, ':+@')}"

    def has(self, name: str) -> bool:
        return self.folder + name in self._names

    def under(self, folder: str) -> list[str]:
        start = self.folder + folder
        return [name.removeprefix(self.folder) for name in self._names if name.startswith(start)]

    def place(self, name: str) -> str:
        return self.files.place(self.folder + name)

    def text(self, name: str) -> str:
        return self.files.text(self._counted(name))

    def block(self, element: Element) -> Block | None:
        """The block that an element defines or points to. None if its file is missing."""
        kind, name = element.tag, element.get("url_name")
        bare = not len(element) and not (element.text or "").strip()
        if bare and name and element.attrib.keys() <= {"url_name", "org", "course", "xblock-family"}:
            file = f"{kind}/{name.replace(':', '/')}.xml"
            if not self.has(file):
                return None
            element = self.files.xml(self._counted(file))
        if kind != "html" and (filename := element.get("filename")):
            file = f"{kind}/{filename.removesuffix('.xml')}.xml"
            if self.has(file):
                attributes, element = element.attrib, self.files.xml(self._counted(file))
                element.attrib.update(attributes)
            elif bare:
                return None
        policy = self._policy.get(f"{kind}/{name}")
        settings = element.attrib | policy if isinstance(policy, dict) else element.attrib
        title = " ".join(str(settings.get("display_name") or "").split())
        staff_only = str(settings.get("visible_to_staff_only")).lower() == "true"
        return Block(element, kind, name, "" if title == "null" else title, staff_only)

    @cached_property
    def _policy(self) -> dict[str, Any]:
        """Settings that replace those in the XML. They include secrets, such as LTI passports."""
        run = self.root.get("url_name")
        for name in (f"policies/{run}/policy.json", f"policies/{run}.json"):
            if self.has(name):
                try:
                    policy = orjson.loads(self.text(name).strip() or "{}")
                except orjson.JSONDecodeError as error:
                    raise InputError(
                        "the JSON is broken or cut off", self.place(name), error.lineno
                    ) from None
                return policy if isinstance(policy, dict) else {}
        return {}

    def _counted(self, name: str) -> str:
        """The member's whole name. Reading it again counts towards the limit."""
        member = self.folder + name
        if member not in self._sizes:
            self._sizes[member] = None
            return member
        size = self._sizes[member] = self._sizes[member] or len(self.files.read(member))
        self._repeated += size
        if self._repeated > REPEATED_BYTES:
            cause = f"its blocks name the same files again, for over {REPEATED_BYTES >> 20} MiB in all"
            raise LimitError(cause, self.place(name))
        return member

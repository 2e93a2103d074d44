"""The files of an import, whether it came as one file, a folder or an archive."""

import io
import posixpath
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from linkify.formats.markup import parse_xml
from linkify.text import decode, start_of

if TYPE_CHECKING:
    from linkify.formats.archives import Allowance

_XML_DECLARATION = re.compile(r"\A(\s*+)<\?xml\s[^>]*>")
LITTER = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "Thumbs.db", "desktop.ini"}


@dataclass(frozen=True)
class Files:
    source: str
    """The name of the import, for messages."""
    names: Collection[str]
    """Paths with forward slashes."""
    read: Callable[[str], bytes]
    stored: Mapping[str, str] = field(default_factory=dict)
    """What `zipfile` or `tarfile` calls each member of an archive. Empty for a single file."""
    encoding: str | None = None
    """The encoding that the user gave for every member."""
    encodings: dict[str, str] = field(default_factory=dict)
    """The encoding of each member whose text has been read."""
    allowance: "Allowance | None" = None
    """That of the whole import, for members that are themselves archives."""

    def unwrapped(self) -> "Files":
        """Without the one folder that holds everything, if there is one."""
        tops = {name[: name.find("/") + 1] for name in self.names}
        if len(tops) != 1 or not (top := tops.pop()):
            return self
        stored = {name.removeprefix(top): self.stored[name] for name in self.names}
        return Files(self.source, stored, lambda name: self.read(top + name), stored)

    def place(self, name: str) -> str:
        """A member's name for messages."""
        return self.source if name == self.source else f"{self.source}: {name}"

    def head(self, name: str) -> str:
        """The start of a member's text, to recognise it by."""
        return start_of(io.BytesIO(self.read(name)), self.encoding)

    def text(self, name: str) -> str:
        return self.decoded(name)[0]

    def decoded(self, name: str) -> tuple[str, str]:
        """The text without a byte-order mark, and the encoding that writes it back as it was."""
        text, self.encodings[name] = decode(self.read(name), self.place(name), self.encoding)
        return text, self.encodings[name]

    def xml(self, name: str, lenient: bool = False) -> Element:
        """Tags lose their namespaces, which files spell in several ways.

        With `lenient`, names keep their prefixes, declared or not.
        """
        data = _XML_DECLARATION.sub(r"\1", self.text(name)).encode() if self.encoding else self.read(name)
        root = parse_xml(data, self.place(name), namespaces=not lenient)
        local: dict[str, str] = {}
        for element in root.iter():
            tag = element.tag
            element.tag = local.get(tag) or local.setdefault(tag, tag.rpartition("}")[2])
        return root


def ending(name: str) -> str:
    """In lower case, with its dot."""
    return posixpath.splitext(name)[1].lower()


def is_litter(name: str) -> bool:
    """Whether a path is hidden, or is what a system or a tool leaves in a folder."""
    return any(step in LITTER or step.startswith((".", "~$")) for step in name.split("/"))

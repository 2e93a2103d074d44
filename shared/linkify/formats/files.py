"""The files of an import, whether it came as one file, a folder or an archive."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from linkify.formats.markup import parse_xml
from linkify.text import decode


@dataclass(frozen=True)
class Files:
    source: str
    """The name of the import, for messages."""
    names: Collection[str]
    """Paths with forward slashes."""
    read: Callable[[str], bytes]

    def place(self, name: str) -> str:
        """A member's name for messages."""
        return self.source if name == self.source else f"{self.source}: {name}"

    def head(self, name: str) -> str:
        """The start of a member's text, to recognise it by."""
        return self.text(name)[: 2**16]

    def text(self, name: str) -> str:
        return self.decoded(name)[0]

    def decoded(self, name: str) -> tuple[str, str]:
        """The text without a byte-order mark, and the encoding that writes it back as it was."""
        return decode(self.read(name), self.place(name))

    def xml(self, name: str) -> Element:
        """Tags lose their namespaces, which files spell in several ways."""
        root = parse_xml(self.read(name), self.place(name))
        local: dict[str, str] = {}
        for element in root.iter():
            tag = element.tag
            element.tag = local.get(tag) or local.setdefault(tag, tag.rpartition("}")[2])
        return root

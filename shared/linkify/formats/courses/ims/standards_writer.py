"""Standards spliced into a manifest, with every other byte as it was."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from xml.etree.ElementTree import Element
from xml.parsers import expat
from xml.sax.saxutils import escape

from linkify.errors import InputError
from linkify.formats.courses.course import Tag, Tags
from linkify.formats.courses.ims.metadata import STANDARDS, words
from linkify.formats.courses.ims.package import Package, Resource

_QTI_3 = "http://www.imsglobal.org/xsd/qti/qtiv3p0/imscsmd_v1p1"
_QTI_2_2 = "http://www.imsglobal.org/xsd/qti/qtiv2p2/imscsmd_v1p0"
_QTI_2_1 = "http://www.imsglobal.org/xsd/imsccv1p2/imscsmd_v1p0"
"""QTI 2.1 has no namespace of its own for standards, and borrows that of Common Cartridge 1.2."""
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_INDENT = re.compile(r"(\r\n|\n|\r)[ \t]*\Z")


@dataclass(slots=True)
class _Span:
    name: str
    """With its prefix."""
    start: int
    end: int = 0
    """Where its end tag starts, or where `<name/>` ends."""
    prefixes: dict[str, str] = field(default_factory=dict)
    """The namespaces in scope."""

    @property
    def prefix(self) -> str:
        return self.name[: self.name.find(":") + 1]


def with_standards(package: Package, tags: dict[Resource, list[Tag]]) -> bytes:
    data = package.files.read(package.manifest)
    manifest = _Manifest(data.lstrip(), package.root)
    edits = [edit for resource, wanted in tags.items() for edit in manifest.edits(resource, wanted)]
    edits += manifest.declarations()
    pieces, done = [data[: len(data) - len(manifest.data)]], 0
    for start, end, text in sorted(edits):
        pieces += (
            manifest.data[done:start],
            text.encode("ascii", "xmlcharrefreplace").decode().encode(manifest.codec),
        )
        done = end
    return b"".join([*pieces, manifest.data[done:]])


def refuse(names: list[str], tags: Tags, source: str, cause: str) -> None:
    """An error that says why these files cannot hold tags, or only a note if other files have tags to take."""
    cause += ", or list the tags with `linkify export tags`"
    own = set(names)
    if all(place.partition("#")[0] in own for place in tags.by_place):
        raise InputError(cause, source)
    tags.notes.append(f"Some files are as they were: {cause}.")


def _spans(data: bytes, codec: str) -> list[_Span]:
    """In the order of `Element.iter`. The XML has been parsed once already, within the limits."""
    parser = expat.ParserCreate("iso-8859-1" if codec == "latin-1" and data.startswith(b"<") else None)
    spans: list[_Span] = []
    stack = [_Span("", 0)]

    def start(name: str, attributes: dict[str, str]) -> None:
        declared = {key[6:]: value for key, value in attributes.items() if key.split(":")[0] == "xmlns"}
        prefixes = stack[-1].prefixes | declared if declared else stack[-1].prefixes
        spans.append(_Span(name, parser.CurrentByteIndex, prefixes=prefixes))
        stack.append(spans[-1])

    def end(_: str) -> None:
        stack.pop().end = parser.CurrentByteIndex

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.Parse(data, True)
    return spans


class _Manifest:
    def __init__(self, data: bytes, root: Element) -> None:
        self.data = data
        marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
        self.codec = marks.get(data[:2], "latin-1")
        """Only ASCII is written, which is the same in the other encodings."""
        self.spans = dict(zip(root.iter(), _spans(data, self.codec), strict=True))
        self.root = self.spans[root]
        self._prefixes = {uri: prefix for prefix, uri in self.root.prefixes.items() if prefix}
        self._taken = {
            prefix for span in self.spans.values() for prefix in (*span.prefixes, span.prefix[:-1])
        }

    def edits(self, resource: Resource, tags: list[Tag]) -> Iterator[tuple[int, int, str]]:
        """The bytes to replace, and their replacement."""
        element = resource.element
        named = {
            words(name).lower()
            for entry in element.iter("labelledGUID")
            for name in entry
            if name.tag != "label"
        }
        new = [
            tag for tag in tags if named.isdisjoint(n.lower() for n in (tag.identifier, tag.uri, tag.code))
        ]
        if not new:
            return
        if (block := element.find(f"metadata//{STANDARDS}")) is not None:
            # A resource may have only one set. The tags get their own group in it, apart from any provider's.
            span = self.spans[block]
            namespace = span.prefixes.get(span.prefix[:-1], "")
            yield self._insert(block, None, _group(new, span.prefix, has_uris=namespace.endswith("v1p1")))
            return
        namespace = _QTI_3 if "v3p" in resource.type else _QTI_2_2 if "v2p2" in resource.type else _QTI_2_1
        prefix = self._prefix(namespace)
        lines = _wrap(prefix + STANDARDS, _group(new, prefix, has_uris=namespace == _QTI_3))
        if (metadata := element.find("metadata")) is not None:
            yield self._insert(metadata, metadata.find("lom") if namespace == _QTI_3 else None, lines)
        else:
            lines = _wrap(f"{self.spans[element].prefix}metadata", lines)
            yield self._insert(element, next(iter(element), None), lines)

    def _prefix(self, namespace: str) -> str:
        if namespace not in self._prefixes:
            free = next(name for n in count() if (name := f"csm{n or ''}") not in self._taken)
            self._prefixes[namespace] = free
            self._taken.add(free)
        return f"{self._prefixes[namespace]}:"

    def declarations(self) -> Iterator[tuple[int, int, str]]:
        """New prefixes are declared on the root, since TAO looks for them nowhere else."""
        at = self.root.start + len(f"<{self.root.name}".encode(self.codec))
        for namespace, prefix in self._prefixes.items():
            if prefix not in self.root.prefixes:
                yield at, at, f' xmlns:{prefix}="{namespace}"'

    def _insert(self, parent: Element, before: Element | None, lines: list[str]) -> tuple[int, int, str]:
        """Puts lines before a child of `parent`, or after them all, indented as the file is."""
        span = self.spans[parent]
        if before is not None:
            at = self.spans[before].start
            return at, at, _join(lines, self._indent(at)) + self._indent(at)
        empty = "/>".encode(self.codec)
        if not len(parent) and self.data.endswith(empty, 0, span.end):
            indent = self._indent(span.start)
            inner = indent + "  "
            return span.end - len(empty), span.end, f">{inner}{_join(lines, inner)}{indent}</{span.name}>"
        indent = self._indent(span.end)
        inner = self._indent(self.spans[parent[-1]].start) if len(parent) else indent
        at = span.end - len(indent.encode(self.codec))
        return at, at, (inner or " ") + _join(lines, inner)

    def _indent(self, at: int) -> str:
        """The line end and the spaces before a position, if it starts a line."""
        match = _INDENT.search(self.data[max(0, at - 200) : at].decode(self.codec, "replace"))
        return match[0] if match else ""


def _join(lines: list[str], indent: str) -> str:
    """Elements are always spaced, since TAO takes an element with a single child node for a value."""
    return indent.join(lines) if indent.strip(" ") else " ".join(line.lstrip() for line in lines)


def _wrap(name: str, lines: list[str]) -> list[str]:
    return [f"<{name}>", *(f"  {line}" for line in lines), f"</{name}>"]


def _group(tags: list[Tag], prefix: str, has_uris: bool) -> list[str]:
    entries = []
    for tag in tags:
        values = {"label": tag.label, "caseItemURI": tag.uri if has_uris else "", "GUID": tag.identifier}
        lines = [
            f"<{prefix}{name}>{escape(' '.join(_NOT_XML.sub(' ', value).split()))}</{prefix}{name}>"
            for name, value in values.items()
            if value
        ]
        entries += _wrap(f"{prefix}labelledGUID", lines)
    return _wrap(f"{prefix}curriculumStandardsMetadata", _wrap(f"{prefix}setOfGUIDs", entries))

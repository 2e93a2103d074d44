"""The formats of SKOS: Turtle and RDF/XML. The RDF library is loaded only for a file that is in one of them."""

import re
from typing import BinaryIO, Literal

from linkify.formats.catalog import Catalog
from linkify.formats.source import Source
from linkify.formats.standards.outline import Outline
from linkify.schemas.uploads import ImportOptions

Syntax = Literal["turtle", "xml"]

_TURTLE = re.compile(
    rb"\s*+(?:#[^\n]*\n\s*+)*+(?:@prefix\s|@base\s|PREFIX\s+\S*:|BASE\s+<|<[a-z]+:[^\s>]*[/:#][^\s>]*>\s)",
    re.I,
)


def recognise(source: Source, syntax: Syntax) -> bool:
    if syntax == "turtle":
        return bool(_TURTLE.match(source.start)) or source.ending in (".ttl", ".nt")
    # RDF/XML may leave out its RDF element if it describes one thing.
    is_bare = source.xml_root in ("ConceptScheme", "Concept", "Description") or source.ending == ".rdf"
    return source.xml_root == "RDF" or (is_bare and b"22-rdf-syntax-ns#" in source.start)


def read(source: Source, options: ImportOptions, syntax: Syntax) -> Catalog:
    from linkify.formats.standards import skos_reader

    return skos_reader.read(source.read(), source.name, options.vocabulary, syntax)


def write(out: BinaryIO, catalog: Catalog, origin: str, syntax: Syntax) -> None:
    from linkify.formats.standards import skos_writer

    out.write(skos_writer.write(Outline(catalog, origin), syntax))

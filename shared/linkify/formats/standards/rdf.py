"""RDF statements as plain values that JSON can hold, read from and written to Turtle and RDF/XML."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import pyoxigraph as ox

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats.markup import parse_xml
from linkify.formats.standards.skos import Syntax
from linkify.formats.standards.text import clean, uri_of

SKOS = "http://www.w3.org/2004/02/skos/core#"
XL = "http://www.w3.org/2008/05/skos-xl#"
XKOS = "http://rdf-vocabulary.ddialliance.org/xkos#"
DCT = "http://purl.org/dc/terms/"
DC = "http://purl.org/dc/elements/1.1/"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"

LABELS = ("prefLabel", "altLabel", "hiddenLabel")
CONCEPT_TEXTS = {
    "description": [
        SKOS + "definition",
        DCT + "description",
        DC + "description",
        SKOS + "scopeNote",
        RDFS + "comment",
    ],
    "notes": [SKOS + "note"],
}
SCHEME_TEXTS = {
    "title": [DCT + "title", DC + "title", SKOS + "prefLabel", RDFS + "label"],
    "creator": [DCT + "creator", DC + "creator"],
    "publisher": [DCT + "publisher", DC + "publisher"],
    "description": [DCT + "description", DC + "description", SKOS + "definition", RDFS + "comment"],
    "notes": [SKOS + "note"],
}
"""Where each field is looked for. It is written back to where it was found, or else to the first."""

_FORMATS = {"turtle": ox.RdfFormat.TURTLE, "xml": ox.RdfFormat.RDF_XML}
_TOKEN = re.compile(
    rb"(?P<open>[\[({]|<<)|(?P<close>[\])}]|>>)|\\.|#[^\r\n]*+|<[^<>]*+>"
    rb'|"""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?|"(?:[^"\\]++|\\.)*+"?'
    rb"|'''(?:[^'\\]++|\\.|'(?!''))*+(?:''')?|'(?:[^'\\]++|\\.)*+'?",
    re.DOTALL,
)


class Text(NamedTuple):
    text: str
    language: str = ""
    datatype: str = ""


Term = str | Text
"""An IRI, `_:` and the name of a blank node, or a literal."""
Graph = dict[str, dict[str, list[Term]]]
"""Objects by subject and predicate, in the order of the file."""


def parse(data: bytes, name: str, syntax: Syntax, base: str) -> Graph:
    if len(data) > limits.DOCUMENT_BYTES:
        raise LimitError(f"the file is larger than {limits.DOCUMENT_BYTES:,} bytes", name)
    if syntax == "xml":
        parse_xml(data, name)
    else:
        _check_brackets(data, name)
    blanks: dict[str, str] = {}

    def term(node: object) -> Term:
        if isinstance(node, ox.NamedNode):
            return clean(node.value)
        if isinstance(node, ox.BlankNode):
            return blanks.setdefault(node.value, f"_:b{len(blanks)}")
        if not isinstance(node, ox.Literal):
            raise InputError("statements about statements (RDF 1.2) cannot be read", name)
        datatype = "" if node.language or node.datatype.value == XSD + "string" else node.datatype.value
        return Text(clean(node.value), (node.language or "").lower(), datatype)

    graph: Graph = defaultdict(dict)
    try:
        quads = ox.parse(data, _FORMATS[syntax], base_iri=base, lenient=True)
        triples = dict.fromkeys((str(term(q.subject)), q.predicate.value, term(q.object)) for q in quads)
    except SyntaxError as error:
        cause = re.sub(r"^Parser error [^:]*: ", "", error.msg)[:200]
        what = "Turtle" if syntax == "turtle" else "RDF/XML"
        raise InputError(f"the {what} is broken or cut off: {cause}", name, error.lineno) from None
    for subject, predicate, value in triples:
        graph[subject].setdefault(predicate, []).append(value)
    return dict(graph)


def _check_brackets(data: bytes, name: str) -> None:
    depth = 0
    for token in _TOKEN.finditer(data):
        if token.lastgroup:
            depth = depth + 1 if token.lastgroup == "open" else max(depth - 1, 0)
            if depth > limits.NESTING:
                line = data.count(b"\n", 0, token.start()) + 1
                raise LimitError(f"brackets are nested over {limits.NESTING} deep", name, line)


def serialise(triples: Iterable[tuple[str, str, Term]], syntax: Syntax) -> bytes:
    statements = (
        ox.Triple(
            _node(subject), _iri(predicate), _node(value) if isinstance(value, str) else _literal(value)
        )
        for subject, predicate, value in dict.fromkeys(triples)
    )
    return ox.serialize(statements, format=_FORMATS[syntax], prefixes={"skos": SKOS, "dct": DCT}) or b""


def _node(name: str) -> ox.NamedNode | ox.BlankNode:
    return ox.BlankNode(name[2:]) if name.startswith("_:") else _iri(name)


def _iri(name: str) -> ox.NamedNode:
    try:
        return ox.NamedNode(name)
    except ValueError:
        return ox.NamedNode(uri_of(name))


def _literal(value: Text) -> ox.Literal:
    text = clean(value.text)
    if value.language:
        # CASE lets a language be any text, such as "English (US)".
        with suppress(ValueError):
            return ox.Literal(text, language=value.language.replace("_", "-"))
    return ox.Literal(text, datatype=_iri(value.datatype) if value.datatype else None)

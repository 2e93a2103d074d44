"""Every sample and an awkward vocabulary, through every format that is written."""

import csv
import io
import json
from copy import deepcopy
from functools import cache
from uuid import NAMESPACE_URL, uuid5

import pyoxigraph
import pytest
from jsonschema import Draft4Validator, FormatChecker
from pydantic import TypeAdapter

from linkify.formats.catalog import OUTSIDE, Catalog, ConceptRow, LinkRow, VocabularyRow, concept_path
from linkify.formats.registry import write_file as write_standard
from linkify.formats.standards.case_reader import read_case
from linkify.formats.standards.case_writer import case_document, case_item, case_package
from linkify.formats.standards.selection import cut
from linkify.schemas.nodes import NewConcept
from tests.formats.standards_files import read_framework, read_skos

ORIGIN = "https://tags.example.org"
FORMATS = ["case", "case-1.0", "skos", "skos-xml", "moodle", "canvas"]
SAMPLES = {
    "ccss-math-2017.json": 703,
    "opencase-v1p1-export.json": 36,
    "what-standards-could-be.json": 16,
    "educationalUse.ttl": 3,
    "yso-archaeology.ttl": 130,
    "moodle-oecd.csv": 64,
    "opensalt-ela.csv": 1189,
}


def read(content, format):
    if format.startswith(("case", "json")):
        return read_case(json.loads(content), "file", "v")
    if format in ("skos", "skos-xml", "ttl"):
        return read_skos(content, "file", "v", "xml" if format == "skos-xml" else "turtle")
    return read_framework(io.BytesIO(content), "file", "v")


@cache
def sample(data, name):
    return read((data / "vocabularies" / name).read_bytes(), name.rpartition(".")[2])


def stored(catalog):
    """As a server hands it back: JSON details, identifiers, a time, and no links to unknown concepts."""
    catalog = deepcopy(catalog)
    for row in (*catalog.vocabularies, *catalog.concepts):
        row.identifier = row.identifier or str(uuid5(NAMESPACE_URL, getattr(row, "key", "")))
        row.details = json.loads(json.dumps(row.details or {})) | {"changed": "2026-03-01T10:00:00+00:00"}
    catalog.links = [link for link in catalog.links if OUTSIDE not in link.source + link.target]
    return catalog


def written(catalog, format):
    out = io.BytesIO()
    write_standard(out, stored(catalog), format, ORIGIN)
    return out.getvalue()


def links(catalog, *relations):
    return {
        (
            link.relation,
            *(sorted if link.relation in ("related_to", "same_as") else list)((link.source, link.target)),
        )
        for link in catalog.links
        if not relations or (link.relation in relations and OUTSIDE not in link.source + link.target)
    }


def column(catalog, name):
    return [getattr(concept, name) or None for concept in catalog.concepts]


def awkward():
    """Without details or URIs, with a cycle, two parents, and text that other programs would act on."""
    texts = {
        "a b,c": ("=SUM(A1)", "<script>alert(1)</script> &amp; x<y\n\n  second line"),
        "0": ("<b>bold</b>", None),
        "1.1": ("Same", "Same"),
        "1.10": ("Same", 'a "quote"; a\ttab'),
        "数/学%20": ("数学", "@all"),
        "-x": ("loop one", None),
        "linkify:v:y": ("loop two", None),
    }
    keys = list(texts)
    pairs = [(1, 0, "part_of"), (2, 1, "part_of"), (3, 0, "part_of"), (2, 3, "part_of"), (5, 6, "part_of")]
    pairs += [(6, 5, "part_of"), (0, 4, "related_to"), (2, 3, "prerequisite_of"), (3, 4, "same_as")]
    return Catalog(
        concepts=[ConceptRow(0, key, "v", *text, aliases=[f"other {key}"]) for key, text in texts.items()],
        links=[
            LinkRow(0, concept_path("v", keys[a]), concept_path("v", keys[b]), name) for a, b, name in pairs
        ],
        vocabularies=[VocabularyRow("v", "Odd & <ends>", "About <them>")],
    )


@pytest.mark.parametrize(("name", "count"), SAMPLES.items())
def test_a_sample_gives_concepts_that_the_server_accepts(data, name, count):
    catalog = sample(data, name)
    assert len(set(column(catalog, "key"))) == len(set(column(catalog, "uri")) - {None}) == count
    for concept in catalog.concepts:
        fields = {field: getattr(concept, field) for field in NewConcept.model_fields}
        TypeAdapter(NewConcept).validate_python(fields | {"aliases": concept.aliases or []})


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_keeps_what_the_format_holds(data, name, format):
    before = sample(data, name)
    after = read(written(before, format), format)
    fields = ["key", "label", "description", "codes"]
    if format in ("moodle", "canvas"):
        relations = ["part_of", "related_to"] if format == "moodle" else ["part_of"]
        if name.startswith("yso"):  # It has concepts with two parents.
            assert links(after, "part_of") <= links(before, "part_of")
            relations.remove("part_of")
        assert links(after, "none", *relations) == links(before, "none", *relations)
    else:
        fields += ["uri", "grades"] + ["aliases"] * (format != "case-1.0")
        assert links(after) == links(before)
    for field in fields:
        assert column(after, field) == column(before, field), field
    second = written(after, format)
    assert written(read(second, format), format) == second


@pytest.mark.parametrize("format", FORMATS)
def test_awkward_text_and_hierarchies_survive(format):
    before = awkward()
    after = read(written(before, format), format)
    texts = [{c.key: (c.label, c.description) for c in one.concepts} for one in (before, after)]
    assert texts[0] == texts[1]
    assert (after.vocabularies[0].title, after.vocabularies[0].description) == (
        "Odd & <ends>",
        "About <them>",
    )
    if format in ("moodle", "canvas"):
        assert links(after) < links(before)
        assert len(links(after, "part_of")) == (4 if format == "moodle" else 5)
    else:
        assert links(after) == links(before)


@pytest.mark.parametrize("format", ["moodle", "canvas"])
def test_tables_hold_no_formula_or_markup_and_put_parents_first(format):
    header, *rows = csv.reader(io.StringIO(written(awkward(), format).decode()))
    assert not any(cell.startswith(("=", "@", "-", "+")) or "<script" in cell for row in rows for cell in row)
    own, above = (1, 0) if format == "moodle" else (0, header.index("parent_guids"))
    for at, row in enumerate(rows):
        assert set(row[above].split()) <= {earlier[own] for earlier in rows[:at]}


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["what-standards-could-be.json", "educationalUse.ttl", "moodle-oecd.csv"])
def test_edits_win_over_what_was_read(data, name, format):
    catalog = deepcopy(sample(data, name))
    first = catalog.concepts[0]
    first.label, first.description, first.aliases, catalog.links = "New label", "New text", [], []
    after = read(written(catalog, format), format)
    again = after.concepts[0]
    assert (again.label, again.description, again.aliases or []) == ("New label", "New text", [])
    assert not links(after, "part_of")


@pytest.mark.parametrize("format", ["case", "case-1.0"])
def test_made_keys_survive_a_cut(data, format):
    part = cut(sample(data, "opensalt-ela.csv"), grade="3")
    assert column(read(written(part, format), format), "key") == column(part, "key")


@pytest.mark.parametrize("name", ["educationalUse.ttl", "yso-archaeology.ttl"])
def test_skos_export_has_every_statement_that_was_read(data, name):
    source = set(pyoxigraph.parse(path=data / "vocabularies" / name))
    assert source <= set(pyoxigraph.parse(written(sample(data, name), "skos"), pyoxigraph.RdfFormat.TURTLE))


@pytest.mark.parametrize("name", [name for name in SAMPLES if name.endswith("json")])
def test_case_export_has_every_statement_and_association_that_was_read(data, name):
    source = json.loads((data / "vocabularies" / name).read_bytes())
    package = json.loads(written(sample(data, name), "case"))
    for part, fields in {
        "CFItems": ["uri", "fullStatement", "humanCodingScheme", "notes", "CFItemType", "listEnumeration"],
        "CFAssociations": ["identifier", "uri", "associationType"],
        "CFRubrics": ["title"],
    }.items():
        old, new = (
            sorted([(one.get(field) or "").strip() for field in fields] for one in whole.get(part, []))
            for whole in (source, package)
        )
        assert old == new


def test_moodle_export_has_every_cell_that_was_read(data):
    source = (data / "vocabularies" / "moodle-oecd.csv").read_text()
    export = written(sample(data, "moodle-oecd.csv"), "moodle").decode()
    old, new = (
        sorted(
            [cell.strip() for cell in row[:10] + row[11:]] for row in list(csv.reader(io.StringIO(text)))[1:]
        )
        for text in (source, export)
    )
    assert old == new


@pytest.mark.parametrize("name", [*SAMPLES, "awkward"])
def test_case_passes_its_schemas(data, name):
    catalog = stored(awkward() if name == "awkward" else sample(data, name))
    vocabulary, folder = catalog.vocabularies[0], data / "vocabularies" / "case-schema"
    formats = FormatChecker()
    formats.checks("uri", ValueError)(
        lambda uri: not isinstance(uri, str) or (uri.isascii() and pyoxigraph.NamedNode(uri))
    )

    def check(file, pointer, value):
        schema = json.loads((folder / file).read_bytes()) | ({"$ref": pointer} if pointer else {})
        Draft4Validator(schema, format_checker=formats).validate(value)

    old, new = (case_package(catalog, ORIGIN, version) for version in ("1.0", "1.1"))
    check("case-v1p0-cfpackage-schema.json", None, old)
    check("case-v1p0-swagger.json", "#/definitions/CFPackage.Type", old)
    for kind, value in {
        "CFPackage": new,
        "CFDocument": case_document(vocabulary, ORIGIN, "1.1"),
        "CFItem": case_item(catalog.concepts[-1], vocabulary, ORIGIN, "1.1"),
    }.items():
        check("imscasev1p1_openapi3_v1p0.json", f"#/components/schemas/{kind}DType", value)


def test_short_codes_find_every_standard_of_the_coherence_map(data):
    concepts = sample(data, "ccss-math-2017.json").concepts
    with (data / "graphs" / "common-core" / "concepts.csv").open(encoding="utf-8") as file:
        keys = {row["key"] for row in csv.DictReader(file)}
    assert keys <= {code for concept in concepts for code in concept.codes}
    assert next(c.key for c in concepts if "1.G.A.1" in c.codes) == "CCSS.Math.Content.1.G.A.1"

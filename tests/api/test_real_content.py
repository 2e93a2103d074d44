"""Public books and standards, through the API."""

import io
import json

import pytest

from tests.harness.checks import refused

STANDARDS = [
    "ccss-math-2017.json",
    "what-standards-could-be.json",
    "opencase-v1p1-export.json",
    "yso-archaeology.ttl",
    "educationalUse.ttl",
    "moodle-oecd.csv",
    "opensalt-ela.csv",
]
sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def only_unchanged(receipt):
    return {what for counts in receipt.counts.values() for what, count in counts if count} == {"unchanged"}


@pytest.mark.parametrize(
    ("slug", "objectives", "glossary", "exercises"),
    [("elementary-algebra-2e", 241, 144, 9406), ("college-physics-2e", 660, 938, 3867)],
)
def test_a_book_imports_with_its_counts_and_repeats_harmlessly(
    api, data, slug, objectives, glossary, exercises
):
    api.admin.import_file(data / "books" / slug)
    sizes = [api.admin.vocabularies.get(f"{slug}-{part}").concepts for part in ("objectives", "glossary")]
    assert sizes == [objectives, glossary]
    assert sum(1 for _ in api.admin.resources.list(kind="exercise")) == exercises
    assert only_unchanged(api.admin.import_file(data / "books" / slug))


@sqlite_only
@pytest.mark.parametrize("name", STANDARDS)
def test_a_standard_survives_export_and_import_in_every_format(api, data, name, tmp_path):
    api.admin.import_file(data / "vocabularies" / name, "first")
    assert only_unchanged(api.admin.import_file(data / "vocabularies" / name, "first"))

    def shape(vocabulary):
        concepts = {
            concept.id: (concept.key, concept.label)
            for concept in api.admin.concepts.list(vocabulary=vocabulary)
        }
        links = api.admin.links.list(relation="part_of")
        return set(concepts.values()), {
            concepts[link.source.id] for link in links if link.source.id in concepts
        }

    first = shape("first")
    for form, ending in (("case", "json"), ("skos", "ttl"), ("moodle", "csv"), ("canvas", "csv")):
        (file := tmp_path / f"{form}.{ending}").write_bytes(api.admin.export_vocabulary("first", form))
        api.admin.import_file(file, form)
        assert shape(form) == first


def test_common_core_is_found_by_short_codes_cut_to_a_grade_and_served_as_case(api, data):
    api.admin.import_file(data / "vocabularies" / "ccss-math-2017.json", "ccss")
    assert api.admin.vocabularies.get("ccss").concepts == 703
    (found,) = api.admin.concepts.list(vocabulary="ccss", key="1.G.A.1")
    assert (found.key, api.admin.search("1.G.A.1")[0].id) == ("CCSS.Math.Content.1.G.A.1", found.id)
    api.admin.import_file(data / "graphs" / "common-core" / "concepts.csv", "map")
    api.admin.cut("ccss", "first-grade", grade="1", leaves=True)
    assert only_unchanged(api.admin.cut("ccss", "first-grade", grade="1", leaves=True))
    assert found.key in {concept.key for concept in api.admin.concepts.list(vocabulary="first-grade")}
    assert api.admin.vocabularies.get("first-grade").concepts < 50

    def get(path):
        return api.admin.session.http.get(f"{api.url}/ims/case/v1p0/{path}").raise_for_status().json()

    identifier = api.admin.vocabularies.get("ccss").identifier
    assert get(f"CFDocuments/{identifier}") in get("CFDocuments")["CFDocuments"]
    items = get(f"CFPackages/{identifier}")["CFItems"]
    assert len(items) == 703
    assert get(f"CFItems/{items[9]['identifier']}")["fullStatement"] == items[9]["fullStatement"]


@sqlite_only
def test_label_studios_export_becomes_votes(api, tmp_path):
    result = [{"from_name": "topic", "to_name": "text", "type": "choices", "value": {"choices": ["force"]}}]
    tasks = [
        {
            "id": 1,
            "data": {"url": "https://example.org/e1"},
            "annotations": [{"completed_by": 7, "result": result}],
        }
    ]
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    api.admin.import_file(tmp_path / "export.json", "topics")
    assert [cell[1:] for cell in api.yeses()] == [("e1", "force")]


def test_label_studios_table_becomes_votes_and_the_receipt_names_what_is_left_out(api, tmp_path):
    rows = "1,7,,force,https://example.org/e1\n2,8,unsure,,https://example.org/e1\n"
    (tmp_path / "export.csv").write_text("annotation_id,annotator,comment,label,url\n" + rows)
    receipt = api.admin.import_file(tmp_path / "export.csv", "topics")
    assert [cell[1:] for cell in api.yeses()] == [("e1", "force")]
    assert "controls left out: 'comment'" in receipt.notes


@sqlite_only
@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"CFDocument": {"title": "Cut', 422, "cut off"),
        (b"[" * 5000 + b"]" * 5000, 422, "nested"),
        (b"PK\x03\x04 and no more", 422, "zip"),
        (b'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e SYSTEM "secret.txt">]><r>&e;</r>', 422, "entity"),
        (b"<a>" * 500 + b"</a>" * 500, 413, "nested"),
        (b"@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n<urn:a> a skos:Conc", 422, "import"),
    ],
    ids=["json", "deep json", "zip", "entity", "deep xml", "turtle"],
)
def test_broken_and_hostile_files_are_refused(api, body, status, cause):
    with refused(status, cause):
        api.admin._send_file("imports", io.BytesIO(body), {"vocabulary": "v"}, False, None)
    assert list(api.admin.vocabularies.list()) == []

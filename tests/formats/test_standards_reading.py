"""Small files of each format, as they come and as they go wrong."""

import io
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats.registry import write_file as write_standard
from linkify.formats.standards.case_reader import is_case, read_case
from linkify.formats.standards.codes import as_grades, grades_in, short_codes
from linkify.formats.standards.selection import cut
from linkify.formats.standards.text import as_html, as_statement, clean, plain
from tests.formats.standards_files import read_framework, read_skos

TURTLE = "@prefix s: <http://www.w3.org/2004/02/skos/core#> . @prefix : <http://example.org/> .\n"
XML = """<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://www.w3.org/2004/02/skos/core#">
<Concept r:about="#a"><prefLabel>{}</prefLabel></Concept></r:RDF>"""
MOODLE = (
    "Parent ID number,ID number,Short name,Description,Description format,Scale values,Scale configuration,"
    "Rule type,Rule outcome,Rule config,Is framework,Taxonomy\n"
)
CANVAS = "vendor_guid,object_type,title,description,workflow_state,parent_guids,ratings,,\n"


def package(items, associations=()):
    """Items are an identifier, a code and a statement; associations an origin, a type and a destination."""
    return {
        "CFDocument": {"identifier": "doc", "title": "Études de Base"},
        "CFItems": [
            dict(zip(("identifier", "humanCodingScheme", "fullStatement"), item, strict=True))
            for item in items
        ],
        "CFAssociations": [
            {"originNodeIdentifier": a, "associationType": kind, "destinationNodeURI": {"identifier": b}}
            for a, kind, b in associations
        ],
    }


def table(text):
    return read_framework(io.BytesIO(text.encode()), "my file.csv", None)


def keys(catalog):
    return [concept.key for concept in catalog.concepts]


def links(catalog):
    return [
        (link.source.rpartition("/")[2], link.relation, link.target.rpartition("/")[2])
        for link in catalog.links
    ]


def export(catalog, format):
    out = io.BytesIO()
    write_standard(out, catalog, format, "https://example.org")
    return out.getvalue().decode()


@pytest.fixture
def maths():
    items = [("g", "", "Geometry"), ("c", "CCSS.Math.Content.3.G.A", "Reason with shapes")]
    items += [("10", "CCSS.Math.Content.3.G.A.10", "Ten"), ("2", "CCSS.Math.Content.3.G.A.2", "Two")]
    items += [("k", "CCSS.Math.Content.K.G.A", "Name shapes"), ("e", "", "Example")]
    below = [("g", "doc"), ("c", "g"), ("10", "c"), ("2", "c"), ("k", "g"), ("e", "k")]
    associations = [(a, "isChildOf", b) for a, b in below] + [("2", "Precedes", "10")]
    return read_case(package(items, associations), "maths.json", None)


def test_case_is_told_from_other_json():
    assert [is_case(one) for one in (package([]), {"items": []}, [], None)] == [True, False, False, False]


def test_items_without_sequence_numbers_are_ordered_by_their_codes(maths):
    assert [concept.label for concept in maths.concepts] == [
        *("Geometry", "Name shapes", "Example", "Reason with shapes", "Two", "Ten")
    ]
    assert maths.work == "vocabulary:etudes-de-base"


def test_missing_and_repeated_codes_get_readable_keys():
    items = [
        ("a", "A", "One"),
        ("b", "A", "Two"),
        ("c", "", "Notes"),
        ("d", "", "Notes"),
        ("e", "..", "Dots"),
    ]
    catalog = read_case(package(items, [("c", "isChildOf", "a"), ("d", "isChildOf", "b")]), "f", "v")
    assert sorted(keys(catalog)) == ["A", "A-two", "A-two.notes", "A.notes", "dots"]
    assert len({concept.uri for concept in catalog.concepts}) == 5


def test_repeated_self_and_dangling_links_are_left_out_and_cycles_kept():
    pairs = [("a", "b"), ("a", "b"), ("b", "a"), ("a", "a"), ("a", "gone")]
    associations = [(a, kind, b) for kind in ("isChildOf", "isRelatedTo") for a, b in pairs]
    catalog = read_case(package([("a", "A", "x"), ("b", "B", "y")], associations), "f", "v")
    assert links(catalog) == [("A", "part_of", "B"), ("B", "part_of", "A"), ("A", "related_to", "B")]
    assert len(catalog.notes) == 3


def test_two_items_cannot_share_an_identifier():
    with pytest.raises(InputError, match="f: 'y' has the identifier 'a'"):
        read_case(package([("a", "A", "x"), ("a", "B", "y")]), "f", "v")


def test_deep_json_and_deep_hierarchies_are_refused():
    deep = json.loads("[" * limits.NESTING + "]" * limits.NESTING)
    with pytest.raises(LimitError, match="JSON is nested"):
        read_case({"CFItems": deep}, "f", "v")
    names = [str(at) for at in range(limits.NESTING + 1)]
    chain = [(name, "isChildOf", str(int(name) - 1)) for name in names[1:]]
    with pytest.raises(LimitError, match="levels deep"):
        read_case(package([(name, name, name) for name in names], chain), "f", "v")


JUNK = st.recursive(
    st.sampled_from([None, True, 1, 1e300, "", "a", "b", "doc", "isChildOf", "http://[", "urn:a", "\0", "."]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["identifier", "uri", "linkify", "key", "aliases", "labels"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)
FIELDS = [
    *(("CFDocument", name) for name in ("identifier", "uri", "title", "language", "subjectURI", "creator")),
    *(
        ("CFItems", name)
        for name in ("identifier", "uri", "fullStatement", "humanCodingScheme", "extensions")
    ),
    *(
        ("CFItems", name)
        for name in ("educationLevel", "lastChangeDateTime", "abbreviatedStatement", "language")
    ),
    *(("CFAssociations", name) for name in ("originNodeURI", "destinationNodeURI", "sequenceNumber")),
    *(("CFAssociations", "associationType"), (None, "CFDefinitions"), (None, "CFRubrics")),
]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.dictionaries(st.sampled_from(FIELDS), JUNK, max_size=6))
def test_a_package_with_values_of_any_type_is_refused_or_can_be_exported(changes):
    whole = package([("urn:a", "A", "x"), ("urn:b", "B", "y")], [("urn:a", "isChildOf", "urn:b")])
    for (part, field), value in changes.items():
        one = whole[part] if part else whole
        (one[0] if isinstance(one, list) else one)[field] = value
    catalog = None
    with suppress(InputError):
        catalog = read_case(whole, "f", "v")
    if catalog:
        assert set(keys(read_case(json.loads(export(catalog, "case")), "f", "v"))) == set(keys(catalog))
        assert set(keys(read_skos(export(catalog, "skos-xml").encode(), "f", "v", "xml"))) == set(
            keys(catalog)
        )


def test_skos_labels_keep_their_languages_and_matches_their_kind():
    text = """:a a s:Concept; s:prefLabel "Katze"@de, "cat"@en; s:hiddenLabel "kat"@en; s:notation "1.1";
        s:narrower :b; s:closeMatch <http://other.example/cat> . :b a s:Concept; s:prefLabel "Kater"@de ."""
    catalog = read_skos((TURTLE + text).encode(), "pets.ttl", None, "turtle")
    assert [(c.key, c.label, c.aliases) for c in catalog.concepts] == [
        ("1.1", "cat", ["Katze", "kat"]),
        ("b", "Kater", []),
    ]
    assert links(catalog) == [("b", "part_of", "1.1"), ("1.1", "related_to", "cat")]
    out = export(catalog, "skos")
    assert all(part in out for part in ('"Katze"@de', 'skos:hiddenLabel "kat"@en', "skos:closeMatch"))
    assert "skos:related" not in out


def test_skos_xl_labels_and_relative_addresses_are_read():
    xl = "http://www.w3.org/2008/05/skos-xl#"
    text = f'<#a> a s:Concept; <{xl}prefLabel> [ <{xl}literalForm> "{"(" * 200}" ] . # {"[" * 200}'
    (concept,) = read_skos((TURTLE + text).encode(), "f", "v", "turtle").concepts
    assert (concept.key, concept.label, concept.uri) == ("a", "(" * 200, "linkify:/v/#a")
    assert read_skos(XML.format("A").encode(), "f", "v", "xml").concepts[0].uri == concept.uri


@pytest.mark.parametrize(
    ("syntax", "text", "message"),
    [
        ("turtle", TURTLE + ':a s:prefLabel "cut', "f, line 2: the Turtle is broken or cut off"),
        ("turtle", TURTLE + ":a :b " + "[ :b " * 101, "line 2: brackets are nested"),
        ("turtle", TURTLE + "<< " * 101, "brackets are nested"),
        ("turtle", TURTLE + ":a :b :c .", "has no concepts"),
        ("xml", XML.format("A")[:-9], "broken or cut off"),
        ("xml", '<!DOCTYPE r [<!ENTITY e SYSTEM "other.txt">]>' + XML.format("&e;"), "entity 'e'"),
        ("xml", XML.format("<a>" * 101), "nested"),
        ("xml", "<html><p>text</p></html>", "RDF/XML"),
    ],
)
def test_bad_skos_is_refused(syntax, text, message):
    with pytest.raises(InputError, match=message):
        read_skos(text.encode(), "f", "v", syntax)


def test_moodles_older_table_is_read():
    catalog = table(
        MOODLE + "p,c,Part,<p>x<sup>2</sup></p>,1,,,,0,,,\n,p,Whole,,1,,,,0,,,\n,F,Skills,,1,,,,,,1,\n"
    )
    assert [(c.key, c.description) for c in catalog.concepts] == [("p", None), ("c", "x^2")]
    assert (catalog.work, links(catalog)) == ("vocabulary:skills", [("c", "part_of", "p")])


def test_canvas_ratings_are_kept_and_deleted_rows_left_out():
    rows = "g,group,Group,,active,\no,outcome,4.NF.1,Text,active,g,3,Good,1,Poor\nx,outcome,Old,,deleted,g\n"
    catalog = table(CANVAS + rows)
    assert (catalog.work, keys(catalog), catalog.concepts[1].codes) == (
        "vocabulary:my-file",
        ["g", "o"],
        ["4.NF.1"],
    )
    header, _, outcome = export(catalog, "canvas").splitlines()
    assert header.endswith(",parent_guids,ratings,,,")
    assert outcome == "o,outcome,4.NF.1,Text,,,,active,g,3,Good,1,Poor"


def test_opensalt_rows_may_name_each_other_by_code():
    catalog = table("Full Statement,Human Coding Scheme,Is Child Of,Precedes\nb,B,A,C\na,A,,\nc,C,A,\n")
    assert keys(catalog) == ["A", "B", "C"]
    assert sorted(links(catalog)) == [
        ("B", "part_of", "A"),
        ("B", "prerequisite_of", "C"),
        ("C", "part_of", "A"),
    ]


@pytest.mark.parametrize("text", ["", "key,label\na,b\n", '{"key": "a"}\n', "\0\1"])
def test_another_table_is_not_a_framework(text):
    assert table(text) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MOODLE + ",,Name,,1", "my file.csv, line 2: the ID number is empty"),
        (MOODLE + ',a,Name,"<p>cut', "line 2: a quote opens"),
        (MOODLE + ",a,One\n,a,Two", "line 3: 'Two' has the identifier 'a', as line 2 has"),
        (CANVAS + "a,outco", "line 2: the object_type"),
        ("fullStatement,smartLevel\na,1.1\nb,1.1", "line 3: the smartLevel '1.1'"),
    ],
)
def test_bad_rows_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        table(text)


@pytest.mark.parametrize(
    ("choice", "labels"),
    [
        ({"subtree": "3.g.a"}, ["Reason with shapes", "Two", "Ten"]),
        ({"subtree": "3.G", "leaves": True}, ["Two", "Ten"]),
        ({"subtree": "name  shapes"}, ["Name shapes", "Example"]),
        ({"grade": "k"}, ["Name shapes", "Example"]),
        ({"grade": "03", "leaves": True}, ["Two", "Ten"]),
    ],
)
def test_a_cut_keeps_what_was_chosen(maths, choice, labels):
    assert [concept.label for concept in cut(maths, **choice).concepts] == labels


def test_a_cut_keeps_the_links_that_lose_no_end(maths):
    assert [link.relation for link in cut(maths, leaves=True).links] == ["prerequisite_of"]


def test_a_cut_that_leaves_nothing_says_why(maths):
    with pytest.raises(InputError, match="the grades are 03, KG"):
        cut(maths, grade="7")
    with pytest.raises(InputError, match="key, code or label 'Algebra'"):
        cut(maths, subtree="Algebra")


def test_grades_are_read_as_people_write_them():
    typed = ["K-2", "Grade 3", "4th", "5.0", "09.10", "11, 12", "Pre-K", "Adult"]
    assert as_grades(typed) == ["KG", "01", "02", "03", "04", "05", "09", "10", "11", "12", "PK", "Adult"]
    codes = ["RL.9-10.1", "MS-PS1-1", "K.CC.A.1", "CCRA.R.1", "1.2.3"]
    assert list(map(grades_in, codes)) == [["09", "10"], ["06", "07", "08"], ["KG"], [], []]


def test_short_codes_cover_the_usual_spellings():
    assert {"HSF-IF.C.7a", "HS.F-IF.C.7.a", "F-IF.7a"} <= set(short_codes("CCSS.Math.Content.HSF-IF.C.7a"))
    assert short_codes("CCSS.ELA-Literacy.RL.3.1") == ["RL.3.1"]


def test_mathematics_is_not_taken_for_markup():
    assert plain("a<b and c>d, x < 2") == "a<b and c>d, x < 2"
    assert plain("<p>ab<sup>ct</sup>\nor</p><p><sup>1</sup>/<sub>2</sub></p>") == "ab^(ct) or\n1/2"


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["<b>", "<", ">", "&amp;", "&", "\n", " ", "a", "<p>", '"']))
    .map("".join)
    .map(clean)
)
def test_text_comes_back_from_html(text):
    assert plain(as_html(text)) == plain(as_statement(text)) == text


def test_a_parent_is_found_in_another_letter_case_and_a_missing_one_is_noted():
    catalog = table(MOODLE + ",top,Top\nTOP,a,One\ngone,b,Two\n")
    assert links(catalog) == [("a", "part_of", "top")]
    assert "'gone'" in catalog.notes[0]


def test_long_titles_that_differ_at_the_end_give_different_names():
    start = MOODLE + ",a,One\n,F,National Framework of Standards for Teaching and Learning in "
    assert table(start + "Music,,,,,,,,1,").work != table(start + "Dance,,,,,,,,1,").work

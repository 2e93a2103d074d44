import codecs
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats.catalog import Catalog
from linkify.formats.courses import qti
from linkify.formats.courses.course import Standard, Tag, Tags
from tests.formats.ims_packages import (
    choices,
    files,
    item,
    manifest,
    material,
    old_item,
    outline,
    quiz,
    read,
    resource,
    standards,
)

ESSAY = "<p>Why?</p><extendedTextInteraction/>"
FEEDBACK = "<feedbackInline>SECRET</feedbackInline>"
ITEM = "imsqti_item_xmlv2p2"
TAG = Tag(
    "tides",
    "ES.1",
    "Tides & the Moon's pull, ½",
    "0b0f6c1e-0000-4000-8000-000000000001",
    "https://example.org/1",
)


def options(tag, *texts):
    return "".join(f"<{tag}>{text}</{tag}>" for text in texts)


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        (
            f"<choiceInteraction><prompt>Pick</prompt>{options('simpleChoice', 'b' + FEEDBACK, 'a')}"
            f"</choiceInteraction>",
            ["Pick", "b", "a"],
        ),
        (
            f'<choiceInteraction shuffle="true">{options("simpleChoice", "c", "b")}'
            f'<simpleChoice fixed="true">All</simpleChoice></choiceInteraction>',
            ["b", "c", "All"],
        ),
        (
            f"<orderInteraction>{options('simpleChoice', 'one', 'two', 'three')}</orderInteraction>",
            ["one", "three", "two"],
        ),
        (
            f"<gapMatchInteraction>{options('gapText', 'moon', 'ice')}<p>The <gap/>.</p></gapMatchInteraction>",
            ["The _____.", "ice", "moon"],
        ),
        (
            f"<p>It <inlineChoiceInteraction>{options('inlineChoice', 'rises', 'falls')}"
            f"</inlineChoiceInteraction>.</p>",
            ["It [falls | rises]."],
        ),
        ('<p><printedVariable identifier="A"/> &lt;b&gt; <textEntryInteraction/></p>', ["[A] <b> _____"]),
        (
            f'<rubricBlock view="scorer">SECRET</rubricBlock>'
            f'<rubricBlock view="candidate">Be brief</rubricBlock>{ESSAY}',
            ["Be brief", "Why?"],
        ),
        (
            "<customInteraction><prompt>Draw</prompt><properties>SECRET</properties></customInteraction>",
            ["Draw"],
        ),
        (f'<feedbackBlock showHide="hide" identifier="right">SECRET</feedbackBlock>{ESSAY}', ["Why?"]),
        (
            "<p><m:math><m:msup><m:mi>x</m:mi><m:mn>2</m:mn></m:msup></m:math></p><uploadInteraction/>",
            ["x^2"],
        ),
    ],
)
def test_an_item_has_its_prompt_and_choices_and_nothing_that_tells_the_answer(body, lines):
    [part] = read(qti, {"a.xml": item(body)}).parts
    assert (part.kind, part.content.text.splitlines()) == ("exercise", lines)
    assert "SECRET" not in part.content.markup


def test_an_adaptive_item_shows_only_its_opening_feedback():
    start = '<outcomeDeclaration identifier="STEP"><defaultValue><value>one</value></defaultValue></outcomeDeclaration>'
    body = "".join(
        f'<feedbackBlock outcomeIdentifier="STEP" identifier="{step}" showHide="show">{text}</feedbackBlock>'
        for step, text in [("one", ESSAY), ("two", "SECRET")]
    )
    [part] = read(qti, {"a.xml": item(body, before=start, attributes='adaptive="true"')}).parts
    assert part.content.text == "Why?"


@pytest.mark.parametrize(
    ("kind", "responses", "lines"),
    [
        ("multiple_choice_question", choices("b", "a"), ["b", "a"]),
        ("multiple_dropdowns_question", choices("b", "a", prompt="gap"), ["gap", "a", "b"]),
        ("fill_in_multiple_blanks_question", choices("SECRET", prompt="gap"), []),
        (
            "matching_question",
            choices("z", "y", prompt="A") + choices("z", "y", prompt="B"),
            ["A", "B", "y", "z"],
        ),
        (
            "Matching",
            f'<flow class="RIGHT_MATCH_BLOCK">{options("flow", material("z"), material("y"))}</flow>',
            ["y", "z"],
        ),
        (
            "short_answer_question",
            "<response_str><render_fib><response_label/></render_fib></response_str>",
            [],
        ),
        ("file_upload_question", "", []),
    ],
)
def test_an_old_item_does_not_tell_the_answer(kind, responses, lines):
    [whole] = read(qti, {"a.xml": quiz(old_item("1", "Ask", responses, question_type=kind))}).parts
    [part] = whole.parts
    assert (part.kind, part.title, part.content.text.splitlines()) == ("exercise", "Ask", ["Ask", *lines])


def test_old_items_that_share_an_identifier_stay_apart():
    members = {
        f"{text}.xml": quiz(old_item("1", text, choices("a")), text.upper()) for text in ("ebb", "flow")
    }
    course = read(qti, members)
    assert outline(course.parts) == [("EBB", ["ebb"]), ("FLOW", ["flow"])]
    assert {part.id for part in course.walk()} == {None}


def test_a_test_orders_loose_items_and_they_share_a_stimulus():
    def question(title):
        return (
            f'<qti-assessment-item title="{title}"><qti-assessment-stimulus-ref href="../text.xml"/>'
            "<qti-item-body><qti-extended-text-interaction><qti-prompt>Why?</qti-prompt>"
            "</qti-extended-text-interaction></qti-item-body></qti-assessment-item>"
        )

    sections = "".join(
        f'<qti-assessment-section title="{title}"><qti-assessment-item-ref href="items/{name}.xml"/>'
        '<qti-assessment-section-ref href="test.xml"/></qti-assessment-section>'
        for title, name in [("Moon", "b"), ("Sun", "a")]
    )
    course = read(
        qti,
        {
            "items/a.xml": question("A"),
            "items/b.xml": question("B"),
            "test.xml": f'<qti-assessment-test title="Final"><qti-test-part>{sections}</qti-test-part>'
            f"</qti-assessment-test>",
            "text.xml": "<qti-assessment-stimulus><qti-stimulus-body><p>Seas rise.</p></qti-stimulus-body>"
            "</qti-assessment-stimulus>",
        },
    )
    assert outline(course.parts) == [("Final", [("Moon", ["B"]), ("Sun", ["A"])])]
    exercises = [part for part in course.walk() if part.kind == "exercise"]
    assert {(part.content.text, part.details["group"]) for part in exercises} == {
        ("Seas rise.\nWhy?", "text.xml")
    }
    assert not course.left_out


def test_a_passage_cannot_swell_a_package_without_limit(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 1000)
    body = '<object type="text/html" data="p.html"/>' * 20
    with pytest.raises(LimitError, match="passages"):
        read(qti, {"a.xml": item(body), "p.html": "word " * 20})


def test_entities_are_refused():
    with pytest.raises(InputError, match="entity"):
        read(qti, {"a.xml": '<!DOCTYPE a [<!ENTITY e "x">]>' + item("&e;")})


def test_a_manifest_gives_ids_keywords_and_standards_however_it_spells_paths():
    about = (
        f"<metadata>{standards('s1')}<lom><general><keyword><string>sea</string></keyword></general></lom>"
        f"</metadata>"
    )
    listed = (
        resource("one", ITEM, "My%20Item.XML", about)
        + resource("two", ITEM, "sub\\b.xml")
        + resource("three", ITEM, "gone.xml")
    )
    text = manifest(listed, metadata=standards("all")).replace("<resources>", '<resources xml:base="items/">')
    course = read(
        qti, {"imsmanifest.xml": text, "items/my item.xml": item(ESSAY), "items/sub/b.xml": item(ESSAY)}
    )
    assert [(part.id, part.tags, [one.identifier for one in part.standards]) for part in course.parts] == [
        ("one", ["sea"], ["s1", "all"]),
        ("two", [], ["all"]),
    ]
    assert course.left_out == {"missing files": 1}
    assert "gone.xml" in course.notes[0]


def test_a_named_encoding_holds_for_reading_and_writing():
    text = "\n<?xml version='1.0'?><!-- été -->" + manifest(resource("one", ITEM, "a.xml"))
    members = {"imsmanifest.xml": text.encode("cp1252"), "a.xml": item(ESSAY, "Marée").encode("cp1252")}
    given = replace(files(members), encoding="cp1252")
    assert outline(qti.read(given, list(members)).parts) == ["Marée"]
    written = qti.write(given, list(members), Tags({"a.xml": [TAG]}, Catalog("vocabulary")))[
        "imsmanifest.xml"
    ]
    assert written.startswith(text.partition("<manifest")[0].encode("cp1252"))
    assert TAG.identifier.encode() in written


def write(members, place="a.xml"):
    given = files(members)
    return qti.write(given, qti.recognise(given), Tags({place: [TAG]}, Catalog("vocabulary")))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "iso-8859-1", "utf-16"])
@pytest.mark.parametrize(
    "inner",
    [
        "",
        "<metadata/>",
        "<metadata></metadata>",
        "\r\n\t<metadata>\r\n\t\t<lom/>\r\n\t</metadata>\r\n\t",
        f"<metadata>{standards('old')}</metadata>",
    ],
)
def test_the_writer_only_inserts_and_adds_nothing_the_second_time(inner, encoding):
    head = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?><!-- café -->'
    text = head + manifest(
        resource("one", "imsqti_item_xmlv3p0", "a.xml", inner) + resource("two", ITEM, "b.xml")
    )
    members = {"imsmanifest.xml": text.encode(encoding), "a.xml": item(ESSAY), "b.xml": item(ESSAY)}
    written = members | write(members)
    new = codecs.decode(written["imsmanifest.xml"], encoding)
    rest = iter(new)
    assert all(character in rest for character in text)
    declaration = ' xmlns:csm="http://www.imsglobal.org/xsd/qti/qtiv3p0/imscsmd_v1p1"'
    assert new.replace(f"<manifest{declaration}", "<manifest").startswith(text[: text.index("v3p0")])
    assert (f"<manifest{declaration}" in new) == ("old" not in inner)
    assert new.endswith(text[text.index('<file href="a.xml"') :])
    assert new.count("curriculumStandardsMetadataSet") == 2
    assert new.count("\n") == new.count("\r\n")
    before, after = read(qti, members).parts, read(qti, written).parts
    assert [part.content for part in after] == [part.content for part in before]
    assert [part.standards for part in after] == [
        [*before[0].standards, Standard(TAG.identifier, TAG.label)],
        [],
    ]
    assert written | write(written) == written


@pytest.mark.parametrize(
    ("version", "namespace", "fields"),
    [
        ("v2p1", "imsccv1p2/imscsmd_v1p0", ["label", "GUID"]),
        ("v2p2", "qti/qtiv2p2/imscsmd_v1p0", ["label", "GUID"]),
        ("v3p0", "qti/qtiv3p0/imscsmd_v1p1", ["label", "caseItemURI", "GUID"]),
    ],
)
def test_each_version_gets_its_own_namespace(version, namespace, fields):
    text = manifest(f'<resource identifier="one" type="imsqti_item_xml{version}" href="a.xml"/>')
    root = ElementTree.fromstring(write({"imsmanifest.xml": text, "a.xml": item(ESSAY)})["imsmanifest.xml"])
    entry = root.find("resources/resource/metadata/*/*/*/*")
    assert [child.tag for child in entry] == [
        f"{{http://www.imsglobal.org/xsd/{namespace}}}{name}" for name in fields
    ]


@pytest.mark.parametrize(("text", "cause"), [(item(ESSAY), "have none"), (quiz(""), "QTI 1.2 has no place")])
def test_files_that_cannot_hold_tags_say_what_to_do(text, cause):
    with pytest.raises(InputError, match=f"{cause}.*export tags"):
        write({"a.xml": text})

"""Writing tags into Moodle XML and GIFT."""

import re
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkify.formats.catalog import Catalog
from linkify.formats.courses.course import Tag, Tags
from linkify.formats.courses.moodle import gift, xml_file
from linkify.formats.files import Files

XML = """<?xml version="1.0" encoding="{encoding}"?>
<quiz>
  <!-- Pas de </question> ici, ni de <tags> -->
  <question type="essay">
    <name><text>Première</text></name>
    <questiontext><text><![CDATA[Écrivez à côté de l'élève <tags></tags></question>]]></text></questiontext>
  </question>
  <question type="essay">
    <name><text>Deuxième</text></name>
    <tags>
      <tag><text>Own</text></tag>
    </tags>
  </question>
  <question type="essay"><name><text>3</text></name><extra><tags/></extra><tags /></question>
  <question type="description"><name><text>4</text></name></question>
</quiz>
"""
GIFT = """$CATEGORY: Été

Écrivez à côté de l'élève.{}

// [id:2] [tag:Own]
::Deuxième::Très bien ?{
=oui
// a remark
~non}


  Third {T}

Fourth"""
BANKS = [(xml_file, "a.xml", XML), (gift, "a.gift", GIFT)]


def files_of(name, data):
    return Files(name, [name], lambda _: data)


def questions(module, name, data):
    return [part for part in module.read(files_of(name, data), [name]).walk() if part.kind != "category"]


def tags_of(codes_by_place):
    def tag(code):
        return Tag(code, code, code, str(uuid.uuid5(uuid.NAMESPACE_URL, code)), "")

    return Tags({place: list(map(tag, codes)) for place, codes in codes_by_place.items()}, Catalog())


def export(module, name, data, *codes):
    tags = tags_of({part.place: own for part, own in zip(questions(module, name, data), codes, strict=False)})
    return module.write(files_of(name, data), [name], tags).get(name, data), tags.notes


def as_moodle_stores(tag):
    return " ".join(re.sub(r"[\x00-\x1f\x7f<>`]", "", tag).split())[:50]


def test_xml_changes_only_where_the_tags_go():
    text = XML.replace("{encoding}", "UTF-8")
    written, notes = export(xml_file, "a.xml", text.encode(), ["A&B"], ["own", "é"], ["C"], ["D"])
    expected = (
        text.replace(
            "</questiontext>\n",
            "</questiontext>\n    <tags>\n      <tag><text>A&amp;B</text></tag>\n    </tags>\n",
        )
        .replace("Own</text></tag>\n", "Own</text></tag>\n      <tag><text>&#233;</text></tag>\n")
        .replace("<tags />", "<tags ><tag><text>C</text></tag></tags>")
        .replace("4</text></name>", "4</text></name><tags><tag><text>D</text></tag></tags>")
    )
    assert written.decode() == expected
    [note] = notes
    assert "makes new questions" in note


def test_gift_changes_only_where_the_tags_go():
    written, _ = export(gift, "a.gift", GIFT.replace("\n", "\r\n").encode(), ["A", "B]"], ["own", "C"])
    expected = GIFT.replace("Écrivez", "// [tag:A] [tag:B\\]]\nÉcrivez").replace("::Deu", "// [tag:C]\n::Deu")
    assert written == expected.replace("\n", "\r\n").encode()


def test_codes_that_moodle_would_confuse_stay_apart():
    written, notes = export(gift, "a.gift", b"Why?{}", ["x<0", "x>0", "Co", "CO"])
    [part] = questions(gift, "a.gift", written)
    assert len({as_moodle_stores(tag).lower() for tag in part.tags}) == 4
    assert "(4 in all)" in notes[1]


def test_the_tags_of_a_section_go_on_its_description():
    data = b"::Notes::[html]Read.<h2>q1</h2>More"
    section = questions(gift, "a.gift", data)[1]
    assert gift.write(files_of("a.gift", data), ["a.gift"], tags_of({section.place: ["A"]})) == {
        "a.gift": b"// [tag:A]\n" + data
    }


CODE = st.lists(
    st.sampled_from([*"aA1 é<>`&[]\\{}\n,", "[id:", "[tag:", "]]>", "x" * 24]), min_size=1, max_size=5
)


@pytest.mark.parametrize(("module", "name", "text"), BANKS, ids=["xml", "gift"])
@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    codes=st.lists(st.lists(CODE.map("".join), unique=True, max_size=3), min_size=4, max_size=4),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_an_export_has_the_same_questions_plus_the_tags(module, name, text, codes, line_end, encoding):
    data = text.replace("{encoding}", encoding.removesuffix("-sig")).replace("\n", line_end).encode(encoding)
    written, _ = export(module, name, data, *codes)
    for old, new, own in zip(
        questions(module, name, data), questions(module, name, written), codes, strict=True
    ):
        assert (new.place, new.id, new.title, new.content) == (old.place, old.id, old.title, old.content)
        assert new.tags[: len(old.tags)] == old.tags
        assert len({tag.lower() for tag in new.tags}) == len(old.tags) + len(own)
        assert all(as_moodle_stores(tag) == tag for tag in new.tags)
    remaining = iter(written)
    assert all(byte in remaining for byte in data)
    assert export(module, name, written, *codes)[0] == written


def test_xml_in_an_older_encoding_keeps_it():
    data = XML.replace("{encoding}", "ISO-8859-1").encode("latin-1")
    written, _ = export(xml_file, "a.xml", data, ["Ω"])
    first = questions(xml_file, "a.xml", written)[0]
    assert (first.title, first.tags) == ("Première", ["Ω"])

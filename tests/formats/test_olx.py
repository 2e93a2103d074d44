"""Open edX exports, and the tags and taxonomy that go back."""

import csv
import io
import json

import pytest

from linkify.errors import InputError, LimitError
from linkify.formats import registry
from linkify.formats.catalog import Catalog, ConceptRow, LinkRow, VocabularyRow, concept_path
from linkify.formats.courses import olx
from linkify.formats.courses.course import Tag, Tags
from linkify.formats.files import Files
from linkify.schemas.uploads import ImportOptions

JUMP = "/courses/course-v1:Org+M1+2030/jump_to/block-v1:Org+M1+2030+type@"
SRT = (
    "1\n00:00:02,000 --> 00:00:05,000\nHalves come first.\n\n2\n00:05:00,000 --> 00:05:04,000\nThen thirds.\n"
)
PROBLEM = '<problem url_name="p" display_name="Halve"><p>Halve 8.</p></problem>'


def export(unit, **more):
    """A course of one unit. `html__a_xml` stands for `html/a.xml`."""
    members = {
        "course.xml": '<course url_name="2030" org="Org" course="M1"/>',
        "course/2030.xml": '<course display_name="Maths" lti_passports="[&quot;a:b:SECRET&quot;]">'
        '<chapter url_name="c"/><wiki slug="w"/></course>',
        "chapter/c.xml": '<chapter display_name="Numbers"><sequential url_name="s" display_name="Parts">'
        '<vertical url_name="v"/></sequential></chapter>',
        "vertical/v.xml": f'<vertical display_name="Halves">{unit}</vertical>',
    }
    members |= {".".join(name.replace("__", "/").rsplit("_", 1)): text for name, text in more.items()}
    return {f"run/{name}": text.encode() for name, text in members.items()}


def opened(members):
    files = Files("maths.tar.gz", members, members.__getitem__)
    return files, olx.recognise(files)


def read(members):
    return olx.read(*opened(members))


def blocks(members):
    return read(members).parts[0].parts[0].parts[0].parts


def words(part):
    return " ".join(part.content.text.replace("•", " ").replace("- ", " ").split())


def vocabulary(labels, parents=()):
    concepts = [ConceptRow(0, key, "maths", label) for key, label in labels.items()]
    links = [LinkRow(0, concept_path("maths", a), concept_path("maths", b), "part_of") for a, b in parents]
    return Catalog(concepts=concepts, links=links, vocabularies=[VocabularyRow("maths")])


def write(members, by_place, catalog=None):
    catalog = catalog or vocabulary({"h": "Halves; wholes", "t": "Thirds"})
    tags = {place: [Tag(key, key, "", "", "") for key in keys] for place, keys in by_place.items()}
    tags = Tags(tags, catalog)
    return olx.write(*opened(members), tags), " ".join(tags.notes)


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode(), newline="")))


def test_pointers_and_inline_blocks_give_one_outline():
    course = read(
        export(
            f'<html url_name="a"/><html url_name="b"><p>Inline <b>text</b></p></html>{PROBLEM}'
            '<problem url_name="old:q"/>',
            html__a_xml='<html filename="body" display_name="Text"/>',
            html__body_html="<h2>Cutting</h2><p>Cut it.</p><h3>Twice</h3><p>Again.</p>",
            problem__old__q_xml="<problem><p>Double 4.</p></problem>",
        )
    )
    assert (course.title, course.id, course.left_out) == ("Maths", "course-v1:Org+M1+2030", {})
    assert [(part.kind, part.id, part.title, part.path.removeprefix(JUMP)) for part in course.walk()] == [
        ("module", "c", "Numbers", "chapter+block@c"),
        ("module", "s", "Parts", "sequential+block@s"),
        ("module", "v", "Halves", "vertical+block@v"),
        ("page", "a", "Cutting", "html+block@a"),
        ("section", None, "Twice", "html+block@a#twice"),
        ("page", "b", "Inline text", "html+block@b"),
        ("exercise", "p", "Halve", "problem+block@p"),
        ("exercise", "old:q", "Double 4.", "problem+block@old:q"),
    ]


@pytest.mark.parametrize(
    ("response", "shown"),
    [
        (
            '<multiplechoiceresponse><label>Which?</label><choicegroup><choice correct="true">b<choicehint>SECRET'
            "</choicehint></choice><choice>a</choice></choicegroup></multiplechoiceresponse>",
            "Which? b a",
        ),
        (
            '<multiplechoiceresponse><choicegroup shuffle="true" label="Which?"><choice correct="true">b</choice>'
            "<choice>a</choice></choicegroup><targetedfeedbackset>SECRET</targetedfeedbackset>"
            "</multiplechoiceresponse>",
            "Which? a b",
        ),
        (
            '<p>Which?</p><choiceresponse><checkboxgroup label="Which?"><choice>a</choice>'
            "<compoundhint>SECRET</compoundhint></checkboxgroup></choiceresponse>",
            "Which? a",
        ),
        (
            """<optionresponse><optioninput options="('a, b', 'it\\'s')" correct="SECRET"/></optionresponse>""",
            "a, b it's",
        ),
        (
            "<optionresponse><optioninput><option>a<optionhint>SECRET</optionhint></option></optioninput>"
            "</optionresponse>",
            "a",
        ),
        (
            '<stringresponse answer="SECRET"><label>Name it.</label><additional_answer>SECRET</additional_answer>'
            '<stringequalhint>SECRET</stringequalhint><textline correct_answer="SECRET"/></stringresponse>',
            "Name it.",
        ),
        (
            '<numericalresponse answer="SECRET"><label>How far?</label><correcthint>SECRET</correcthint>'
            '<responseparam default="SECRET"/><formulaequationinput trailing_text="km"/></numericalresponse>',
            "How far? km",
        ),
        (
            '<customresponse expect="SECRET">Drag.<drag_and_drop_input><draggable label="b"/><draggable label="a"/>'
            '<target id="SECRET"/></drag_and_drop_input><answer>SECRET</answer></customresponse>',
            "Drag. a b",
        ),
        (
            "<coderesponse><textbox/><codeparam><initial_display>def f():</initial_display><answer_display>SECRET"
            "</answer_display><grader_payload>SECRET</grader_payload></codeparam></coderesponse>",
            "def f():",
        ),
        ('<imageresponse>Click.<imageinput rectangle="SECRET"/></imageresponse>', "Click."),
        (
            '<choicetextresponse><radiotextgroup><choice>About<numtolerance_input answer="SECRET"/>cm</choice>'
            "</radiotextgroup></choicetextresponse>",
            "About cm",
        ),
    ],
)
def test_a_problem_has_its_prompt_and_choices_and_no_answer(response, shown):
    hidden = "<script>SECRET</script><solution>SECRET</solution><demandhint><hint>SECRET</hint></demandhint>"
    (problem,) = blocks(export(f'<problem url_name="p" markdown="SECRET">{response}{hidden}</problem>'))
    assert words(problem) == shown
    assert "SECRET" not in repr(problem)
    assert "correct" not in problem.content.markup


def test_open_edxs_own_delimiters_are_maths():
    ours, usual = blocks(
        export(r"<problem>[mathjaxinline]x^2[/mathjaxinline]</problem><problem>\(x^2\)</problem>")
    )
    assert ours.content == usual.content
    assert ours.place != usual.place


def test_every_block_that_a_learner_may_get_is_a_part_of_the_unit():
    unit = "".join(
        opening + PROBLEM.replace('"p"', f'"p{at}"') + closing
        for at, (opening, closing) in enumerate(
            [
                ('<library_content url_name="l">', "</library_content>"),
                ('<itembank url_name="i">', "</itembank>"),
                ('<split_test url_name="t"><vertical display_name="Group A">', "</vertical></split_test>"),
                ('<conditional url_name="k"><show sources="x"/>', "</conditional>"),
            ]
        )
    )
    assert [part.id for part in blocks(export(unit))] == ["p0", "p1", "p2", "p3"]


def test_what_is_left_out_is_named_and_no_secret_is_read():
    policy = {"course/2030": {"lti_passports": ["a:b:SECRET"]}, "html/b": {"visible_to_staff_only": True}}
    course = read(
        export(
            '<html url_name="a" visible_to_staff_only="true">SECRET</html><html url_name="b">SECRET</html>'
            f'<lti_consumer url_name="l" launch_url="SECRET"/><poll/><problem url_name="gone"/>{PROBLEM * 2}',
            drafts__vertical__d_xml="<vertical><html>SECRET</html></vertical>",
            policies__2030__policy_json=json.dumps(policy),
        )
    )
    assert "SECRET" not in repr(course)
    assert course.left_out == {
        "staff-only blocks, with all that is in them": 2,
        "LTI links": 1,
        "poll blocks": 1,
        "blocks whose files are missing": 1,
        "repeats of a block": 1,
        "unpublished drafts of units": 1,
    }


def test_a_video_has_the_clips_of_what_it_plays():
    transcript = '<transcript language="en" src="t.srt"/>'
    whole, late, older = blocks(
        export(
            f'<video url_name="a" youtube="1.00:abc">{transcript}</video>'
            f'<video url_name="b" youtube_id_1_0="abc" start_time="00:04:00">{transcript}</video>'
            '<video url_name="o" sub="x"><source src="https://example.org/x.mp4"/></video>',
            static__t_srt=SRT,
            **{"static__subs_x.srt_sjson": '{"start": [7000], "end": [9000], "text": ["Old words."]}'},
        )
    )
    assert [(clip.url, clip.content.text) for clip in whole.parts + older.parts] == [
        ("https://www.youtube.com/watch?v=abc&t=2", "Halves come first."),
        ("https://www.youtube.com/watch?v=abc&t=300", "Then thirds."),
        ("https://example.org/x.mp4#t=7", "Old words."),
    ]
    assert [(clip.url, clip.path) for clip in late.parts] == [(None, f"{JUMP}video+block@b#t=300")]


def test_a_library_is_read_and_takes_no_tags():
    members = {
        "library.xml": b'<library url_name="library" org="Org" library="Bank" display_name="Bank">'
        b'<problem url_name="p"/></library>',
        "problem/p.xml": PROBLEM.encode(),
    }
    course = read(members)
    assert (course.id, [(part.id, part.path) for part in course.parts]) == (
        "library-v1:Org+Bank",
        [("p", None)],
    )
    with pytest.raises(InputError, match="not with a library"):
        write(members, {})


def test_a_moodle_backup_is_not_taken():
    assert opened({"course/course.xml": b'<course id="2"><shortname>M</shortname></course>'})[1] == []


def test_loops_depth_and_swelling_are_bounded():
    def chain(length, copies):
        pointers = (f'<vertical url_name="n{at + 1}"/>' * copies for at in range(length))
        files = {f"vertical__n{at}_xml": f"<vertical>{inner}</vertical>" for at, inner in enumerate(pointers)}
        return export('<vertical url_name="n0"/>', **files)

    with pytest.raises(InputError, match="the chapter 'c' contains itself"):
        read(export('<chapter url_name="c"/>'))
    with pytest.raises(LimitError, match="nested over 100"):
        read(chain(200, 1))
    assert read(chain(50, 10)).left_out["repeats of a block"] == 450
    with pytest.raises(LimitError, match="same files again"):
        read(export('<html filename="a"/>' * 100, html__a_html=f"<!--{'x' * 2**20}-->"))
    with pytest.raises(InputError, match=r"course/2030\.xml, which is missing"):
        read({"course.xml": export("")["run/course.xml"]})


def test_tags_are_merged_come_back_and_are_written_once():
    before = '"Name","Type","ID","level"\r\n"Maths","course","c1","Year 3"\r\n"  Halve","problem","p","Easy; Oral"\r\n'
    video = '<video url_name="a" display_name="=Film"><transcript language="en" src="t.srt"/></video>'
    members = export(PROBLEM + video, tags_csv=before, static__t_srt=SRT)
    problem, film = blocks(members)
    assert problem.tags == ["Easy", "Oral"]
    wanted = {problem.place: "h", film.parts[0].place: "ht", film.parts[1].place: "t"}
    written, notes = write(members, wanted)
    assert rows(written["run/tags.csv"]) == [
        {"Name": "Maths", "Type": "course", "ID": "c1", "level": "Year 3", "maths": ""},
        {"Name": "  Halve", "Type": "problem", "ID": "p", "level": "Easy; Oral", "maths": "Halves, wholes"},
        {"Name": "'=Film", "Type": "video", "ID": "a", "level": "", "maths": "Halves, wholes; Thirds"},
    ]
    assert [row["value"] for row in rows(written["run/taxonomy-maths.csv"])] == ["Halves, wholes", "Thirds"]
    assert len(written) == 2
    assert "export ID" in notes
    assert blocks(members | written)[0].tags == ["Easy", "Oral", "Halves, wholes"]
    assert write(members | written, wanted)[0] == {}


def test_tags_join_the_column_that_studio_named():
    members = export(PROBLEM, tags_csv="Name,Type,ID,7-maths\nHalve,problem,p,thirds\n")
    written, notes = write(members, {"run/problem/p": "ht"})
    assert written["run/tags.csv"] == b'Name,Type,ID,7-maths\nHalve,problem,p,"thirds; Halves, wholes"\n'
    assert "export ID" not in notes


def test_a_value_that_holds_a_key_comes_back_as_that_key():
    catalog = vocabulary({"a": "Review", "b": "Review", "M.3.1": "Name halves"})
    catalog.concepts[2].codes = ["3.1"]
    written, _ = write(export(PROBLEM), {"run/problem/p": ["a", "b", "M.3.1"]}, catalog)
    assert rows(written["run/tags.csv"])[0]["maths"] == "Review; Review (b); M.3.1 Name halves"
    assert blocks(export(PROBLEM) | written)[0].tags == ["Review", "b", "M.3.1"]


def test_a_typed_row_finds_its_block():
    assert blocks(export(PROBLEM, tags_csv="Name,Type,ID,level\nHalve, Problem, p ,Easy\n"))[0].tags == [
        "Easy"
    ]


def test_a_block_gets_no_more_tags_than_open_edx_takes():
    keys = [f"k{at}" for at in range(103)]
    written, notes = write(export(PROBLEM), {"run/problem/p": keys}, vocabulary({key: key for key in keys}))
    assert rows(written["run/tags.csv"])[0]["maths"].split("; ") == keys[:100]
    assert "takes 100 on a block: 3." in notes


def test_a_taxonomy_keeps_to_open_edxs_rules():
    labels = {"d": "x" * 600, "c": "a > b", "b": "résumé", "a": "Resume", "A": "-ing"}
    out = io.BytesIO()
    registry.write_file(out, vocabulary(labels, ["dc", "cb", "ba"]), "openedx", "https://example.org")
    *tree, last = [tuple(row.values()) for row in rows(out.getvalue())]
    assert tree == [
        ("a", "Resume (a)", ""),
        ("b", "résumé", "a"),
        ("c", "a \uff1e b", "b"),
        ("d", "x" * 499 + "…", "b"),
    ]
    assert (len(last[0]), last[1]) == (36, "“-ing”")
    out.seek(0)
    again = registry.read_file(out, ImportOptions(filename="maths.csv"))
    assert (again.format, len(again.links)) == ("Open edX", 3)
    assert [(row.key, row.label) for row in again.concepts[:2]] == [("a", "Resume (a)"), ("b", "résumé")]

"""Reading Moodle XML and GIFT."""

import io

import pytest

from linkify.errors import InputError
from linkify.formats.courses.moodle import gift, xml_file
from linkify.formats.files import Files
from linkify.formats.registry import read_file
from linkify.schemas.uploads import ImportOptions


def files_of(members):
    return Files("bank", list(members), lambda name: members[name].encode())


def read(reader, members):
    files = files_of(members)
    return reader.read(files, reader.recognise(files))


def question(type, text, more="", format="html", name="Q"):
    return (
        f'<question type="{type}"><name><text>{name}</text></name><questiontext format="{format}">'
        f"<text><![CDATA[{text}]]></text><file name='a.png' encoding='base64'>SECRET</file></questiontext>"
        f"<generalfeedback><text>SECRET</text></generalfeedback>{more}</question>"
    )


def category(path):
    return f'<question type="category"><category><text>{path}</text></category></question>'


def quiz(*questions):
    return '<?xml version="1.0"?>\n<!-- A bank -->\n<quiz>\n' + "\n".join(questions) + "\n</quiz>"


def each(tag, *texts):
    return "".join(
        f"<{tag}><text>{text}</text><feedback><text>SECRET</text></feedback></{tag}>" for text in texts
    )


def shown(part):
    assert "SECRET" not in part.content.markup
    return " ".join(part.content.text.split())


def outline(parts):
    return [(part.title, outline(part.parts)) if part.parts else part.title for part in parts]


WILDCARD = "<dataset_definitions><dataset_definition><name><text>m</text></name></dataset_definition></dataset_definitions>"  # noqa: E501
PAIRS = "".join(
    f"<subquestion><text>{prompt}</text><answer><text>{answer}</text></answer></subquestion>"
    for prompt, answer in (("Fe", "iron"), ("Au", "gold"), ("", "a&lt;b"))
)
STACK = (
    "<questionvariables><text>n:3;\nk:rand(4);\nS:set(p,q);\n"
    'ta:[[1,true,"odd"],[2,false,"even"]];</text></questionvariables>'
    "<input><name>b</name><type>radio</type><tans>ta</tans></input><input><name>a</name><tans>SECRET</tans></input>"
)
FORMULAS = (
    "<varsrandom><text>v={1,2};</text></varsrandom>"
    "<answers><placeholder><text>#1</text></placeholder><answer><text>SECRET</text></answer>"
    "<subqtext><text>Speed {_0}{_u}</text></subqtext></answers>"
    "<answers><subqtext><text>Twice {v}?</text></subqtext></answers>"
)


@pytest.mark.parametrize(
    ("type", "text", "more", "expected"),
    [
        ("multichoice", "Noble?", each("answer", "neon", "iron"), "Noble? iron neon"),
        (
            "multichoice",
            "Noble?",
            "<shuffleanswers>0</shuffleanswers>" + each("answer", "z", "a"),
            "Noble? z a",
        ),
        ("truefalse", "Ice floats.", each("answer", "true", "false"), "Ice floats. True False"),
        ("shortanswer", "Name it.", each("answer", "SECRET"), "Name it."),
        ("numerical", "Count.", each("answer", "17"), "Count."),
        ("essay", "Discuss.", each("graderinfo", "SECRET"), "Discuss."),
        ("match", "Pair.", PAIRS, "Pair. Fe Au a<b gold iron"),
        ("ordering", "Order.", each("answer", "egg", "larva", "adult"), "Order. adult egg larva"),
        ("gapselect", "A [[1]] barks.", each("selectoption", "dog", "cat"), "A _____ barks. cat dog"),
        ("ddwtos", "A [[2]] barks.", each("dragbox", "dog", "cat"), "A _____ barks. cat dog"),
        ("ddmarker", "Label.", each("drag", "stem", "root") + each("drop", "SECRET"), "Label. root stem"),
        ("gapfill", "A [SECRET] barks.", "<delimitchars>[]</delimitchars>", "A _____ barks."),
        ("wordselect", "A dog [barks].", "", "A dog barks."),
        ("calculated", r"Lift {m} kg {up}", WILDCARD + each("answer", "SECRET"), "Lift m kg {up}"),
        ("calculatedmulti", "Double?", WILDCARD + each("answer", "{={m}+2}", "{m}"), "Double? m+2 m"),
        ("formulas", "At {v}: {#1} Then", FORMULAS, "At v: Speed _____ Then Twice v?"),
        ("coderunner", "Write f.", "<answer>SECRET</answer><template>SECRET</template>", "Write f."),
        ("newplugin", "Try it.", each("answer", "SECRET"), "Try it."),
        (
            "cloze",
            r"{1:SA:=SECRET} is {:MCS:=red#SECRET~%50%b\}ue~&#945;} at {2:NM:=17:1#SECRET} {1:SAC:=SECRET",
            "",
            "_____ is [α | b}ue | red] at _____ _____",
        ),
        (
            "stack",
            r"[[comment]]SECRET[[/comment]][[if test='k[1]>0']]Is \({@n@}+{@k@}\) in {@S@}?[[/if]] "
            "[[input:a]][[validation:a]] [[input:b]] [[feedback:p]][[jsxgraph]]SECRET[[/jsxgraph]]",
            STACK,
            "Is 3+k in {p,q}? _____ [even | odd]",
        ),
        (
            "essay",
            '<span lang="fi" class="multilang">Miksi</span> <span class="multilang" lang="en" hidden="">'
            "<span>Why</span> so</span>? {mlang de}Ja{mlang}{mlang fr}Oui{mlang}",
            "",
            "Why so? Ja",
        ),
    ],
)
def test_xml_questions_show_choices_and_no_answers(type, text, more, expected):
    [part] = read(xml_file, {"a.xml": quiz(question(type, text, more))}).parts
    assert (part.kind, shown(part)) == ("exercise", expected)


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("html", "*a* b c"),
        ("moodle_auto_format", "*a* b\nc"),
        ("plain_text", "*a* <b>b</b>\nc"),
        ("markdown", "a b c"),
    ],
)
def test_text_formats(format, expected):
    [part] = read(xml_file, {"a.xml": quiz(question("essay", "*a* <b>b</b>\nc", format=format))}).parts
    assert part.content.text == expected


def test_categories_are_shared_by_files_and_given_by_gitsync_folders():
    members = {
        "a.xml": quiz(category("$course$/top/Physics/AC//DC"), question("essay", "?", name="1")),
        "b.xml": quiz(
            question("essay", "?", name="2"), category("Physics"), question("essay", "?", name="3")
        ),
        "x/c.xml": quiz(question("essay", "?", name="4")),
        "x/gitsync_category.xml": quiz(category("top/Physics/Waves")),
        "other.xml": "<quizzes/>",
    }
    assert outline(read(xml_file, members).parts) == [
        ("Physics", [("Waves", ["4"]), ("AC/DC", ["1"]), "3"]),
        "2",
    ]


def test_ids_urls_tags_descriptions_and_what_is_left_out():
    more = "<idnumber>7</idnumber><tags>" + each("tag", "ohm") + "</tags><coursetags>" + each("tag", "week 1")
    text = quiz(
        category("A"),
        "<!-- question: 41  -->" + question("essay", "?", more + "</coursetags>"),
        category("B"),
        question("essay", "?", "<idnumber>7</idnumber>"),
        question("description", "Read.<h3>Volts</h3>More", "<idnumber>intro</idnumber>"),
        question("random", ""),
    )
    course = read(xml_file, {"a.xml": text})
    _, first, _, second, page, section = course.walk()
    assert (first.path, second.path) == ("question/bank/previewquestion/preview.php?id=41", None)
    assert first.tags == ["ohm", "week 1"]
    assert len({first.id, second.id} - {None}) == 2
    assert (page.kind, page.id, section.title) == ("page", "intro", "Volts")
    assert course.left_out == {"random picks from a category": 1}


def test_a_broken_xml_question_is_named_by_its_line():
    with pytest.raises(InputError, match=r"a\.xml, line 5: this question has no type"):
        read(xml_file, {"a.xml": quiz(question("essay", "?"), "<question/>")})


@pytest.mark.parametrize(
    ("source", "type", "expected"),
    [
        ("Noble? {=neon#SECRET ~%-33.3%iron ####SECRET}", "multichoice", "Noble? iron neon"),
        ("Ice {~sinks =floats} here.", "multichoice", "Ice _____ here. floats sinks"),
        ("Solve. {\n=x = 2 # SECRET\n~x = 3\n}", "multichoice", "Solve. x = 2 x = 3"),
        ("Pick. {\n=a ~b\n~c =d\n}", "multichoice", "Pick. a b c d"),
        ("Ice floats.{T#SECRET#SECRET}", "truefalse", "Ice floats. True False"),
        ("Name it.{=SECRET =%50%SECRET}", "shortanswer", "Name it."),
        ("Name it.{SECRET}", "shortanswer", "Name it."),
        ("Count.{#17:1}", "numerical", "Count."),
        ("Discuss.{####SECRET}", "essay", "Discuss."),
        ("Pair.{=Fe -> iron =Au -> gold = -> tin}", "matching", "Pair. Fe Au gold iron tin"),
        ("Order.{>0 ALL VERTICAL\negg\nadult\n}", "ordering", "Order. adult egg"),
        (r"::a\:b::[html]<b>\{\=\}</b>\n\\ {~[plain]<i> =\#\~}", "multichoice", r"{=} \ #~ <i>"),
        ("[markdown]*Very* {=SECRET} so", "shortanswer", "Very _____ so"),
        ("Is a<b so?{F}", "truefalse", "Is a<b so? True False"),
        ("{=SECRET} and {=SECRET}", "shortanswer", "_____ and _____"),
        (r"Is \(x^{2}\) even? {=SECRET}", "shortanswer", "Is x^2 even?"),
        ("It is {1:SA:=SECRET}.", "cloze", "It is _____."),
        ("One\n// SECRET\ntwo{}", "essay", "One two"),
    ],
)
def test_gift_questions_show_choices_and_no_answers(source, type, expected):
    [part] = read(gift, {"a.gift": source}).parts
    assert (part.details["type"], shown(part)) == (type, expected)
    assert "SECRET" not in part.title


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_gift_categories_names_and_comments(line_end):
    text = (
        "// [tag:of nothing]\n\n$CATEGORY: $course$/top/A/B\n// question: 9  name: x\n"
        "// [id:q\\]1] [tag:ohm] [tag:a\\]b]\n::Ohm\\: a law::Why?{}\n \t\nRead this.\n\n$CATEGORY: A\n\nHow?{T}"
    )
    course = read(gift, {"a.txt": text.replace("\n", line_end)})
    assert outline(course.parts) == [("A", [("B", ["Ohm: a law", "Read this."]), "How?"])]
    first, page = course.parts[0].parts[0].parts
    assert (first.id, first.tags, first.path[-5:], page.kind) == ("q]1", ["ohm", "a]b"], "?id=9", "page")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("Why? {=a\n\n~b}", "a { with no }"),
        ("Why? =a ~b}", "a } with no {"),
        ("Why? {~a}", "two or more"),
        ("Pair {=a -> b =c}", "prompt -> answer"),
    ],
)
def test_a_broken_gift_question_is_named_by_its_line(source, cause):
    with pytest.raises(InputError, match=f"line 4: .*{cause}"):
        read(gift, {"a.gift": f"Fine?{{T}}\n\n// Next\n{source}"})


@pytest.mark.parametrize(
    "text",
    [
        "Notes on sets.\n\nThe set {1, 2} is small.\n\nSo is {a}.",
        "url,title,details\nhttp://a.test/1,One,{}\nhttp://a.test/2,Two,{=A1}",
        "int main() {\n  return 0;\n}",
        "#define A\nstruct a {\n#if B\n};",
        '{"a": {}}',
        "",
    ],
)
def test_other_text_is_not_taken_for_gift(text):
    assert gift.recognise(files_of({"a.txt": text})) == []


@pytest.mark.parametrize(("reader", "text"), [(gift, "Only prose."), (gift, ""), (xml_file, "<quiz/>")])
def test_a_file_without_questions_is_refused(reader, text):
    with pytest.raises(InputError, match=r"it holds no .*question"):
        reader.read(files_of({"a": text}), ["a"])


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("Red, or blue? {=red ~blue}\n\nIce floats.{T}\n", "GIFT"),
        ("key,label\na,Sets {T}\nb,Maps\n", "table"),
    ],
)
def test_a_txt_file_is_gift_or_a_table_by_what_it_holds(text, format):
    assert read_file(io.BytesIO(text.encode()), ImportOptions(filename="a.txt")).format == format


@pytest.mark.parametrize("start", ["\n", "\r\n  ", "\ufeff\n"])
def test_blank_lines_may_come_before_the_declaration(start):
    assert shown(read(xml_file, {"a.xml": start + quiz(question("essay", "Why?"))}).parts[0]) == "Why?"
    with pytest.raises(InputError, match="line 5"):
        read(xml_file, {"a.xml": start + quiz("<a></b>")})


@pytest.mark.parametrize("latex", ["a\\\nb", "a\\\r\nb", "a\\ b\\ "])
def test_a_backslash_at_the_end_of_a_line_is_a_space(latex):
    part = read(xml_file, {"a.xml": quiz(question("essay", f"\\[{latex}\\]"))}).parts[0]
    assert shown(part) == "a b"


def test_files_without_categories_keep_their_names():
    members = {"Light.gift": "::A::a{T}\n\n::B::b{T}", "one.gift": "::C::c{T}"}
    members["Sound.gift"] = "$CATEGORY: Echoes\n\n::D::d{T}\n\n::E::e{T}"
    assert outline(read(gift, members).parts) == [("Light", ["A", "B"]), "C", ("Echoes", ["D", "E"])]


def test_a_named_question_needs_no_blank_line_before_it():
    parts = read(gift, {"a.gift": "// [tag:x]\n::A::One {=SECRET}.\n// [tag:y]\n::B::Two {=SECRET}"}).parts
    assert [(part.title, shown(part), part.tags) for part in parts] == [
        ("A", "One _____.", ["x"]),
        ("B", "Two", ["y"]),
    ]

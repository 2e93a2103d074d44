import pytest

from linkify.errors import InputError
from linkify.formats.catalog import Catalog
from linkify.formats.courses import cartridge
from linkify.formats.courses.course import Tags
from tests.formats.ims_packages import (
    choices,
    files,
    manifest,
    old_item,
    outline,
    quiz,
    read,
    resource,
    standards,
)

SCHEMA = "<schema>IMS Common Cartridge</schema>"
QUIZ = "imsqti_xmlv1p2/imscc_xmlv1p1/assessment"
OTHER = "associatedcontent/imscc_xmlv1p1/learning-application-resource"


def entry(title, reference="", inner=""):
    return f'<item identifier="at-{title}" identifierref="{reference}"><title>{title}</title>{inner}</item>'


def question(ident, text, original=""):
    fields = {"assessment_question_identifierref": original} if original else {}
    return old_item(ident, text, choices("a"), question_type="multiple_choice_question", **fields)


@pytest.fixture(scope="module")
def canvas():
    contents = entry(
        "Oceans", inner=entry("Page", "page") + entry("Quiz", "quiz") + entry("Map", "x") + entry("Tool", "y")
    )
    resources = (
        resource("bank", OTHER, "non_cc_assessments/bank.xml.qti")
        + resource("quiz", QUIZ, "quiz/assessment_qti.xml")
        + resource("page", "webcontent", "wiki_content/tides.html")
        + resource("alone", "webcontent", "wiki_content/waves.html")
        + resource(
            "task",
            OTHER,
            "task/essay.html",
            '<file href="task/essay.html"/><file href="task/assignment_settings.xml"/>',
        )
        + resource("talk", "imsdt_xmlv1p1", "talk.xml")
        + resource("news", "imsdt_xmlv1p1", "news.xml", '<dependency identifierref="meta"/>')
        + resource("meta", OTHER, "meta.xml")
    )
    bank = question("b1", "Stale") + question("b2", "Unused")
    return read(
        cartridge,
        {
            "imsmanifest.xml": manifest(resources, contents, SCHEMA),
            "course_settings/canvas_export.txt": "",
            "course_settings/context.xml": "<context_info><course_id>7</course_id>"
            "<canvas_domain>example.org</canvas_domain></context_info>",
            "course_settings/module_meta.xml": '<modules><item identifier="at-Map">'
            "<content_type>ExternalUrl</content_type>"
            '<url>https://example.org/map</url></item><item identifier="y"><content_type>ContextExternalTool'
            "</content_type></item></modules>",
            "course_settings/learning_outcomes.xml": "<outcomes><learningOutcome><title>ES.1</title>"
            "<alignments><alignment>"
            "<content_id>bank</content_id></alignment></alignments></learningOutcome></outcomes>",
            "quiz/assessment_qti.xml": quiz(question("cc", "Partial copy")),
            "non_cc_assessments/quiz.xml.qti": quiz(
                question("q1", "Fresh", "b1") + question("q2", "Own", "b3")
            ),
            "non_cc_assessments/bank.xml.qti": f'<questestinterop><objectbank ident="bank" title="Bank">{bank}'
            f"</objectbank></questestinterop>",
            "wiki_content/tides.html": "<title>Tides</title><p>Twice a day.</p><h2>Neaps</h2><p>Weak.</p>",
            "wiki_content/waves.html": "<title>Waves</title><p>See $WIKI_REFERENCE$/pages/tides</p>",
            "task/essay.html": "<p>Write.</p>",
            "task/assignment_settings.xml": "<assignment><title>Essay</title></assignment>",
            "talk.xml": "<topic><title>Talk</title>"
            '<text texttype="text/html">&lt;p&gt;Discuss.&lt;/p&gt;</text></topic>',
            "news.xml": "<topic><title>No class</title></topic>",
            "meta.xml": "<topicMeta><type>announcement</type></topicMeta>",
        },
    )


def test_canvas_gives_its_modules_and_each_question_once(canvas):
    assert outline(canvas.parts) == [
        ("Oceans", [("Tides", ["Neaps"]), ("Quiz", ["Fresh", "Own"]), "Map"]),
        ("Bank", ["Unused"]),
        "Waves",
        "Essay",
        "Talk",
    ]
    assert [part.id for part in canvas.walk() if part.kind == "exercise"] == ["b1", "b3", "b2"]
    assert [(part.kind, part.content.text) for part in canvas.parts[2:]] == [
        ("page", "See pages/tides"),
        ("assignment", "Write."),
        ("discussion", "Discuss."),
    ]
    assert canvas.left_out == {"module items that open an LTI tool": 1, "announcements": 1}


def test_canvas_gives_urls_and_outcomes(canvas):
    page, _, link = canvas.parts[0].parts
    assert (canvas.base_url, page.path) == ("https://example.org/courses/7/", "pages/tides")
    assert (link.url, link.content.text) == ("https://example.org/map", "Map")
    assert [one.identifier for one in canvas.parts[1].standards] == ["ES.1"]


def test_a_thin_cartridge_gives_its_web_links_and_never_opens_a_tool():
    def link(identifier, url):
        return (
            f'<resource identifier="{identifier}" type="imswl_xmlv1p3"><metadata>{standards("s1")}'
            f'</metadata><webLink><url href="{url}"/></webLink></resource>'
        )

    resources = (
        link("web", "https://example.org/a")
        + link("js", "javascript:go()")
        + resource("lti", "imsbasiclti_xmlv1p0", "lti.xml")
    )
    contents = entry("One", inner=entry("A", "web") + entry("B", "js")) + entry(
        "Two", inner=entry("A", "web") + entry("C", "lti")
    )
    course = read(cartridge, {"imsmanifest.xml": manifest(resources, contents), "lti.xml": "<not xml"})
    assert outline(course.parts) == [("One", ["A"]), ("Two", ["A"])]
    assert {(part.url, part.standards[0].identifier) for part in course.walk() if part.url} == {
        ("https://example.org/a", "s1")
    }
    assert course.left_out == {"LTI links": 1, "links that are not to the web": 1}


def test_documents_are_read_unless_damaged_or_for_teachers():
    role = (
        "<metadata><lom><intendedEndUserRole><value>Instructor</value></intendedEndUserRole></lom></metadata>"
    )
    resources = (
        resource("a", "webcontent", "a.html")
        + resource("b", "webcontent", "b.pdf")
        + resource("c", "webcontent", "key.html", role)
    )
    page = "<html><body><p>Seas rise.</p></body></html>"
    members = {"a.html": page, "b.pdf": "%PDF-1.4 cut off", "key.html": page}
    course = read(cartridge, {"imsmanifest.xml": manifest(resources, entry("Reading", "a")), **members})
    assert [(part.title, part.content.text) for part in course.parts] == [("Reading", "Seas rise.")]
    assert course.left_out == {"documents that cannot be read": 1, "files for teachers only": 1}
    assert [cause.partition(":")[0] for cause in course.unread] == ["b.pdf"]


def test_a_standard_may_name_one_question_of_a_quiz():
    about = "<metadata>" + standards("s1", ' resourcePartId="q2"') + "</metadata>"
    members = {"imsmanifest.xml": manifest(resource("quiz", QUIZ, "q.xml", about), metadata=SCHEMA)}
    course = read(cartridge, members | {"q.xml": quiz(question("q1", "Ebb") + question("q2", "Flow"))})
    assert [part.title for part in course.walk() if part.standards] == ["Flow"]


def test_tags_are_not_written_into_a_cartridge():
    given = files({"imsmanifest.xml": manifest("", metadata=SCHEMA)})
    with pytest.raises(InputError, match="Canvas ignores standards"):
        cartridge.write(given, cartridge.recognise(given), Tags({}, Catalog("vocabulary")))

"""A course as a collection that lasts: its structure, its addresses, and importing it again."""

import random

import httpx
import pytest

from linkify.formats.courses.catalog import course_catalog
from linkify.formats.courses.course import Content, Course, Part, Standard
from linkify.schemas.uploads import ImportOptions
from linkify_algorithms.taggers.reading import read_task
from linkify_api.actors import service as actors
from linkify_api.caller import Caller
from linkify_api.db.tables import nodes
from linkify_api.imports.courses.recognising import resources_by_place
from linkify_api.imports.service import import_catalog
from linkify_api.problems import ConflictError
from tests.api.test_uploads import stored
from tests.harness.live import SITE

PLANET = "Which planet is closest to the Sun?\nMercury\nVenus\nMars"
GAS = "Which gas do green plants absorb from the air?\nOxygen\nCarbon dioxide"
BONES = "How many bones does an adult human skeleton have?"
WATER = "At what temperature does pure water boil at sea level?"
POEM = "Name the metre of Homer's epic poems."


def ask(title, text, **more):
    return Part("exercise", title, text, Content(text, f"<p>{text}</p>"), **more)


def group(title, *parts, kind="category", text="", **more):
    return Part(kind, title, f"{kind} {title}", Content(text), parts=list(parts), **more)


def bank(*texts, **more):
    return Course([group("Science", *(ask(f"Q{at}", text) for at, text in enumerate(texts, 1)))], **more)


def link(url, title="A link"):
    return Part("link", title, f"{title} {url}", url=url)


@pytest.fixture
def load(api):
    def load(course, source="quiz.xml", caller=None, **given):
        options = ImportOptions(filename=source, **given)
        caller = caller or Caller(api.url, 2, "admin", "person", True, False)
        catalog = course_catalog(course, options, source, "Test")
        return api.app.state.context.stagings.run_now(import_catalog, caller, catalog, options)

    return load


def changes(receipt):
    counts = {things: one.model_dump(exclude_defaults=True) for things, one in receipt.counts.items()}
    return {
        (things, what): n for things, one in counts.items() for what, n in one.items() if what != "unchanged"
    }


def ids(api, collection="quiz"):
    return {one.text or one.title: one.id for one in api.admin.collections.resources(collection)}


def tags(api, scope):
    titles = {one.url.removeprefix(SITE): one.title for one in api.admin.resources.list()}
    return {(actor, titles[url], concept) for actor, url, concept in api.yeses(scope)}


def test_a_course_has_structure_order_and_a_vocabulary(api, load):
    page = group("Orbits", group("Summary", kind="section", text="All orbit."), kind="page", text="Ellipses.")
    space = group("Space", page, ask("Q1", PLANET, tags=["Easy", "easy"]))
    course = Course([group("top", group("Default for Science 7", group("Science", space), ask("Q2", GAS)))])
    receipt = load(course)
    assert (receipt.collections, receipt.vocabularies) == (["quiz"], ["quiz-sections", "quiz-tags"])
    listed = list(api.admin.collections.resources("quiz"))
    assert [one.title for one in listed] == ["quiz", *(part.title for part in course.walk())]
    assert [one.label for one in api.admin.concepts.list(vocabulary="quiz-sections")] == [
        "Science",
        "Space",
        "Orbits",
    ]
    assert tags(api, "teaches:quiz-sections") == {("authors", one, "orbits") for one in ("Orbits", "Summary")}
    assert tags(api, "assesses:quiz-sections") == {("authors", "Q1", "space")}
    assert tags(api, "about:quiz-tags") == {("authors", "Q1", "easy")}
    assert len(api.yeses("part_of")) == len(listed) - 1 + 2
    assert changes(load(course)) == {}


def test_a_dry_run_and_an_undo_leave_nothing(api, load):
    before = stored(api)
    load(bank(PLANET, GAS), dry_run=True)
    assert stored(api) == before
    api.admin.undo(load(bank(PLANET, GAS)).upload)
    assert list(api.admin.collections.list()) == list(api.admin.resources.list()) == []
    assert load(bank(PLANET, GAS, BONES)).collections == ["quiz"]
    first = ids(api)
    api.admin.undo(load(bank(PLANET, GAS, WATER)).upload)
    assert ids(api) == first


def test_an_address_on_this_server_opens_and_outlasts_a_base_url(api, load):
    course = Course(
        [group("Orbits", kind="page", text="Ellipses.", path="wiki/the orbits"), ask("Q1", PLANET)]
    )
    load(course)
    _, page, question = api.admin.collections.resources("quiz")
    assert page.url == f"{api.url}/parts/quiz/orbits"
    assert "Ellipses." in api.admin.session.http.get(page.url, headers={"Accept": "text/html"}).text
    assert httpx.get(page.url).status_code == 401
    assert page.url in api.admin.collections.export("quiz").decode()
    api.combine()
    assert api.admin.related(page.url)
    assert changes(load(course, base_url="https://example.org/c/7")) == {("resources", "changed"): 3}
    assert api.admin.resources.get(page.id).url == "https://example.org/c/7/wiki/the%20orbits"
    assert [one.id for one in api.admin.resources.list(url=question.url)] == [question.id]
    assert changes(load(course)) == {}


def test_its_exported_table_changes_nothing(api, load, tmp_path):
    load(bank(PLANET, GAS))
    (table := tmp_path / "quiz.csv").write_bytes(api.admin.collections.export("quiz"))
    assert changes(api.admin.import_file(table)) == {}


@pytest.mark.parametrize(
    ("base", "expected"),
    [
        (None, "/parts/quiz/later#t=95"),
        ("https://example.org/v.mp4", "https://example.org/v.mp4#t=95"),
        ("https://youtu.be/abcdefghijk", "https://www.youtube.com/watch?v=abcdefghijk&t=95s"),
    ],
)
def test_a_clip_keeps_its_start(api, load, base, expected):
    clips = [
        group(title, kind="clip", text=title, path=f"#t={at}") for title, at in (("First", 0), ("Later", 95))
    ]
    course = Course([group("Talk", *clips, kind="video", path="")])
    load(course, base_url=base)
    *_, later = api.admin.collections.resources("quiz")
    assert later.url.removeprefix(api.url) == expected
    assert [one.id for one in api.admin.resources.list(url=later.url)] == [later.id]
    assert changes(load(course, base_url=base)) == {}


def test_a_link_is_one_resource_wherever_it_stands(api, load):
    url = "https://example.org/reading"
    first = Course(
        [group("Ants", link(url), ask("Q", PLANET)), group("Bees", link(url, "Again"), ask("Q", GAS))]
    )
    second = Course([group("Cats", link(url), ask("Q", BONES), ask("Q", WATER))])
    for _ in range(2):
        receipts = load(first, "first.zip"), load(second, "second.zip")
    assert [changes(one) for one in receipts] == [{}, {}]
    assert ids(api, "first")["A link"] == ids(api, "second")["A link"]
    assert tags(api, "teaches:first-sections") == {("authors", "A link", one) for one in ("ants", "bees")}
    load(Course([group("Ants", ask("Q", PLANET)), group("Bees", ask("Q", GAS))]), "first.zip")
    assert "A link" not in ids(api, "first")
    assert "A link" in ids(api, "second")


def test_equal_paths_and_ids_make_resources_of_their_own(api, load):
    def course(*texts):
        return Course(
            [ask("Q", text, id="1", path="quiz#top") for text in texts], base_url="https://example.org"
        )

    for _ in range(2):
        receipts = load(course(PLANET, GAS), "a.xml"), load(course(BONES, WATER), "b.xml")
    assert [changes(one) for one in receipts] == [{}, {}]
    urls = {one.url for one in api.admin.resources.list(kind="exercise")}
    assert len(urls) == 4
    assert all(url.startswith("https://example.org/quiz") and url.endswith("#top") for url in urls)


@pytest.mark.parametrize(
    ("before", "after", "is_same"),
    [
        (("Q1", PLANET), ("Q1", PLANET.replace("closest", "nearest")), True),
        (("Q1", PLANET), ("Inner planets", PLANET), True),
        (("Planets 1", PLANET), ("Planet one", PLANET.replace("the Sun", "our Sun today")), True),
        (("Q1", "What is the captial of France?"), ("Q2", "What is the capital of France?"), True),
        (("Q1", "What is 2 + 2?"), ("Q1", "What is 2 + 2? Explain your reasoning fully."), True),
        (("Q1", PLANET), ("Q1", POEM), False),
        (("Inner planets", PLANET), ("Inner planets", POEM), False),
        (("Q1", "What is the capital of France?"), ("Q1", "What is the capital of Spain?"), False),
        (("Q1", PLANET), ("Q1", "Which planet is red?\nMercury\nVenus\nMars"), False),
        (("Q1", "What is 2 + 3?"), ("Q1", "What is 7 + 9?"), False),
        (("Q1", "The Sun is a star.\nTrue\nFalse"), ("Q1", "The Moon is a star.\nTrue\nFalse"), False),
    ],
)
def test_votes_follow_an_edit_and_not_a_name(api, load, before, after, is_same):
    load(Course([ask(*before), ask("Same", GAS), ask("Same", BONES)]))
    first = ids(api)
    load(Course([ask("Same", BONES), ask("New", WATER), ask(*after), ask("Same", GAS)]))
    second = ids(api)
    assert list(second) == ["quiz", BONES, WATER, after[1], GAS]
    assert (second[GAS], second[BONES]) == (first[GAS], first[BONES])
    assert (second[after[1]] == first[before[1]]) == is_same


def test_an_id_outlasts_a_new_text(api, load):
    load(Course([ask("Q1", PLANET, id="a"), ask("Q2", GAS, id="b")]))
    first = ids(api)
    load(Course([ask("Q2", GAS, id="b"), ask("Other", POEM, id="a")]))
    assert ids(api)[POEM] == first[PLANET]


def test_a_renamed_category_keeps_its_concept_and_a_moved_question_changes_it(api, load):
    planet, gas, bones = ask("Q1", PLANET), ask("Q2", GAS), ask("Q3", BONES)
    load(Course([group("Science", planet, gas), group("Body", bones)]))
    before = [one.id for one in api.admin.concepts.list(vocabulary="quiz-sections")]
    load(Course([group("Astronomy", planet), group("Body", bones, gas)]))
    after = list(api.admin.concepts.list(vocabulary="quiz-sections"))
    assert [(one.id, one.label) for one in after] == list(zip(before, ["Astronomy", "Body"], strict=True))
    assert {(title, key) for _, title, key in tags(api, "assesses:quiz-sections")} == {
        ("Q1", "science"),
        ("Q2", "body"),
        ("Q3", "body"),
    }


def test_what_is_gone_is_retired_and_comes_back(api, load):
    load(bank(PLANET, GAS, BONES, WATER))
    first = ids(api)
    assert changes(load(bank(PLANET, GAS, BONES)))["resources", "retired"] == 1
    assert api.admin.resources.get(first[WATER]).status == "retired"
    load(bank(PLANET, GAS, BONES, WATER))
    assert ids(api) == first
    with pytest.raises(ConflictError, match="--collection of its own"):
        load(Course([ask("Q1", PLANET)]))


def test_content_and_not_the_file_name_tells_the_course(api, load):
    load(bank(PLANET, GAS))
    first = ids(api)
    again = load(bank(PLANET, GAS), "quiz (1).xml")
    assert (again.collections, changes(again)) == (["quiz"], {})
    assert "the collection 'quiz'" in again.notes[0]
    other = load(bank(BONES, WATER))
    assert other.collections == ["quiz-2"]
    assert changes(load(bank(BONES, WATER))) == changes(load(bank(PLANET, GAS))) == {}
    assert ids(api) == first
    assert load(bank(PLANET, GAS), collection="copy").collections == ["copy"]
    assert set(ids(api, "copy").values()).isdisjoint(first.values())


@pytest.mark.parametrize("texts", [(PLANET, GAS, BONES), (PLANET, GAS, BONES, POEM)])
def test_likeness_alone_retires_nothing(api, load, texts):
    load(bank(PLANET, GAS, BONES, WATER))
    first, before = ids(api), stored(api)
    with pytest.raises(ConflictError, match="would retire 1 of its resources"):
        load(bank(*texts), "other.xml")
    assert "--force" in load(bank(*texts), "other.xml", dry_run=True).notes[0]
    assert stored(api) == before
    assert changes(load(bank(*texts), "other.xml", force=True))["resources", "retired"] == 1
    assert ids(api)[GAS] == first[GAS]
    assert changes(load(bank(*texts), "other.xml")) == {}
    assert changes(load(bank(*texts[1:]), "other.xml"))["resources", "retired"] == 1


def test_a_variant_of_a_quiz_does_not_overwrite_it(api, load):
    load(bank(PLANET, GAS, BONES))
    variant = bank(*(f"Group B: {text}" for text in (PLANET, GAS, BONES)))
    with pytest.raises(ConflictError, match="reword 3"):
        load(variant, "b.xml")
    load(variant, "b.xml", collection="b")
    assert changes(load(variant, "b.xml")) == changes(load(bank(PLANET, GAS, BONES))) == {}


def test_the_first_file_does_not_retire_what_a_later_one_added(api, load):
    load(bank(PLANET, GAS))
    assert load(bank(PLANET, GAS, BONES), "all.xml").collections == ["quiz"]
    with pytest.raises(ConflictError, match="would retire 1 of its resources"):
        load(bank(PLANET, GAS))


def test_a_second_file_adds_to_a_collection(api, load):
    first, second = bank(PLANET, GAS), bank(BONES, WATER)
    for course in (first, second):
        course.parts[0].parts[0].tags = ["easy"]
    for _ in range(2):
        receipts = load(first, collection="all"), load(second, collection="all")
    assert [changes(one) for one in receipts] == [{}, {}]
    assert api.admin.collections.get("all").kinds["exercise"] == 4
    assert [one.name for one in api.admin.vocabularies.list()] == ["all-sections", "all-tags"]
    assert changes(load(bank(PLANET, GAS), collection="all")) == {("votes", "removed"): 1}
    assert len(api.yeses("about:all-tags")) == 1


def test_it_follows_a_renamed_or_deleted_collection(api, load):
    load(bank(PLANET, GAS))
    first = ids(api)
    api.admin.collections.rename("quiz", "science")
    assert load(bank(PLANET, GAS)).collections == load(bank(PLANET, GAS), collection="science").collections
    assert ids(api, "science") == first
    api.admin.collections.delete("science")
    assert changes(load(bank(PLANET, GAS))) == {}
    assert ids(api) == first


def test_tags_and_standards_name_concepts_that_are_here(api, load):
    api.course("", "a b c")
    a, b, _ = api.admin.concepts.list(vocabulary="topics")
    uuid = api.db.read_now(
        lambda conn: conn.execute(nodes.select().where(nodes.c.id == a.id)).one().identifier
    )
    standards = [Standard(uuid.upper()), Standard(b.url), Standard("urn:x:1", "Elsewhere")]
    course = Course([ask("Q1", PLANET, standards=standards), ask("Q2", GAS, tags=["C", "hard"])])
    load(course, vocabulary="topics")
    assert tags(api, "about:topics") == {("authors", *one) for one in (("Q1", "a"), ("Q1", "b"), ("Q2", "c"))}
    assert tags(api, "about:quiz-tags") == {("authors", "Q1", "urn:x:1"), ("authors", "Q2", "hard")}
    assert changes(load(course)) == {}
    standards.pop(0)
    assert changes(load(course)) == {("votes", "removed"): 1}


def test_a_tag_that_comes_back_is_not_the_authors_word(api, load):
    api.course("", "a b")
    load(bank(PLANET, GAS))
    api.actor("tagger").links.create(source=ids(api)[PLANET], target="a", vocabulary="topics")
    api.combine()
    tagged = bank(PLANET, GAS)
    tagged.parts[0].parts[0].tags = ["a", "b"]
    assert "1 of its tags" in load(tagged, "tagged.xml", vocabulary="topics").notes[-1]
    assert tags(api, "about:topics") == {("tagger", "Q1", "a"), ("authors", "Q1", "b")}
    for _ in range(2):
        copy = load(tagged, collection="copy", vocabulary="topics")
        plain = load(tagged, collection="plain")
    assert changes(copy) == changes(plain) == {}
    assert {actor for actor, _, key in tags(api, "about:topics") if key == "a"} == {"tagger", "returned-tags"}
    assert tags(api, "about:plain-tags") == {("authors", "Q1", "b")}
    load(tagged, collection="quiz", actor="authors")
    assert ("authors", "Q1", "a") in tags(api, "about:topics")


@pytest.mark.parametrize(("whole", "inner"), [("page", "section"), ("video", "clip")])
def test_a_tag_that_comes_back_on_its_page_or_video_adds_nothing(api, load, whole, inner):
    api.course("", "a b")
    course = Course([group("Space", group("Orbits", kind=inner, text=PLANET), kind=whole)])
    load(course)
    api.actor("tagger").links.create(source=ids(api)[PLANET], target="a", vocabulary="topics")
    course.parts[0].tags = ["a"]
    assert changes(load(course)) == {}
    load(course, vocabulary="topics")
    assert tags(api, "about:topics") == {("tagger", "Orbits", "a")}


def test_a_standard_with_another_servers_uuid_is_found_by_its_label(api, load):
    api.course("", "a b")
    api.admin.concepts.create(vocabulary="topics", key="PS1", label="The planets")
    standard = Standard("0b0e7f0c-3c1e-4c57-9d0a-5f1d1f6a7b11", "The planets")
    load(Course([ask("Q1", PLANET, standards=[standard])]), vocabulary="topics")
    assert tags(api, "about:topics") == {("authors", "Q1", "PS1")}


@pytest.mark.parametrize("base", ["https://example.org/other.pdf", "https://example.org/other.pdf?v=2"])
def test_a_lone_document_is_at_a_base_url_that_names_a_file(api, load, base):
    section = group("Orbits", kind="section", text=PLANET, path="m.pdf#page=1")
    load(Course([group("Space", section, kind="page", path="m.pdf")]), "m.pdf", base_url=base)
    assert api.admin.resources.get(ids(api, "m")[PLANET]).url == f"{base}#page=1"


def test_a_site_imports_and_updates_only_its_own_course(api, load):
    load(bank(PLANET, GAS, BONES))
    api.actor("site", "site")
    site = Caller(api.url, api.db.read_now(actors.row, "site")["id"], "site", "site", False, False)
    assert load(bank(PLANET, GAS, BONES), caller=site).collections == ["quiz-2"]
    assert changes(load(bank(PLANET, GAS), caller=site))["resources", "retired"] == 1
    assert BONES in ids(api)


def test_places_are_found_without_a_change(api, load):
    load(bank(PLANET, GAS))
    known, before = ids(api), stored(api)
    found = api.db.read_now(resources_by_place, bank(GAS, PLANET, POEM), "other.xml")
    assert found == {PLANET: known[PLANET], GAS: known[GAS], "category Science": known["Science"]}
    assert api.db.read_now(resources_by_place, bank(BONES), "quiz.xml") == {}
    assert stored(api) == before


def test_questions_from_one_template_on_another_subject_are_another_course(api, load):
    def drill(subject):
        return bank(*(f"Drill {at} in {subject}: work out {at} + {at}." for at in range(20)))

    load(drill("algebra"))
    assert load(drill("geometry")).collections == ["quiz-2"]


def test_a_document_keeps_its_url_under_another_file_name(api, load):
    def notes(name):
        section = group("Orbits", kind="section", text=PLANET, path=f"{name}#orbits")
        return Course([group("Orbits", section, kind="page", path=name)])

    load(notes("notes.md"), "notes.md", base_url="https://example.org/docs")
    assert changes(load(notes("tagged.md"), "tagged.md")) == {}
    assert len(list(api.admin.concepts.list(vocabulary="notes-sections"))) == 1
    load(notes("notes.md"), "notes.md", base_url="https://example.org/space.html")
    assert api.admin.resources.get(ids(api, "notes")[PLANET]).url == "https://example.org/space.html#orbits"


def test_edits_are_found_among_questions_that_have_no_rare_word(api, load):
    draw = random.Random(1)
    words = ["".join(draw.choices("bcdfghjklm", k=7)) for _ in range(60)]
    texts = [" ".join(draw.sample(words, 12)) for _ in range(400)]
    load(bank(*texts))
    first = ids(api)
    load(bank(*(f"{text} again" for text in reversed(texts))))
    second = ids(api)
    assert [second[f"{text} again"] for text in texts] == [first[text] for text in texts]


def test_taggers_read_what_has_text_and_skip_what_only_holds_it(api, load):
    api.course("", "a b")
    page = group("Orbits", group("Laws", kind="section", text="Ellipses."), kind="page")
    load(Course([group("Space", page, ask("Inner planets", PLANET, details={"type": "choice"}))]))

    def texts(vocabulary):
        task = read_task(api.admin, vocabulary)
        return {task.corpus.texts[at] for at in task.wanted.values()}

    assert texts("quiz-sections") == {f"Inner planets\n{PLANET}"}
    assert texts("topics") == {f"Inner planets\n{PLANET}", "Laws\nEllipses."}

"""Prerequisites: what is recommended, and what the linker proposes."""

import pytest

from linkify_algorithms.linkers import prerequisites, reliance
from linkify_algorithms.linkers.explain import RELATION as EXPLAINED_BY
from linkify_algorithms.linkers.reading import read_library
from tests.formats.openstax_books import book, exercise, module, zipped
from tests.harness.live import SITE
from tests.paths.test_paths import link_all

TEXTS = {
    "m1": ("Fractions", "A fraction has a numerator and a denominator."),
    "m2": ("Triangles", "A triangle has three corners and a hypotenuse."),
    "m3": ("Percents", "A percent is a fraction whose denominator is a hundred."),
    "m4": ("Tax", "Shops charge tax as a percent."),
    "m5": ("Poetry", "Sonnets rhyme."),
}


def before(api, key, **options):
    return [item.node.key for item in api.admin.recommendations(key, "prerequisites", **options)]


def test_every_route_leads_to_an_earlier_resource_for_a_lesson_and_its_exercises(api):
    api.course(resources="ra rb rc sure unsure tagged placed", concepts="a b c")
    guesser = api.actor("guesser")
    for key, score in (("unsure", 0.3), ("sure", 0.5)):
        guesser.links.create(key, "rc", relation="prerequisite_of", score=score)
    link_all(
        api,
        "ra teaches a; rb teaches b; rc teaches c; a prerequisite_of c; rc requires b; "
        "tagged assesses c; placed part_of rc",
    )
    assert (
        before(api, "rc") == before(api, "tagged") == before(api, "placed") == ["rb", "ra", "sure", "unsure"]
    )
    assert before(api, "ra") == []
    assert api.admin.recommendations("rc", "prerequisites")[2].reason == "“rc” probably builds on this."

    api.actor("teacher", "person", expert=True).links.create(
        "sure", "rc", relation="prerequisite_of", vote=False
    )
    rb = next(one for one in api.admin.resources.list() if one.key == "rb")
    api.admin.resources.update(rb.id, status="retired")
    api.combine()
    assert before(api, "tagged") == ["ra", "unsure"]


def test_an_exercise_whose_concept_nothing_teaches_still_gets_its_prerequisites(api):
    api.course(resources="ra ra2 rb quiz", concepts="a b c")
    link_all(
        api,
        "ra teaches a; ra2 teaches a; rb teaches b; a prerequisite_of c; b prerequisite_of c; quiz about c",
    )
    assert before(api, "quiz") == ["ra", "rb", "ra2"]


def test_an_untagged_exercise_stands_for_the_lesson_that_explains_it(api):
    api.course(resources="first example quiz")
    api.admin.resources.create(url=SITE + "lesson", key="lesson", title="Lesson", kind="page")
    api.admin.relations.create(**EXPLAINED_BY.model_dump())
    link_all(api, "first prerequisite_of lesson; quiz explained_by example; quiz explained_by lesson")
    [item] = api.admin.recommendations("quiz", "prerequisites")
    assert item.node.key == "first"
    assert item.reason.startswith("Your topic, “Lesson”,")


def test_another_collection_offers_its_lesson_on_the_same_concept(api, tmp_path):
    api.course(resources="ra rb", concepts="a b twin")
    (table := tmp_path / "resources.csv").write_text(
        "url,key,title,collection\nhttps://example.org/o,other,Other,second\n"
    )
    api.admin.import_file(table)
    link_all(api, "ra teaches a; rb teaches b; ra prerequisite_of rb; other teaches twin; a same_as twin")
    assert before(api, "rb") == ["ra"]
    assert before(api, "rb", collection="second") == ["other"]


def test_a_collections_lesson_is_found_behind_a_hundred_others_on_its_concept(api, tmp_path):
    api.course(resources="ra rb", concepts="a")
    crowd = [f"crowd{at}" for at in range(100)]
    rows = [("unrelated", "second"), *((key, "third") for key in crowd), ("other", "second")]
    (table := tmp_path / "resources.csv").write_text(
        "url,key,title,collection\n" + "".join(f"{SITE}{key},{key},{key},{name}\n" for key, name in rows)
    )
    api.admin.import_file(table)
    link_all(
        api, "; ".join(["ra prerequisite_of rb", *(f"{key} teaches a" for key in ["ra", *crowd, "other"])])
    )
    assert before(api, "rb", collection="second") == ["other"]


@pytest.fixture
def proposed(api, tmp_path):
    ready = f'<note class="be-prepared">{exercise("ready", "Find the hypotenuse.")}</note>'
    modules = {
        key: module(title, f"<para>{text}</para>" + ready * (key == "m4"))
        for key, (title, text) in TEXTS.items()
    }
    (path := tmp_path / "book.zip").write_bytes(zipped(book(modules)).getvalue())
    api.admin.import_file(path)

    def propose():
        library = read_library(api.admin)
        links = prerequisites.propose(library)
        return [(library.resources[one.source].key, library.resources[one.target].key) for one in links]

    return propose


def test_the_linker_follows_words_and_readiness_questions_and_heeds_a_refusal(api, proposed):
    assert proposed() == [("m1", "m3"), ("m2", "m4"), ("m3", "m4")]
    api.actor("teacher", "person", expert=True).links.create(
        "m2", "m4", relation="prerequisite_of", vote=False
    )
    assert proposed() == [("m1", "m3"), ("m3", "m4")]


def test_a_long_course_is_compared_in_blocks_and_only_so_far_back(monkeypatch):
    lessons = [reliance.Lesson(text, title, "", [text]) for title, text in [*TEXTS.values()] * 2]
    whole = list(reliance.reliances(lessons))
    monkeypatch.setattr(reliance, "_BLOCK", 3)
    for one, other in zip(whole, reliance.reliances(lessons), strict=True):
        assert one.by_text == pytest.approx(other.by_text)
        assert one.by_questions == pytest.approx(other.by_questions)
    monkeypatch.setattr(reliance, "LOOKBACK", 5)
    last = list(reliance.reliances(lessons))[-1]
    assert (last.first, len(last.by_text), last.by_text.argmax()) == (4, 5, 0)

import shlex

import pytest

from linkify_cli.reviewing import _card
from linkify_cli.wholes import answer
from tests.api.test_inheritance import ASSESSES, guess, sums, tags
from tests.harness.live import SITE

PARTS = ("a1", "a2", "a3", "s1", "s2", "e1")


def expert_of_book(api, **options):
    api.course("", "plus minus turn", "core")
    api.admin.session.send("POST", "imports", {"filename": "sums.zip", **options}, body=sums)
    guess(api, *((part, "turn") for part in PARTS))
    api.combine()
    return api.actor("lead", "person", expert=True)


def offered(client, scope=ASSESSES, **wanted):
    items = client.reviews.queue(scope, "wholes", limit=None, **wanted)
    return [item for item in items if item.whole]


def kinds(client, scope=ASSESSES):
    return [(item.whole.kind, item.whole.size) for item in offered(client, scope)]


def test_objectives_come_first_and_one_answer_tags_their_exercises(api):
    expert = expert_of_book(api)
    add, subtract = offered(expert)
    assert expert.reviews.queue(ASSESSES, "wholes", limit=1) == [add]
    assert [(one.resource.title, one.whole.size) for one in (add, subtract)] == [("Add", 3), ("Subtract", 2)]
    assert [(one.concept.key, one.accepted) for one in add.candidates] == [("turn", True)]
    expert.reviews.answer(ASSESSES, add, ["plus"])
    assert offered(expert) == [subtract]  # Before the next run, too.
    assert {"a1:plus", "a2:plus", "a3:plus"} <= tags(api)


def test_a_skipped_objective_comes_in_groups(api):
    expert = expert_of_book(api)
    add = expert.reviews.next(ASSESSES, "wholes")
    subtract = expert.reviews.next(ASSESSES, "wholes", skip=add.resource.id)
    assert subtract.resource.title == "Subtract"
    group = expert.reviews.next(ASSESSES, "wholes", skip=subtract.resource.id)
    while not group.whole:
        group = expert.reviews.next(ASSESSES, "wholes", skip=group.resource.id)
    assert (group.whole.kind, group.whole.samples[0].key in {"m1#a1", "m1#a2", "m1#a3"}) == ("group", True)


def test_an_exception_is_asked_by_itself_and_an_heir_only_for_the_audit(api):
    expert = expert_of_book(api, without_placement=True)
    assert kinds(expert) == [("group", 3), ("group", 2)]
    expert.reviews.answer(ASSESSES, offered(expert)[0], ["plus"], ["m1#a2"])
    for order in ("helpful", "finish", "wholes"):
        asked = {one.resource.key: one.reason for one in expert.reviews.queue(ASSESSES, order)}
        assert "m1#a2" in asked
        assert asked.get("m1#a1", "audit") == asked.get("m1#a3", "audit") == "audit"
    assert {tag for tag in tags(api) if "plus" in tag} == {"a1:plus", "a3:plus"}
    assert expert.reviews.queue(ASSESSES, "wholes")[0].reason == "audit"


def test_two_experts_never_hold_the_same_whole(api):
    one, other = expert_of_book(api), api.actor("second", "person", expert=True)
    held = [client.reviews.next(ASSESSES, "wholes").resource.title for client in (one, other, one)]
    assert held[0] == held[2] == "Add" != held[1]


@pytest.fixture
def bank(api):
    api.course("", "plus minus", "topics")
    texts = {"c1": "Add 3x+12.", "c2": "Add 5y+1.", "c3": "Add 7z+40.", "odd": "Take 3 from 5.", "quiz": None}
    for name, text in texts.items():
        api.admin.resources.create(
            url=SITE + name, title=name, text=text, kind="exercise" if text else "quiz"
        )
    api.admin.upload([("t1", SITE + name, "plus", None) for name in list(texts)[:4]], "topics", create=True)
    return api.actor("lead", "person", expert=True)


def test_near_copies_are_one_item(api, bank):
    api.combine()
    (item,) = offered(bank, "about:topics")
    assert (item.whole.kind, {one.title for one in item.whole.samples}) == ("copies", {"c1", "c2", "c3"})
    bank.reviews.answer("about:topics", item, ["minus"])
    assert bank.wholes.answers("about:topics")[0].parts == 3


def test_a_category_is_offered_with_its_oddest_question_among_the_first_samples(api, bank):
    for name in ("c1", "c2", "c3", "odd"):
        api.admin.links.create(SITE + name, SITE + "quiz", relation="part_of")
    api.combine()
    (item,) = offered(bank, "about:topics")
    assert (item.whole.kind, item.resource.title, item.whole.samples[1].title) == ("category", "quiz", "odd")


def test_the_wholes_on_offer_follow_edits_reviews_and_new_structure(api, bank):
    def after_a_run(vote):
        api.admin.upload([("t2", SITE + vote, "plus", None)], "topics", create=True)
        api.combine()
        return kinds(bank, "about:topics")

    assert after_a_run("c1") == [("copies", 3)]
    api.admin.resources.update(
        next(one.id for one in api.admin.resources.list() if one.title == "odd"), text="Add 9w+2."
    )
    assert after_a_run("c2") == [("copies", 4)]
    bank.reviews.give("about:topics", SITE + "c1", ["plus"])
    assert after_a_run("c3") == [("copies", 3)]
    for name in ("c2", "c3", "odd"):
        api.admin.links.create(SITE + name, SITE + "quiz", relation="part_of")
    assert after_a_run("odd") == [("category", 3)]


def test_a_wholes_title_adds_the_concepts_of_its_grades_that_no_tagger_found(api, tmp_path):
    expert = expert_of_book(api)
    (tmp_path / "more.csv").write_text("key,label\n4.NBT.B.4,Add whole numbers\n7.NS.A.1,Add rationals\n")
    api.admin.import_file(tmp_path / "more.csv", "core")
    (book,) = api.admin.collections.list()
    api.admin.collections.align(book.name, "core", "4")
    add, subtract = ([one.concept.key for one in item.candidates] for item in offered(expert))
    assert (add, subtract) == (["turn", "4.NBT.B.4"], ["turn"])


def test_the_command_lines_card_has_the_wording_and_a_command_that_answers_it(api, bank):
    api.admin.concepts.update(
        next(one.id for one in api.admin.concepts.list() if one.key == "plus"), label="Sums"
    )
    api.combine()
    (item,) = offered(bank, "about:topics")
    *_, candidate, command = _card(item, "topics", None).splitlines()
    assert candidate.endswith(" plus  Sums")
    asked = answer.make_context("answer", shlex.split(command)[4:]).params
    assert {asked["name"], *asked["others"]} == {SITE + name for name in ("c1", "c2", "c3")}


@pytest.mark.parametrize("order", ["helpful", "wholes"])
def test_reviewing_one_of_two_collections_grows_an_audit_of_it(api, tmp_path, order):
    api.course("", "plus minus", "core")
    urls = {name: [f"{SITE}{name}{at}" for at in range(size)] for name, size in (("a", 300), ("b", 100))}
    for name, some in urls.items():
        (tmp_path / f"{name}.csv").write_text("url,title\n" + "".join(f"{url},{url[-4:]}\n" for url in some))
        api.admin.import_file(tmp_path / f"{name}.csv", collection=name)
    api.admin.upload([("t1", url, "plus", 0.6) for url in urls["a"] + urls["b"]], "core", create=True)
    expert = api.actor("lead", "person", expert=True)
    for _ in range(2):
        api.combine()
        items = expert.reviews.queue("about:core", order, limit=22, collection="b")
        expert.upload([(item.resource.url, "plus") for item in items], "core")
    api.combine()
    quality = api.admin.reviews.report("about:core").quality
    assert (quality.audited >= 20, quality.measured) == (True, 100)


def test_the_pages_say_what_a_rename_and_a_precision_do_to_answers(api):
    expert = expert_of_book(api)
    add = offered(expert)[0]
    api.admin.collections.rename("sums", "adding")
    step = {"scope": ASSESSES, "collection": "sums", "action": "confirm", "resource": add.resource.id}
    answered = expert.session.http.post(f"{api.url}/review/step", json=step | {"whole": "whole"})
    assert "renamed or deleted, so nothing was saved" in answered.text
    assert expert.wholes.answers(ASSESSES) == []

    expert.reviews.answer(ASSESSES, add, ["plus"])
    api.admin.scopes.configure(ASSESSES, precision=0.99)
    api.combine()
    page = api.admin.session.http.get(f"{api.url}/admin/scopes", params={"scope": ASSESSES})
    assert "A precision above theirs leaves them out" in page.text

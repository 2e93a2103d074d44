import pytest

from linkify_algorithms.taggers.people import said_in
from linkify_api.inheritance import resolving
from linkify_api.scopes import service as scopes
from tests.formats.openstax_books import book, exercise, module, zipped
from tests.harness.checks import refused
from tests.harness.live import SITE

ASSESSES, TEACHES, ABOUT = "assesses:core", "teaches:core", "about:topics"


def practice(objective, *ids):
    problems = "".join(exercise(id, f"{id} + 1") for id in ids)
    heading = f'<para><emphasis effect="bold">{objective}</emphasis></para>'
    return f'{heading}<para id="do-{objective}">In the following exercises, {objective}.</para>{problems}'


def sums(adding=("a1", "a2", "a3"), after=""):
    content = (
        '<section class="section-exercises"><section class="practice-perfect">'
        f"{practice('Add', *adding)}{practice('Subtract', 's1', 's2')}</section>"
        f'<section class="everyday">{exercise("e1", "Pay the bill.")}</section></section>'
    )
    return zipped(book({"m1": module("Sums", content + after, objectives=["Add", "Subtract"])})).getvalue()


def bring(api, data):
    return api.admin.session.send("POST", "imports", {"filename": "sums.zip"}, body=lambda: data).json()


@pytest.fixture
def expert(api):
    api.course("", "plus minus turn", "core")
    bring(api, sums())
    return api.actor("lead", "person", expert=True)


def objective(api, label):
    return next(
        one.url for one in api.admin.concepts.list(vocabulary="sums-objectives") if one.title == label
    )


def tags(api, scope=ASSESSES):
    """The accepted tags as `resource:concept`."""
    api.combine()
    relation, _, vocabulary = scope.partition(":")
    return {
        f"{link.source.key.removeprefix('m1#')}:{link.target.key}"
        for link in api.admin.links.list(relation=relation)
        if link.accepted and link.target.vocabulary == vocabulary
    }


def guess(api, *rows):
    votes = [(actor, f"m1#{part}", concept, None) for actor in ("t1", "t2") for part, concept in rows]
    api.admin.upload(votes, "core", relation="assesses", create=True)


def test_an_objectives_exercises_assess_its_standard_and_its_section_teaches_it(api, expert):
    guess(api, ("a1", "turn"), ("s1", "turn"))
    given = expert.wholes.answer(ASSESSES, ["plus"], whole=objective(api, "Add"))
    assert (given.parts, given.actor, given.whole.node.title) == (4, "lead", "Add")
    assert tags(api) == {"a1:plus", "a2:plus", "a3:plus", "s1:turn"}
    assert tags(api, TEACHES) == {"m1:plus"}


def test_an_exercise_under_no_objective_is_held_to_those_of_its_section(api, expert):
    guess(api, ("e1", "turn"), ("e1", "minus"))
    expert.wholes.answer(ASSESSES, ["plus"], whole=objective(api, "Add"))
    assert {"e1:turn", "e1:minus"} <= tags(api)
    expert.wholes.answer(ASSESSES, ["minus"], whole=objective(api, "Subtract"))
    assert {tag for tag in tags(api) if tag.startswith("e1")} == {"e1:minus"}
    assert tags(api, TEACHES) == {"m1:plus", "m1:minus"}


def test_a_chapters_test_is_held_to_the_objectives_of_the_chapter(api, expert):
    test = f'<section class="practice-test">{exercise("t1", "Work out 9 - 4.")}</section>'
    bring(api, sums(after=test))
    guess(api, ("t1", "turn"), ("t1", "minus"))
    for label, key in (("Add", "plus"), ("Subtract", "minus")):
        expert.wholes.answer(ASSESSES, [key], whole=objective(api, label))
    assert {tag for tag in tags(api) if tag.startswith("t1")} == {"t1:minus"}


def test_a_parts_own_review_or_vote_outranks_what_it_inherits(api, expert):
    other = api.actor("other", "person", expert=True)
    other.reviews.give(ASSESSES, "m1#a1", ["minus"])
    other.links.create("m1#a2", "plus", relation="assesses", vocabulary="core", vote=False)
    other.links.create("m1#a3", "turn", relation="assesses", vocabulary="core")
    expert.wholes.answer(ASSESSES, ["plus"], whole=objective(api, "Add"))
    assert tags(api) == {"a1:minus", "a3:plus", "a3:turn"}
    other.reviews.withdraw(ASSESSES, "m1#a1")
    assert "a1:plus" in tags(api)


def test_the_narrowest_whole_wins_and_an_exception_inherits_nothing(api, expert):
    expert.wholes.answer(ASSESSES, ["minus"], parts=["m1#a3"])
    expert.wholes.answer(ASSESSES, ["plus"], group="m1#a1", excepted=["m1#a2"])
    expert.wholes.answer(ASSESSES, ["turn"], whole="m1")
    assert tags(api) == {"a1:plus", "a3:minus", "s1:turn", "s2:turn", "e1:turn"}
    states = {part.resource.key: part.state for part in expert.wholes.parts(ASSESSES, group="m1#a1")}
    assert states == {"m1#a1": "inherits", "m1#a2": "excepted", "m1#a3": "inherits"}


def test_withdrawing_an_answer_brings_back_the_one_before(api, expert):
    first, second = (expert.wholes.answer(ASSESSES, [key], group="m1#s1") for key in ("plus", "minus"))
    assert [(one.id, one.parts) for one in expert.wholes.answers(ASSESSES)] == [(second.id, 2), (first.id, 0)]
    assert tags(api) == {"s1:minus", "s2:minus"}
    with refused(403, "another actor's"):
        api.admin.wholes.withdraw(ASSESSES, second.id)
    expert.wholes.withdraw(ASSESSES, second.id)
    assert tags(api) == {"s1:plus", "s2:plus"}
    expert.wholes.withdraw(ASSESSES, first.id)
    assert tags(api) == set()


@pytest.mark.parametrize("whole", ["objective", "group", "section"])
def test_parts_that_are_imported_later_inherit(api, expert, whole):
    named = {
        "objective": {"whole": objective(api, "Add")},
        "group": {"group": "m1#a1"},
        "section": {"whole": "m1"},
    }
    expert.wholes.answer(ASSESSES, ["plus"], **named[whole])
    assert "a1:plus" in tags(api)
    bring(api, sums(("a2", "a3", "a4")))
    assert "a4:plus" in tags(api)
    assert not any(url.endswith("#a1") for url in api.admin.scopes.tensor(ASSESSES).resources)


def test_an_exercise_that_inherits_an_objective_inherits_its_standards(api, expert):
    expert.wholes.answer(ASSESSES, ["plus"], whole=objective(api, "Add"))
    assert "e1:plus" not in tags(api)
    expert.wholes.answer("assesses:sums-objectives", [objective(api, "Add")], parts=["m1#e1"])
    assert "e1:plus" in tags(api)


def test_guesses_make_nothing_a_part(api, expert):
    expert.wholes.answer(ASSESSES, ["plus"], whole=objective(api, "Add"))
    api.actor("tagger").links.create("m1#e1", objective(api, "Add"), relation="assesses")
    assert "e1:plus" not in tags(api)
    expert.links.create("m1#e1", objective(api, "Add"), relation="assesses")
    assert "e1:plus" in tags(api)


def test_experts_answers_go_by_their_majority_and_a_muted_one_counts_for_nothing(api, expert):
    expert.wholes.answer(ASSESSES, ["plus", "turn"], group="m1#s1")
    api.actor("other", "person", expert=True).wholes.answer(ASSESSES, ["plus"], group="m1#s2")
    assert tags(api) == {"s1:plus", "s2:plus"}
    api.admin.actors.update("other", muted=True)
    assert tags(api) == {"s1:plus", "s2:plus", "s1:turn", "s2:turn"}
    with refused(409, "answered for wholes"):
        api.admin.actors.delete("lead")
    api.admin.actors.delete("lead", force=True)
    assert tags(api) == set()


def test_an_answer_follows_merges_and_outlives_deletions(api):
    api.course()
    api.actor("lead", "person", expert=True).wholes.answer(ABOUT, ["a"], parts=["r1", SITE + "r2"])
    assert tags(api, ABOUT) == {"r1:a", "r2:a"}
    for node, into in (("a", "b"), ("r2", "r3")):
        api.admin.merge(node, into, vocabulary="topics")
    assert tags(api, ABOUT) == {"r1:b", "r3:b"}
    api.admin.resources.delete(next(api.admin.resources.list(url="r1")).id)
    assert tags(api, ABOUT) == {"r3:b"}
    assert [one.parts for one in api.admin.wholes.answers(ABOUT)] == [1]


def test_a_category_passes_its_answer_down_and_teaches_nothing_itself(api):
    api.course()
    api.admin.resources.create(url=SITE + "quiz", key="quiz", kind="category")
    for key in ("r1", "r2"):
        api.admin.links.create(key, "quiz", relation="part_of")
    api.actor("lead", "person", expert=True).wholes.answer("teaches:topics", ["a"], whole="quiz")
    assert (tags(api, "assesses:topics"), tags(api, "teaches:topics")) == ({"r1:a", "r2:a"}, set())
    api.admin.links.create("r3", "quiz", relation="part_of")
    assert "r3:a" in tags(api, "assesses:topics")


def test_a_review_that_moves_an_exercise_moves_what_it_inherits(api, expert):
    for label, key in (("Add", "plus"), ("Subtract", "minus")):
        expert.wholes.answer(ASSESSES, [key], whole=objective(api, label))
    for reviewer in (expert, api.actor("other", "person", expert=True)):  # Together they outvote the authors.
        reviewer.reviews.give("assesses:sums-objectives", "m1#a1", [objective(api, "Subtract")])
    assert {tag for tag in tags(api) if tag.startswith("a")} == {"a1:minus", "a2:plus", "a3:plus"}


def test_parts_wait_again_when_a_concept_of_their_answer_is_retired(api, expert):
    guess(api, ("s1", "turn"))
    expert.wholes.answer(ASSESSES, ["minus"], group="m1#s1")
    assert tags(api) == {"s1:minus", "s2:minus"}
    minus = next(one for one in api.admin.concepts.list(vocabulary="core") if one.key == "minus")
    api.admin.concepts.update(minus.id, status="retired")
    assert tags(api) == {"s1:turn"}
    assert api.admin.reviews.report(ASSESSES).unresolved == 2


def test_undoing_an_import_takes_its_parts_away_and_keeps_the_answer(api, expert):
    expert.wholes.answer(ASSESSES, ["plus"], group="m1#a1")
    added = bring(api, sums(("a1", "a2", "a3", "a4")))
    assert "a4:plus" in tags(api)
    api.admin.undo(added["upload"])
    assert tags(api) == {"a1:plus", "a2:plus", "a3:plus"}


def test_why_names_the_whole(api, expert):
    guess(api, ("a1", "turn"), ("e1", "minus"))
    for label, key in (("Add", "plus"), ("Subtract", "minus")):
        expert.wholes.answer(ASSESSES, [key], whole=objective(api, label))
    expert.reviews.give(ASSESSES, "m1#a2", ["plus"])
    api.combine()
    inherited, ruled_out, chosen, own = (
        expert.why(f"m1#{part}", key, vocabulary="core", relation="assesses")
        for part, key in (("a1", "plus"), ("a1", "turn"), ("e1", "minus"), ("a2", "plus"))
    )
    assert inherited.summary == "Inherited from the answer of lead for “Add”."
    assert [one.whole.node.url for one in inherited.inherited] == [objective(api, "Add")]
    assert (ruled_out.summary, ruled_out.accepted) == ("Ruled out by the answer of lead for “Add”.", False)
    assert chosen.summary.startswith(
        "Left to the votes by the answer of lead for “Subtract”. It was chosen by t"
    )
    assert (own.summary, own.inherited) == ("Confirmed by lead.", [])
    link = next(
        one for one in expert.links.list(relation="assesses") if one.target.key == "plus" and not one.yes
    )
    assert ">Add</a>" in expert.session.http.get(f"{api.url}/links/{link.id}/why").text


def test_taggers_learn_from_what_is_inherited_in_full(api, expert):
    expert.wholes.answer(ASSESSES, ["plus"], whole=objective(api, "Add"), excepted=["m1#a3"])
    expert.wholes.answer(ASSESSES, ["minus"], whole=objective(api, "Subtract"))
    expert.wholes.answer(ASSESSES, [], parts=["m1#s2"])
    expert.reviews.give(ASSESSES, "m1#a2", ["turn"])
    learnt = {
        url.partition("#")[2]: [path.rpartition("/")[2] for path in paths]
        for url, paths in said_in(api.admin.scopes.tensor(ASSESSES)).yes.items()
    }
    assert learnt == {"a1": ["plus"], "a2": ["turn"], "s1": ["minus"], "s2": []}


def test_a_bad_answer_is_refused_with_its_cause(api, expert):
    with refused(403, "Only an expert"):
        api.actor("guest", "person").wholes.answer(ASSESSES, ["plus"], whole="m1")
    for named, cause in (
        ({"group": "m1"}, "is in no group"),
        ({"group": "m1#a1", "excepted": ["m1#s1"]}, "'m1#s1' is no part"),
        ({"whole": f"{api.url}/concepts/core/minus"}, "of another vocabulary"),
        ({"parts": [objective(api, "Add")]}, "is a concept"),
    ):
        with refused(422, cause):
            expert.wholes.answer(ASSESSES, ["plus"], **named)
    assert expert.wholes.answers(ASSESSES) == []


def test_asking_for_some_parts_gives_what_asking_for_all_does(api, expert):
    for label, key in (("Add", "plus"), ("Subtract", "minus")):
        expert.wholes.answer(ASSESSES, [key], whole=objective(api, label))
    expert.wholes.answer(ASSESSES, ["turn"], group="m1#a1", excepted=["m1#a2"])
    expert.wholes.answer(ASSESSES, ["turn"], parts=["m1#s1"])
    scope = api.db.read_now(scopes.find, ASSESSES)
    every = api.db.read_now(resolving.bequests, scope)
    assert len(every) == 6
    for one in api.admin.collections.resources("sums"):
        own = {one.id: every[one.id]} if one.id in every else {}
        assert api.db.read_now(resolving.bequests, scope, {one.id}) == own


def test_parts_follow_who_is_an_expert(api, expert):
    placer = api.actor("placer", "person")
    placer.links.create("m1#e1", objective(api, "Add"), relation="assesses")
    expert.wholes.answer(ASSESSES, ["plus"], whole=objective(api, "Add"))
    for change, inherits in (({"expert": False}, False), ({"expert": True}, True), ({"muted": True}, False)):
        api.admin.actors.update("placer", **change)
        assert ("e1:plus" in tags(api)) == inherits

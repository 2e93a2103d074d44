"""How paths follow `prerequisite_of` links between resources."""

import pytest

from linkify_api.paths import advice
from testkit.servers import linkify
from tests.paths.test_paths import link_all, steps


@pytest.fixture
def course(api):
    """The resources ra to rf teach the concepts a to f."""
    api.course(resources=" ".join(f"r{one}" for one in "abcdef"), concepts=" ".join("abcdef"))
    link_all(api, "; ".join(f"r{one} teaches {one}" for one in "abcdef"))
    return api


def advise(api, pairs, score):
    guesser = api.actor(f"guesser{round(score * 10)}")
    for earlier, later in pairs.split():
        guesser.links.create(f"r{earlier}", f"r{later}", relation="prerequisite_of", score=score)
    api.combine()


def test_a_path_without_any_prerequisites_says_so_and_is_not_proven(course):
    path = course.admin.paths.find("topics", "c")
    assert (steps(path), path.optimal) == (["rc"], False)
    assert "No prerequisites" in path.note
    assert course.admin.paths.ready("topics").note == path.note
    said = linkify("path", "--vocabulary", "topics", "--goal", "c", url=course.url).stderr
    assert path.note in said
    assert "proven" not in said


def test_guesses_are_followed_two_levels_deep_and_all_hold_a_learner_back(course):
    advise(course, "ab bc cd de", 0.7)
    advise(course, "fe", 0.3)
    paths = course.admin.paths
    path = paths.find("topics", "e")
    assert (steps(path), path.optimal, path.note, path.assumed) == (["rc", "rd", "re"], True, None, [])
    assert path.steps[0].why == "Teaches c (needed for step 2)."
    assert steps(paths.find("topics", "e", known="d")) == ["re"]
    assert steps(paths.find("topics", "e", exclude="rc")) == ["rd", "re"]
    assert [one.key for one in paths.ready("topics").resources] == ["ra", "rf"]
    assert [one.key for one in paths.ready("topics", "c").concepts] == ["d", "f"]
    assert [one.key for one in paths.leads_to("topics", "a").resources] == ["rb"]


def test_sure_advice_is_followed_further_and_sets_the_order(course):
    advise(course, "dc cb ba", 1)
    assert steps(course.admin.paths.find("topics", "a")) == ["rd", "rc", "rb", "ra"]


def test_advice_that_contradicts_the_concepts_prerequisites_is_ignored(course):
    link_all(course, "a prerequisite_of b")
    advise(course, "ba", 0.9)
    assert steps(course.admin.paths.find("topics", "b")) == ["ra", "rb"]
    assert "a" in [one.key for one in course.admin.paths.ready("topics").concepts]


def test_a_full_path_keeps_the_goals_needs_and_advice_and_names_what_it_cut(course, monkeypatch):
    link_all(course, "a prerequisite_of b; b prerequisite_of c; d prerequisite_of f")
    advise(course, "cf ef", 0.8)
    assert steps(course.admin.paths.find("topics", "f")) == ["ra", "rb", "rc", "rd", "re", "rf"]
    monkeypatch.setattr(advice, "MOST_STEPS", 5)
    path = course.admin.paths.find("topics", "f")
    assert (steps(path), [one.key for one in path.assumed]) == (["rb", "rc", "rd", "re", "rf"], ["a"])

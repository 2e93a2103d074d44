"""Two versions of a tagger: what changed, and which is better on the reviews."""

import numpy as np
import pytest

from linkify import ApiError
from linkify.paired import f1_difference
from testkit.paired import population, true_gain
from testkit.servers import linkify

SCOPE = "about:topics"
NAMES = [f"r{number}" for number in range(30)]


def guesses(right):
    """The first `right` resources get `a`, which is what the reviews say, and the others get `b`."""
    return [(name, "a" if at < right else "b") for at, name in enumerate(NAMES)]


@pytest.fixture
def owner(api):
    api.course(" ".join(NAMES))
    api.actor("editor", "person", expert=True).upload(guesses(30)[:20], "topics")
    return api.actor("svm")


def test_a_tagger_is_compared_with_its_earlier_self(api, owner):
    first = owner.upload(guesses(5), "topics").upload
    with pytest.raises(ApiError, match="had no votes"):
        owner.reports.compare(SCOPE, "svm")
    for _ in range(2):  # A run that changes nothing is no new version.
        owner.upload(guesses(25), "topics", replace=True, force=True)
    found = owner.reports.compare(SCOPE, "svm")
    assert (found.shared, found.changed, found.added, found.removed, found.reviewed) == (30, 20, 20, 20, 20)
    assert (found.old.f1, found.new.f1, found.f1_difference.value, found.better) == (0.25, 1, 0.75, "new")
    assert 0.4 < found.f1_difference.low < 0.75 < found.f1_difference.high < 1
    one = found.examples[0]
    assert [[tag.key for tag in tags] for tags in (one.added, one.removed, one.reviewed)] == [
        ["a"],
        ["b"],
        ["a"],
    ]

    owner.upload(guesses(19), "topics", replace=True)
    assert owner.reports.compare(SCOPE, "svm").better == "unknown"
    assert owner.reports.compare(SCOPE, "svm", upload=first).old.f1 == 0.25
    printed = linkify("compare", "svm", "--vocabulary=topics", f"--upload={first}", url=api.url).stdout
    assert printed.startswith("The new version (svm) is better.\nF1 changes by +0.700 (95% interval")


def test_another_actor_or_a_file_that_is_not_stored(api, owner):
    owner.upload(guesses(20), "topics")
    api.actor("knn").upload(guesses(2)[:15], "topics")
    found = owner.reports.compare(SCOPE, "svm", "knn")
    assert (found.shared, found.reviewed, found.better) == (15, 15, "old")
    version = api.version()
    assert owner.reports.compare(SCOPE, "svm", votes=guesses(20)).better == "same"
    assert owner.reports.compare(SCOPE, "svm", votes=guesses(10)).new.precision == 0.5
    assert api.version() == version
    with pytest.raises(ApiError, match="'nowhere' is unknown"):
        owner.reports.compare(SCOPE, "svm", votes=[("nowhere", "a")])


def test_the_parts_of_one_answer_are_reviewed_as_one_group(api, owner):
    owner.upload(guesses(20), "topics")
    api.actor("lead", "person", expert=True).wholes.answer(SCOPE, ["a"], parts=NAMES[20:])
    found = owner.reports.compare(SCOPE, "svm", votes=guesses(30))
    assert (found.reviewed, found.groups, found.new.f1, found.better) == (30, 21, 1, "unknown")


def test_an_expert_does_not_mark_their_own_work(owner):
    owner.upload(guesses(5), "topics")
    found = owner.reports.compare(SCOPE, "svm", "editor")
    assert (found.reviewed, found.f1_difference, found.better) == (0, None, "unknown")


@pytest.mark.parametrize(("fixed", "broken"), [(0.15, 0.15), (0.02, 0.02), (0.25, 0.05)])
def test_the_interval_holds_the_true_difference(fixed, broken):
    rng = np.random.default_rng(1)
    sizes, tallies = population(rng, fixed, broken)
    truth, samples = true_gain(sizes, tallies), rng.integers(len(sizes), size=(100, 40))
    found = [f1_difference(tallies[drawn] * sizes[drawn, np.newaxis]) for drawn in samples]
    assert sum(one.low <= truth <= one.high for one in found) >= 90

"""The classical rules, and scoring against a truth."""

import json

import pytest
from sklearn.metrics import average_precision_score, f1_score

from linkify import InputError
from linkify.consensus.methods import METHOD_NAMES
from linkify.explanation import why
from linkify_combiner import combine
from linkify_combiner.engine import METHODS
from linkify_combiner.evaluation import compare
from testkit.servers import linkify
from tests.assessment.panels import accepted, with_reviews, world


def tags(rows, *arguments, **options):
    frame = combine(rows, *arguments, **options).tags
    return {(row.resource, row.concept) for row in frame[frame.accepted].itertuples()}


def says(actor, resource, *concepts):
    return [(actor, resource, concept, 0.9 - 0.1 * place) for place, concept in enumerate(concepts)]


def test_the_names_that_the_api_checks_are_the_engines():
    assert set(METHOD_NAMES) == set(METHODS)


@pytest.mark.parametrize("one_of", [False, True])
def test_quorum_and_unanimity(one_of):
    rows = [row for actor in "abc" for row in says(actor, "all", "x")] + says("a", "alone", "x")
    rows += says("a", "most", "x") + says("b", "most", "x") + says("c", "most", "y")
    assert tags(rows, "majority", one_of=one_of) == {("all", "x"), ("most", "x"), ("alone", "x")}
    assert tags(rows, "majority", one_of=one_of, quorum=2) == {("all", "x"), ("most", "x")}
    assert tags(rows, "unanimous", one_of=one_of) == {("all", "x"), ("alone", "x")}
    assert ("alone", "y") in tags(rows, "unanimous", one_of=one_of, quorum=2, reviewed=[("alone", "y")])


def test_in_one_of_noes_alone_accept_nothing_that_they_leave_open():
    no = {"actor": "a", "resource": "r", "concept": "x", "vote": 0}
    assert tags([no], one_of=True) == set()
    others = [{"actor": "a", "resource": concept, "concept": concept, "vote": 1} for concept in "yz"]
    assert tags([no, *others], one_of=True) == {("y", "y"), ("z", "z")}


def test_borda_counts_places_on_each_actors_own_scale():
    rows = says("a", "r", "x", "y", "z") + says("b", "r", "z", "y", "x") + says("c", "r", "y", "z")
    rows = [(*row[:3], row[3] / 100 if row[0] == "c" else row[3]) for row in rows]
    assert combine(rows, "borda").tags.probability.tolist() == pytest.approx([4 / 9, 7 / 9, 0.75])
    assert tags(rows, "borda", one_of=True) == {("r", "y")}


@pytest.mark.parametrize("method", ["weighted", "bks"])
def test_reviews_let_one_good_actor_outweigh_two_poor_ones(method):
    truth, said = world(resources=1500, errors=(0.01, 0.6, 0.6))
    plain, learnt = (
        accepted(with_reviews(said, truth, slice(300), method=name)) for name in ("majority", method)
    )
    assert (learnt != truth).sum() < (plain != truth).sum() / 3


def test_scores_agree_with_scikit_learn():
    truth, said = world(resources=200)
    said[0] |= truth  # Every true pair is then listed.
    rows = [
        (str(i), f"{j:03}", str(k), None)
        for i in range(3)
        for j in range(200)
        for k in ["", *said[i, j].nonzero()[0]]
    ]
    answers = [(f"{j:03}", str(k)) for j in range(200) for k in ["", *truth[j].nonzero()[0]]]
    scores, result = compare(rows, answers, ["majority"])["majority"], combine(said, "majority")
    assert scores.f1 == pytest.approx(f1_score(truth.ravel(), accepted(result).ravel()))
    assert scores.average_precision == pytest.approx(
        average_precision_score(truth.ravel(), result.to_dense().ravel())
    )
    assert scores.accuracy == pytest.approx((accepted(result) == truth).all(axis=1).mean())


def test_a_truth_with_votes_judges_only_its_pairs_and_reviews_are_left_out():
    rows = says("a", "r", "x", "y") + says("a", "s", "x") + says("a", "told", "x")
    truth = [
        dict(zip(("resource", "concept", "vote"), row, strict=True))
        for row in (("r", "x", 1), ("s", "x", 0), ("s", "y", 0), ("told", "y", 1))
    ]
    scores = compare(rows, truth, ["majority"], reviewed=[("told", "y")])["majority"]
    assert (scores.precision, scores.recall, scores.accuracy) == pytest.approx((1 / 2, 1, 2 / 3))
    with pytest.raises(InputError, match="no resource in common"):
        compare(rows, [("elsewhere", "x")], ["majority"])


def test_evaluate_reproduces_the_known_figure_of_majority_on_physics(data):
    files = [data / "algorithms" / "physics" / name for name in ("votes.csv", "truth.csv")]
    scores = json.loads(linkify("evaluate", *files, "--method", "majority", "--actors", "--json").stdout)
    assert (scores["majority"]["f1"], scores["actor svm"]["f1"]) == pytest.approx((0.549, 0.520), abs=0.001)


def test_why_works_offline():
    found = why(combine(says("a", "r", "x") + says("b", "r", "x") + says("c", "r", "y")), "r", "x")
    assert {push.actor: (push.vote, push.log_odds > 0) for push in found.pushes} == {
        "a": ("yes", True),
        "b": ("yes", True),
        "c": ("silent", False),
    }

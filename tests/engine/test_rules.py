"""The rules that every method obeys."""

import random
from dataclasses import replace

import numpy as np
import pytest

from linkify.errors import InputError, LimitError
from linkify_combiner.engine import METHODS, run
from tests.engine.scopes import Outcome, covering, links, mixed, panel, scope

# `unanimous` turns majorities down on purpose.
pytestmark = pytest.mark.parametrize("method", [name for name in METHODS if name != "unanimous"])
both_kinds = pytest.mark.parametrize("one_of", [False, True])
every_layout = pytest.mark.parametrize(("one_of", "size"), [(False, 5), (True, 5), (True, 20)])


def tagging(actors, resources, concepts="xyz"):
    return [(a, f"r{j}", concepts[j % len(concepts)], True) for a in actors for j in resources]


def test_silence_without_coverage_is_not_a_no(method):
    teachers = tagging("abc", range(30))
    assert ("new", "x") in Outcome(
        [*teachers, ("d", "new", "x", True)], covering(teachers), method=method
    ).accepted


def test_silence_under_coverage_is_a_no(method):
    votes = [*tagging("abcd", range(30)), ("d", "new", "x", True)]
    looked = covering(votes) + [(actor, "new") for actor in "abc"]
    assert ("new", "x") not in Outcome(votes, looked, method=method).accepted


def test_a_vote_says_nothing_of_other_concepts(method):
    votes = panel("r", "x", yes="abc") + panel("r", "y", yes="d") + panel("r", "z", no="abc")
    assert Outcome(votes, method=method).accepted == {("r", "x"), ("r", "y")}


def test_coverage_speaks_only_of_the_concepts_that_the_actor_knows(method):
    votes = [*tagging("abcd", range(30), "x"), ("d", "new", "x", True), ("d", "new", "y", True)]
    looked = [(actor, resource, ["x"]) for actor in "abc" for _, resource in covering(votes[-32:])]
    assert {c for r, c in Outcome(votes, looked, method=method).accepted if r == "new"} == {"y"}


def test_a_pair_that_nobody_judged_is_never_accepted(method):
    votes = [*tagging("a", range(50), "x"), ("a", "other", "y", True)]
    assert Outcome(votes, method=method, threshold=0.01).accepted == links(votes)


def test_an_explicit_no_under_coverage_counts_once(method):
    votes = tagging("abc", range(20)) + tagging("a", range(10), "y")[::3]
    spelt = [(*vote[:3], False) for vote in tagging("b", range(10), "y")[::3]]
    silent, explicit = (Outcome(votes + more, covering(votes), method=method) for more in ([], spelt))
    assert explicit.probability == pytest.approx(silent.probability, abs=1e-6)


@every_layout
@pytest.mark.parametrize("experts", ["", "f"])
def test_a_muted_actor_is_scored_but_has_no_weight(method, one_of, size, experts):
    votes, looked, concepts = mixed(1, concepts=size)
    options = {"method": method, "one_of": one_of, "concepts": concepts, "experts": experts + "M"}
    noise = [("M", f"r{j}", concepts[j % 3], True) for j in range(45)]
    before = Outcome(votes, looked, **options)
    after = Outcome(votes + noise, looked + covering(noise), muted="M", **options)
    assert after.accepted == before.accepted
    assert {p: after.probability[p] for p in before.listed} == pytest.approx(
        {p: before.probability[p] for p in before.listed}, abs=1e-3
    )
    assert after.skills["M"].votes == 45
    assert after.skills["M"].miss_rate > 0.5


@both_kinds
def test_an_experts_vote_settles_the_link(method, one_of):
    votes = panel("r", "x", yes="E", no="abcd") + panel("s", "x", yes="abcd", no="E") + panel("s", "y", "e")
    outcome = Outcome(votes, method=method, one_of=one_of, experts="E")
    assert (outcome.probability["r", "x"], outcome.probability["s", "x"]) == (1, 0)
    assert outcome.accepted == {("r", "x"), ("s", "y")}


def test_an_experts_silence_settles_links_only_in_a_review_and_its_span(method):
    votes = panel("r", "x", yes="E") + panel("r", "y", yes="ab") + panel("r", "z", yes="ab")
    options = {"method": method, "experts": "E", "concepts": "w"}
    assert Outcome(votes, **options).accepted == links(votes)
    assert Outcome(votes, [("E", "r", "xy")], **options).accepted == {("r", "x"), ("r", "z")}
    review = Outcome(votes, [("E", "r")], **options)
    assert [review.probability["r", concept] for concept in "wxyz"] == [0, 1, 0, 0]


@both_kinds
def test_the_experts_majority_decides_and_a_tie_goes_to_the_others(method, one_of):
    votes = panel("r", "x", "EF", "Gabc") + panel("s", "x", "Eabc", "F") + panel("t", "x", "Ea", "Fbcd")
    outcome = Outcome(votes + panel("t", "y", "e"), method=method, one_of=one_of, experts="EFG")
    assert outcome.probability["r", "x"] == 1
    assert outcome.accepted == {("r", "x"), ("s", "x"), ("t", "y")}


@both_kinds
@pytest.mark.parametrize("covered", [False, True])
@pytest.mark.parametrize(
    "votes",
    [
        tagging("a", [0]),
        tagging("a", range(200), "x" * 97 + "yz"),
        tagging("ab", range(7)),
        tagging("a", range(50)) + tagging("b", range(50, 53)) + tagging("c", [60], "w"),
        tagging("abcde", range(100), "x" * 98 + "y"),
        tagging([f"actor{i}" for i in range(600)], range(5)),
        [(f"actor{i}", f"r{i % 500}", "xyz"[i % 500 % 3], True) for i in range(3000)],
    ],
    ids=["one vote", "one actor", "two actors", "disjoint", "unanimous", "hundreds agree", "3000 actors"],
)
def test_what_nobody_opposes_is_accepted(method, one_of, covered, votes):
    looked = covering(votes) if covered else []
    assert Outcome(votes, looked, method=method, one_of=one_of).accepted == links(votes)


@pytest.mark.parametrize("tags", [True, False])
@pytest.mark.parametrize("undisputed", [0, 10, 500])
def test_a_few_noes_among_many_silent_actors_are_heard(method, tags, undisputed):
    crowd = [(f"p{(j + i) % 40}", f"r{j}", "x", True) for j in range(undisputed) for i in range(1 + j % 3)]
    votes = crowd + panel("bad", "x", no="abc") + panel("good", "x", no="d") + panel("worst", "x", no="e")
    votes += [("p0", "bad", "x", True), *((f"p{i}", "good", "x", True) for i in range(3))]
    assert Outcome(votes, method=method, tags=tags).accepted == links(crowd) | {("good", "x")}


def test_people_outvote_one_algorithms_silence(method):
    votes = tagging("A", range(300), [f"c{k}" for k in range(50)])
    outcome = Outcome(votes + panel("r0", "c7", yes="abc"), covering(votes), method=method)
    assert outcome.accepted == links(votes) | {("r0", "c7")}


def test_an_actor_with_no_tags_or_all_tags_does_not_sway_the_others(method):
    votes = tagging("abc", range(30))
    eager = [("e", f"r{j}", concept, True) for j in range(30) for concept in "xyz"]
    looked = covering(votes + eager) + [("n", f"r{j}") for j in range(30)]
    outcome = Outcome(votes + eager, looked, method=method)
    assert outcome.accepted == links(votes)
    assert (outcome.skills["n"].votes, outcome.skills["n"].miss_rate) == (0, pytest.approx(1))
    assert outcome.skills["e"].false_rate == pytest.approx(1)


def test_a_resource_on_which_no_concept_has_a_majority(method):
    split = panel("s", "w", "a") + panel("s", "x", "b") + panel("s", "y", "cd") + panel("s", "z", "e")
    votes = tagging("abcde", range(40), "wxyz") + split
    for one_of, expected in ((True, {"y"}), (False, set())):
        outcome = Outcome(votes, covering(votes), method=method, one_of=one_of)
        assert {concept for resource, concept in outcome.accepted if resource == "s"} == expected


def test_an_even_split_is_not_accepted(method):
    outcome = Outcome(panel("r", "x", "a", "b"), method=method)
    assert (outcome.probability["r", "x"], outcome.accepted) == (0.5, set())


@pytest.mark.parametrize("covered", [False, True])
@pytest.mark.parametrize("resources", [1, 5, 100, 1000])
@pytest.mark.parametrize(("yes", "no"), [(2, 1), (3, 1), (3, 2), (1, 2), (2, 3), (1, 5)])
def test_the_same_dispute_on_every_resource_goes_to_the_larger_side(method, covered, resources, yes, no):
    votes = [vote for j in range(resources) for vote in panel(f"r{j}", "x", "abc"[:yes], "vwxyz"[:no])]
    outcome = Outcome(votes, covering(votes) if covered else [], method=method)
    assert outcome.accepted == (links(votes) if yes > no else set())


@pytest.mark.parametrize("size", [0, 20])
def test_one_of_ties_break_by_key(method, size):
    votes = panel("r", "y", "a") + panel("r", "x", "b")
    concepts = [f"c{k}" for k in range(size)]
    assert Outcome(votes, method=method, one_of=True, concepts=concepts).accepted == {("r", "x")}


@pytest.mark.parametrize("size", [2, 20])
def test_one_of_accepts_no_concept_that_nobody_picked(method, size):
    concepts = [f"c{k:02}" for k in range(size)]
    noes = [("a", "r", concept, False) for concept in concepts[:-1]]
    options = {"method": method, "one_of": True, "concepts": concepts}
    assert Outcome(noes, **options).accepted == set()
    assert Outcome([], [("a", "r", concepts[:-1])], **options).accepted == set()


@pytest.mark.parametrize("size", [2, 20])
def test_a_one_of_review_that_found_nothing_stays_nothing_when_a_concept_is_added(method, size):
    *old, new = [f"c{k:02}" for k in range(size)]
    votes = panel("r", old[0], "ab") + panel("s", new, "ab")
    outcome = Outcome(votes, [("E", "r", old)], method=method, one_of=True, concepts=old, experts="E")
    assert outcome.accepted == {("s", new)}
    assert outcome.probability["r", new] == 0


def test_one_of_reviews_that_differ_leave_the_choice_between_them(method):
    votes = panel("r", "x", "E") + panel("r", "y", "Fa") + panel("r", "z", "bcd") + panel("s", "z", "bcd")
    outcome = Outcome(votes, [("E", "r"), ("F", "r"), ("E", "s")], method=method, one_of=True, experts="EF")
    assert outcome.accepted == {("r", "y")}
    assert outcome.probability["r", "z"] == outcome.probability["s", "z"] == 0


@every_layout
def test_order_does_not_matter(method, one_of, size):
    votes, looked, concepts = mixed(2, concepts=size)
    options = {"method": method, "one_of": one_of, "experts": "c"}
    first = Outcome(votes, looked, concepts=concepts, **options)
    votes, looked, concepts = (random.Random(0).sample(rows, len(rows)) for rows in (votes, looked, concepts))
    second = Outcome(votes, looked, concepts=concepts, **options)
    assert (first.probability, first.accepted, first.skills) == (
        second.probability,
        second.accepted,
        second.skills,
    )


@every_layout
@pytest.mark.parametrize("seed", range(12))
def test_results_keep_their_contract(method, one_of, size, seed):
    votes, looked, concepts = mixed(seed, resources=[1, 3, 30][seed % 3], concepts=size)
    threshold, experts, muted = [0, 0.02, 0.5, 1][seed % 4], "acf"[: seed // 3], "abcdef"[: seed % 7]
    roles = {"experts": experts, "muted": muted, "concepts": concepts}
    outcome = Outcome(votes, looked, method=method, one_of=one_of, threshold=threshold, **roles)
    dense = outcome.result.to_dense()
    assert ((dense >= 0) & (dense <= 1)).all()
    assert outcome.listed == sorted({vote[1:3] for vote in votes} | outcome.accepted)
    assert list(outcome.skills) == [voter.name for voter in outcome.result.tensor.actors]
    if one_of:
        assert all(total in (0, pytest.approx(1)) for total in dense.sum(axis=1))
        assert len({resource for resource, _ in outcome.accepted}) == len(outcome.accepted)
        for resource, concept in outcome.accepted:
            picked = {k for actor, j, k, yes in votes if j == resource and yes and actor not in muted}
            best = max(outcome.probability[resource, other] for other in picked)
            assert concept in picked
            assert outcome.probability[resource, concept] == pytest.approx(best)
    else:
        assert outcome.accepted == {pair for pair, p in outcome.probability.items() if p > threshold}


@pytest.mark.parametrize("flags", [{}, {"one_of": True}, {"tags": False}])
def test_a_scope_without_votes_has_an_empty_result(method, flags):
    assert Outcome([], method=method, **flags).listed == []
    if "tags" not in flags:
        assert Outcome([], [("a", "r")], method=method, concepts="xy", **flags).listed == []


def test_a_target_of_links_has_no_rate_of_its_own(method):
    votes = [vote for j in range(30) for vote in panel(f"s{j}", "hub", "ab", "c" * (j % 2))]
    votes += panel("new", "hub", "a", "b") + panel("new", "leaf", "a", "b") + panel("new", "ok", "E")
    outcome = Outcome(votes, method=method, tags=False, experts="E")
    assert outcome.listed == sorted({vote[1:3] for vote in votes})
    assert outcome.probability["new", "hub"] == outcome.probability["new", "leaf"]
    assert outcome.probability["new", "ok"] == 1


def test_a_scope_of_links_ignores_spans(method):
    tensor = scope(panel("r", "x", "a") + panel("r", "y", "a"), method=method, tags=False)
    assert run(replace(tensor, spans=[np.arange(2)])).pairs.accepted.all()


def test_an_unknown_method_is_refused_with_the_list(method):
    with pytest.raises(InputError, match=f"unknown method 'nope'.*{method}"):
        run(scope([], method="nope"))


def test_coverage_in_too_many_pieces_is_refused(method, monkeypatch):
    monkeypatch.setattr("linkify_combiner.engine.coverage.MAX_ENTRIES", 10)
    votes, looked, concepts = mixed(0)
    with pytest.raises(LimitError, match="sets of known concepts"):
        Outcome(votes, looked, method=method, concepts=concepts)


def test_thousands_of_noisy_actors_are_combined(method):
    generator = np.random.default_rng(0)
    votes = [
        (f"actor{i}", f"r{j}", "x", (j % 3 == 0) != (generator.random() < 0.3))
        for i in range(3000)
        for j in generator.choice(100, 4, replace=False)
    ]
    assert Outcome(votes, method=method).accepted == {(f"r{j}", "x") for j in range(0, 100, 3)}

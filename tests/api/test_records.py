"""Actors' records across scopes. The tests publish the skills themselves, as any combiner may."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from linkify.consensus.publication import Delta
from linkify.schemas.consensus import Skill
from linkify_api.scopes import tensors
from linkify_combiner import engine
from tests.harness.checks import refused

ABOUT, TEACHES, ASSESSES = SCOPES = ["about:topics", "teaches:topics", "assesses:topics"]


@pytest.fixture
def api(api):
    """`svm` votes in three scopes, and has no record yet."""
    api.course()
    svm = api.actor("svm")
    for scope in SCOPES:
        svm.upload([("r1", "a")], "topics", relation=scope.partition(":")[0])
        publish(api, scope)
    return api


def delta(api, scope, tested=0, upheld=0, lone=1, actor="svm"):
    result = engine.run(api.combiner.scopes.tensor(scope))
    skills = [Skill(actor=actor, votes=tested + lone, tested=tested, upheld=upheld)]
    return Delta.between(api.combiner.scopes.consensus(scope), replace(result, skills=skills))


def publish(api, scope, *record, **options):
    return api.combiner.scopes.publish(scope, delta(api, scope, *record, **options))


def elsewhere(api, scope):
    (voter,) = api.admin.scopes.tensor(scope).actors
    return voter.tested, voter.upheld


def stale(api):
    return {scope.name for scope in api.admin.scopes.list(stale=True)}


def test_a_tensor_sums_the_last_records_of_the_other_scopes(api):
    publish(api, ABOUT, 100, 90)
    publish(api, ABOUT, 10, 2.5)
    publish(api, TEACHES, 30, 20.125)
    assert [elsewhere(api, scope) for scope in SCOPES] == [(30, 20.125), (10, 2.5), (40, 22.625)]
    publish(api, ABOUT, 7, 7, actor="deleted meanwhile")
    assert [elsewhere(api, scope) for scope in SCOPES] == [(30, 20.125), (0, 0), (30, 20.125)]


def test_a_bad_record_makes_the_actors_other_scopes_stale_and_that_settles(api):
    api.actor("other").upload([("r1", "a")], "topics", relation="requires")
    publish(api, "requires:topics", actor="other")
    publish(api, ABOUT, 600, 0)
    assert stale(api) == {TEACHES, ASSESSES}
    publish(api, TEACHES)
    publish(api, ASSESSES)
    publish(api, ABOUT, 600, 0)
    assert stale(api) == set()


def test_small_moves_make_nothing_stale_until_they_add_up(api):
    for upheld in (990, 800, 740, 720, 710):
        publish(api, ABOUT, 995, upheld)
        assert stale(api) == set()
    publish(api, ABOUT, 995, 690)
    assert stale(api) == {TEACHES, ASSESSES}


@pytest.mark.parametrize(("threshold", "above"), [(0.5, 506), (0.6, 606)])
def test_crossing_the_threshold_matters_only_where_there_may_be_a_lone_yes(api, threshold, above):
    api.admin.scopes.configure(TEACHES, threshold=threshold)
    publish(api, ABOUT, 995, above)
    publish(api, TEACHES)
    publish(api, ASSESSES, lone=0)
    publish(api, ABOUT, 995, above - 20)
    assert stale(api) == {TEACHES}


def test_a_record_that_hovers_at_the_threshold_makes_nothing_stale(api):
    publish(api, ABOUT, 995, 497)
    publish(api, TEACHES)
    publish(api, ASSESSES)
    for upheld in (495, 497, 495):
        publish(api, ABOUT, 995, upheld)
        assert stale(api) == set()


@pytest.mark.parametrize("role", ["expert", "muted"])
def test_the_record_of_an_actor_that_is_not_weighed_makes_nothing_stale(api, role):
    api.admin.actors.update("svm", **{role: True})
    for scope in SCOPES:
        publish(api, scope)
    publish(api, ABOUT, 600, 0)
    assert stale(api) == set()


def test_a_record_that_moves_during_a_run_calls_for_another(api):
    api.admin.scopes.recombine(TEACHES)
    running = delta(api, TEACHES)
    publish(api, ABOUT, 600, 0)
    assert api.combiner.scopes.publish(TEACHES, running).stale
    assert not publish(api, TEACHES).stale


def test_a_combiner_that_ignores_records_is_not_kept_running(api):
    publish(api, ABOUT, 600, 0)
    assert not api.combiner.scopes.publish(TEACHES, replace(delta(api, TEACHES), elsewhere=None)).stale
    with refused(422, "not a Linkify delta"):
        api.combiner.scopes.publish(TEACHES, replace(delta(api, TEACHES), elsewhere={"svm": (-1, 0)}))


def test_results_that_are_published_at_once_lose_no_record_and_miss_no_move(api):
    for scope in SCOPES:
        publish(api, scope, 100, 100)
    for upheld in (0, 100, 0, 100):
        deltas = [delta(api, scope, 100, upheld) for scope in SCOPES]
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(api.combiner.scopes.publish, SCOPES, deltas))
        assert stale(api) == set(SCOPES)
        assert [elsewhere(api, scope) for scope in SCOPES] == [(200, 2 * upheld)] * 3
        for scope in SCOPES:
            publish(api, scope, 100, upheld)
        assert stale(api) == set()


@pytest.mark.parametrize("deleted", ["vocabularies", "relations"])
def test_a_deleted_scope_leaves_the_record(api, deleted):
    api.course(resources="", vocabulary="other")
    api.admin.relations.create(name="shows", label="shows", inverse_label="is shown by", target="concept")
    api.admin.upload([("svm", "r1", "a", None)], "other", relation="shows")
    publish(api, "shows:other", 600, 0)
    for scope in SCOPES:
        publish(api, scope)
    getattr(api.admin, deleted).delete("other" if deleted == "vocabularies" else "shows", force=True)
    assert (stale(api), elsewhere(api, ABOUT)) == (set(SCOPES), (0, 0))


def test_a_new_actor_does_not_inherit_the_record_of_its_name(api):
    publish(api, ABOUT, 600, 0)
    api.admin.actors.delete("svm", force=True)
    api.actor("svm").upload([("r1", "a")], "topics", relation="teaches")
    assert elsewhere(api, TEACHES) == (0, 0)


def test_why_is_given_the_record_that_the_result_used(api):
    publish(api, ABOUT, 100, 60)
    publish(api, TEACHES)
    publish(api, ABOUT, 100, 59)
    whole = api.admin.scopes.tensor(TEACHES)
    pair = int(whole.resource_ids[0]), int(whole.concept_ids[0])
    (voter,) = api.db.read_now(tensors.build, TEACHES, about=pair).actors
    assert (voter.tested, voter.upheld, elsewhere(api, TEACHES)) == (100, 60, (100, 59))
    assert TEACHES not in stale(api)

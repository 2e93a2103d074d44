"""What `auto` handles that `em` does not."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import accuracy, panels, prior
from benchmarks.thesis import measure
from linkify.explanation import why
from linkify_combiner import combine
from linkify_combiner.engine.evidence import Evidence
from linkify_combiner.engine.methods.auto.channels import Model
from testkit.synthetic import world
from tests.engine.panels import calibration_error, errors, picker, scored, tagger, tags, tempted
from tests.engine.scopes import Outcome, covering, mixed, panel, scope

every_layout = pytest.mark.parametrize(("one_of", "concepts"), [(False, 10), (True, 5), (True, 30)])


@pytest.fixture
def random():
    return np.random.default_rng(0)


def actors(random, truth, one_of, *merits):
    if one_of:
        return [picker(random, truth, merit) for merit in merits]
    return [tagger(random, truth, 1 - merit, (1 - merit) / 5) for merit in merits]


@pytest.mark.parametrize("made", [(1, 5, 3000, 10, 0.3), (0, 5, 30_000, 80, 0.3)])
def test_independent_actors_get_the_plain_model(made):
    votes = world(*made).votes
    auto, em = combine(votes), combine(votes, "em")
    assert auto.fit.method == "auto"
    assert (auto.weights.shared, auto.weights.scores, auto.weights.correction) == (None,) * 3
    assert np.abs(auto.to_dense() - em.to_dense()).max() < 0.02


def test_auto_is_close_to_the_ideal_decoder_where_actors_are_worst():
    assert measure(actors=3, max_error=0.5, trials=20, seed=7, method="auto").within_bound


def test_a_restart_never_reads_every_actor_in_reverse():
    made = world([2014, 3, 40, 2], 3, 1000, 30, 0.4)
    assert errors(combine(made.votes), made.truth) < 1.05 * (made.ideal() != made.truth).sum()


def test_actors_that_each_find_few_tags_are_not_taken_to_be_tempted(random):
    truth = tags(random, 1500, 10)
    votes = np.array([tagger(random, truth, 0.7, 0.003) for _ in range(6)])
    assert errors(combine(votes), truth) < 1.05 * errors(combine(votes, "em"), truth)


def test_shared_mistakes_are_not_taken_for_truth(random):
    truth = tags(random, 1500, 10)
    votes = tempted(random, truth)
    auto, em = combine(votes), combine(votes, "em")
    assert errors(auto, truth) < 0.7 * errors(em, truth)
    assert calibration_error(auto.to_dense(), truth) < 0.5 * calibration_error(em.to_dense(), truth)


@every_layout
@pytest.mark.parametrize("changed", [0, 0.02])
def test_ten_copies_count_about_as_one(random, one_of, concepts, changed):
    truth = tags(random, 1500, concepts, one_of)
    poor, *others = actors(random, truth, one_of, 0.6, 0.8, 0.8, 0.75)
    redone = [actors(random, truth, one_of, 0.6)[0] for _ in range(10)]
    copies = [np.where(random.random((len(truth), 1)) < changed, again, poor) for again in redone]
    once, tenfold = (combine(np.array([*others, *more]), one_of=one_of) for more in ([poor], copies))
    assert np.abs(once.to_dense() - tenfold.to_dense()).mean() < (0.005 if changed else 1e-4)
    assert errors(tenfold, truth) < 1.1 * errors(once, truth)


@every_layout
def test_copies_of_the_only_actor_make_it_no_surer(random, one_of, concepts):
    votes = actors(random, tags(random, 1000, concepts, one_of), one_of, 0.7)
    once, tenfold = (combine(np.array(votes * count), one_of=one_of).pairs.probability for count in (1, 10))
    assert tenfold.mean() < once.mean() + 0.01


def test_excellent_actors_are_not_taken_for_copies(random):
    truth = tags(random, 2000, 10)
    probability = combine(np.array([tagger(random, truth, 0.03, 0.003) for _ in range(5)])).to_dense()
    assert np.median(probability[truth]) > 0.999


def test_silence_on_concepts_that_an_actor_does_not_know_does_no_more_harm_than_in_a_majority(random):
    truth = tags(random, 3000, 10)
    votes = np.array([tagger(random, truth, 0.1, 0.01) for _ in range(7)])
    votes[3:, :, :2] = False
    assert errors(combine(votes), truth) <= errors(combine(votes, "majority"), truth)


@pytest.mark.parametrize("rate", [0.2, 0.5])
@pytest.mark.parametrize("actors", [3, 5])
def test_concepts_that_every_tagger_overuses_are_found_out(random, rate, actors):
    truth = tags(random, 1500, 30, one=True)
    votes = np.array(
        [tagger(random, truth, 0.15, np.where(np.arange(30) < 3, rate, 0.01)) for _ in range(actors)]
    )
    auto = combine(votes)
    assert auto.weights.overuse.rates[:3] == pytest.approx(rate, abs=0.05)
    assert errors(auto, truth) < 0.7 * errors(combine(votes, "majority"), truth)
    assert calibration_error(auto.to_dense(), truth) < 0.05


def test_a_concept_that_is_truly_common_is_not_taken_for_overused(random):
    truth = random.random((3000, 20)) < np.where(np.arange(20) == 0, 0.5, 0.02)
    votes = np.array([tagger(random, truth, 0.6, 0.003) for _ in range(6)])
    assert errors(combine(votes), truth) < 1.1 * errors(combine(votes, "em"), truth)


def dependence_of(result):
    return result.weights.shared.dependence if result.weights.shared else np.zeros(len(result.tensor.actors))


def test_dependence_grows_by_degrees():
    def measured(strength):
        random = np.random.default_rng(0)
        truth = tags(random, 6000, 10)
        false = np.where(random.random(truth.shape) < 0.2, 0.03 + 0.2 * strength, 0.03 - 0.05 * strength)
        return dependence_of(combine(np.array([tagger(random, truth, 0.15, false) for _ in range(6)])))[0]

    degrees = np.array([measured(strength) for strength in np.arange(0, 0.61, 0.05)])
    assert (degrees[0], degrees[-1]) == (0, 1)
    assert 0 <= np.diff(degrees).min() <= np.diff(degrees).max() < 0.35


def test_two_actors_that_only_propose_are_not_sure_together():
    votes = [vote for j in range(500) for vote in panel(f"s{j}", "t", yes="ab")]
    assert 0.8 < Outcome(votes, method="auto", tags=False).probability["s0", "t"] < 0.95


def test_a_family_is_dependent_and_an_outsider_is_not(random):
    truth = tags(random, 1000, 10)
    votes = np.array([tagger(random, truth, 0.2, 0.02) for _ in range(4)])
    plain, declared = combine(votes), combine(votes, families=dict.fromkeys("012", "words"))
    assert dependence_of(plain).tolist() == [0, 0, 0, 0]
    assert dependence_of(declared).tolist() == [1, 1, 1, 0]
    only_family = votes[:3].all(axis=0) & ~votes[3]
    assert declared.to_dense()[only_family].max() < 0.8 < plain.to_dense()[only_family].min()
    assert declared.fit.uncertainty > 0.3 > plain.fit.uncertainty


def test_a_persons_single_votes_count_beside_dependent_taggers():
    taggers = [
        (a, f"r{j}", f"c{(j + (j % 7 == at)) % 20}", True) for at, a in enumerate("vwxyz") for j in range(300)
    ]
    noes = [(person, f"r{j}", f"c{j}", False) for j in range(10) for person in "abcd"]
    tensor = scope(taggers + noes, covering(taggers), method="auto")
    people = [v.model_copy(update={"kind": "person"}) if v.name in "abcd" else v for v in tensor.actors]
    result = combine(replace(tensor, actors=people), families=dict.fromkeys("vwxyz", "words"))
    assert [why(result, f"r{j}", f"c{j}").accepted for j in range(12)] == [False] * 10 + [True] * 2


def test_four_people_outvote_a_family_of_five_taggers_that_missed_a_tag():
    taggers = [
        (a, f"r{j}", f"c{(j + (j % 7 == at)) % 20}", True) for at, a in enumerate("vwxyz") for j in range(300)
    ]
    votes = taggers + panel("r9", "c3", yes="abcd") + panel("r16", "c3", yes="a")
    tensor = scope(votes, covering(taggers), method="auto")
    result = combine(tensor, families=dict.fromkeys("vwxyz", "words"))
    assert why(result, "r9", "c3").accepted
    assert not why(result, "r16", "c3").accepted


@pytest.mark.parametrize("scores", [False, True])
@pytest.mark.parametrize("resources", [100, 2000])
def test_three_taggers_that_read_alike_are_not_sure(random, scores, resources):
    """Three actors are too few to show their dependence in their votes, which any two classes fit."""
    truth = tags(random, resources, 30, one=True)
    looks = 2 * truth + random.normal(size=truth.shape)
    seen = looks + random.normal(0, 0.4, (3, *truth.shape))
    votes = seen == seen.max(axis=2, keepdims=True)
    result = combine(scored(votes, 1 / (1 + np.exp(-seen)) if scores else seen * np.nan), "auto")
    accepted = result.pairs[result.pairs.accepted]
    assert abs(accepted.probability.mean() - truth[accepted.resource, accepted.concept].mean()) < 0.2


def test_an_actor_with_a_handful_of_votes_is_taken_to_be_like_its_kind(random):
    truth = random.random(400) < 0.5
    votes = [
        (f"{kind}{i}", f"r{j}", "x", true != (random.random() < error))
        for kind, error in (("person", 0.05), ("algorithm", 0.35))
        for i in range(4)
        for j, true in enumerate(truth)
    ]
    for name in ("person new", "algorithm new"):
        votes += [(name, f"r{j}", "x", truth[j]) for j in (truth.argmin(), truth.argmax())]
    tensor = scope(votes, method="auto")
    kinds = [
        voter.model_copy(update={"kind": "person"}) if "person" in voter.name else voter
        for voter in tensor.actors
    ]
    weights = combine(replace(tensor, actors=kinds)).weights
    yes = dict(zip(weights.actors, weights.answers[:, 1], strict=True))
    assert yes["algorithm new"] + 0.3 < yes["person new"] < yes["person0"]


@every_layout
def test_spammers_count_for_nothing(random, one_of, concepts):
    truth = tags(random, 1500, concepts, one_of)
    good = actors(random, truth, one_of, 0.8, 0.8, 0.8)
    spam = [tags(random, 1500, concepts, one_of) for _ in range(6)]
    clean, spammed = (combine(np.array(votes), one_of=one_of) for votes in (good, good + spam))
    assert errors(spammed, truth) < 1.15 * errors(clean, truth)


@pytest.mark.parametrize("one_of", [False, True])
def test_an_actor_that_is_reliably_wrong_is_read_in_reverse(random, one_of):
    truth = tags(random, 2000, 2, one=True)
    honest = [picker(random, truth, 0.75) for _ in range(4)]
    without, heard = (
        combine(np.array(votes), one_of=one_of) for votes in (honest, [*honest, picker(random, truth, 0.03)])
    )
    assert errors(heard, truth) < 0.4 * errors(without, truth)


@every_layout
def test_scores_help_on_whatever_scale(random, one_of, concepts):
    truth = tags(random, 2000, concepts, one_of)
    votes = np.array(actors(random, truth, one_of, 0.6, 0.6, 0.6))
    score = 1 / (1 + np.exp(-random.normal(2.0 * truth - 1, 1, votes.shape)))
    rescaled = np.stack([score[0] / 100, score[1] ** 3, 0.5 + score[2] / 2])
    plain, heard, other, noise = (
        combine(scored(votes, scores, one_of=one_of), "auto")
        for scores in (score * np.nan, score, rescaled, random.random(votes.shape))
    )
    assert errors(heard, truth) < 0.9 * errors(plain, truth)
    assert other.to_dense() == pytest.approx(heard.to_dense(), abs=0.01)
    assert errors(noise, truth) < 1.05 * errors(plain, truth)


def test_reviews_of_the_most_disputed_resources_recalibrate_the_rest(random):
    truth = tags(random, 3000, 10)
    # Everybody is fooled by a third of what looks true, which the votes cannot show.
    looks = truth | (random.random(truth.shape) < 0.05)
    votes = np.array([tagger(random, looks, 0.2, 0.02) for _ in range(5)])
    chosen = np.argsort(np.argsort(-votes.var(axis=0).sum(axis=1))) < 400
    before = combine(votes).to_dense()
    after = combine(votes, reviewed=np.where(chosen[:, None], truth, np.nan)).to_dense()
    assert (after[chosen] == truth[chosen]).all()
    assert calibration_error(before[~chosen], truth[~chosen]) > 0.2
    assert calibration_error(after[~chosen], truth[~chosen]) < 0.05


@pytest.mark.parametrize("concepts", [5, 30])
def test_reviews_recalibrate_one_of(random, concepts):
    truth = tags(random, 3000, concepts, one=True)
    looks = picker(random, truth, 0.7)
    votes = np.array([picker(random, looks, 0.8) for _ in range(5)])
    known = np.where(np.arange(3000)[:, None] < 400, truth, np.nan)
    before, after = (combine(votes, one_of=True, reviewed=reviews).to_dense() for reviews in (None, known))
    assert calibration_error(after[400:], truth[400:]) < 0.6 * calibration_error(before[400:], truth[400:])


def test_an_expert_that_only_says_yes_is_no_sample_of_what_is_true(random):
    truth = tags(random, 600, 5)
    cast = np.array([tagger(random, truth, 0.3, 0.08) for _ in range(3)])
    votes = [(f"a{i}", f"r{j}", f"c{k}", True) for i, j, k in np.argwhere(cast)]
    looked = [(f"a{i}", f"r{j}") for i in range(3) for j in range(600)]
    authors = [("E", f"r{j}", f"c{k}", True) for j, k in np.argwhere(truth[:200])]
    before, after = (Outcome(votes + more, looked, method="auto", experts="E") for more in ([], authors))
    rest = [pair for pair in before.listed if int(pair[0][1:]) >= 200]
    sums = [sum(outcome.probability[pair] for pair in rest) for outcome in (before, after)]
    assert sums[1] < 1.35 * sums[0]


def test_an_expert_that_gives_both_answers_is_a_sample():
    votes = [vote for j in range(200) for vote in panel(f"r{j}", "x", "abc" * (j % 2), "abc" * (1 - j % 2))]
    rulings = [("E", f"r{j}", "x", j % 4 == 1 or j % 10 == 3) for j in range(1, 120, 2)]
    outcome = Outcome(votes + rulings, method="auto", experts="E")
    assert 0.5 < outcome.probability["r199", "x"] < 0.8


@every_layout
@pytest.mark.parametrize("seed", range(8))
def test_odd_scores_and_roles_give_probabilities(one_of, concepts, seed):
    votes, looked, names = mixed(seed, resources=[1, 2, 5, 60][seed % 4], concepts=concepts)
    roles = {"experts": "acf"[: seed % 4], "muted": "abcdef"[: seed % 7], "concepts": names}
    tensor = scope(votes, looked, method="auto", one_of=one_of, **roles)
    score = np.random.default_rng(seed).choice([0, 1, 1e-30, 0.5, np.nan], len(tensor.votes))
    dense = combine(replace(tensor, votes=replace(tensor.votes, score=score))).to_dense()
    assert ((dense >= 0) & (dense <= 1)).all()


def test_the_objective_with_overuse_never_falls(random):
    truth = tags(random, 500, 10)
    votes = np.array([tagger(random, truth, 0.2, np.where(np.arange(10) < 2, 0.4, 0.02)) for _ in range(4)])
    model = Model(Evidence.of(combine(votes, "majority").tensor), np.array([1, 0.5, 1, 0.5]))
    objectives, parameters = [], np.concatenate([next(model.channels.starts()), model.start])
    for _ in range(30):
        objective, parameters = model.step(parameters)
        objectives.append(objective)
    assert model.overused.tolist() == [0, 1]
    assert np.diff(objectives).min() > -1e-8


def test_one_more_vote_moves_few_probabilities(random):
    votes = tempted(random, tags(random, 3000, 10))
    score = random.random(votes.shape)
    before = combine(scored(votes, score), "auto").to_dense()
    votes[0, 0, votes[0, 0].argmin()] = True
    assert (np.abs(combine(scored(votes, score), "auto").to_dense() - before) > 0.001).mean() < 0.01


@pytest.mark.skipif(not panels.DATA.is_dir(), reason="needs $LINKIFY_DATA")
def test_real_votes_meet_every_target_and_the_shipped_prior_is_the_fitted_one():
    targets = accuracy.taggers(accuracy.held_out, panels.taggers()) + accuracy.crowds(accuracy.held_out)
    assert [target for target in targets if not target.met] == []
    assert prior.main() == 0

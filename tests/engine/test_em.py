import numpy as np
import pytest

from benchmarks.thesis import measure
from linkify_combiner import combine
from linkify_combiner.engine import unvoted
from linkify_combiner.engine.choices import Choices
from linkify_combiner.engine.evidence import Evidence
from linkify_combiner.engine.fitting import fit_em
from linkify_combiner.engine.methods.em import Channels
from linkify_combiner.engine.methods.em_one_of import Picks
from testkit.dense_em import dense_em
from testkit.synthetic import world
from tests.engine.scopes import Outcome, covering, mixed, panel, scope


def assert_agrees(result, reference):
    """The priors are all that sets the two apart. They show most where an actor has made few errors."""
    posterior, miss, false = reference
    difference = np.abs(result.to_dense() - posterior)
    assert difference.mean() < 0.001
    assert difference.max() < 0.1
    assert [skill.miss_rate for skill in result.skills[: len(miss)]] == pytest.approx(miss, abs=0.005)
    assert [skill.false_rate for skill in result.skills[: len(miss)]] == pytest.approx(false, abs=0.002)


@pytest.mark.parametrize("actors", [5, 24])
def test_em_agrees_with_dense_em(actors):
    votes = world(1, actors, 4000, 8, 0.3 if actors == 5 else 0.5).votes
    assert_agrees(combine(votes, "em"), dense_em(votes))


@pytest.mark.parametrize("skipped", ["resources", "pairs"])
def test_em_agrees_with_dense_em_where_actors_did_not_look(skipped):
    votes = world(2, 12, 5000, 6, 0.3).votes
    shape = votes.shape if skipped == "pairs" else (*votes.shape[:2], 1)
    looked = np.broadcast_to(np.random.default_rng(0).random(shape) < 0.75, votes.shape)
    assert_agrees(combine(np.where(looked, votes, np.nan), "em"), dense_em(votes, looked))


def test_em_agrees_with_dense_em_given_reviews():
    made = world(1, 4, 5000, 8, 0.3)
    known = np.where(np.arange(5000)[:, None] < 1000, made.truth, np.nan)
    assert_agrees(combine(made.votes, "em", reviewed=known), dense_em(made.votes, known=known))


def test_the_compressed_objective_is_the_likelihood_of_every_cell():
    votes, looked, concepts = mixed(3)
    tensor = scope(votes, looked, concepts=concepts)
    model = Channels(Evidence.of(tensor))
    answers = np.full(tensor.shape, np.nan)
    for i, j, span in zip(*tensor.coverage.columns().values(), strict=True):
        answers[i, j, tensor.spans[span]] = 0
    covered = ~np.isnan(answers).all(axis=0)
    answers[tensor.votes.actor, tensor.votes.resource, tensor.votes.concept] = tensor.votes.yes

    for logits in model.starts():
        p, find, add = np.split(1 / (1 + np.exp(-logits)), [11, 17])
        rate = np.where(covered, p[:5], p[5:10])
        true, false = (np.nanprod(abs(1 - answers - h[:, None, None]), axis=0) for h in (find, add))
        prior = model.prior_true @ np.log(p) + model.prior_false @ np.log1p(-p)
        prior += np.log(find**4 * (1 - find) * add * (1 - add) ** model.prior_left_out).sum()
        assert model.step(logits)[0] == pytest.approx(np.log(rate * true + (1 - rate) * false).sum() + prior)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["channels", "yes alone", "few concepts", "many concepts"])
def test_the_objective_never_falls(seed, kind):
    votes, looked, concepts = mixed(seed, concepts=20 if kind == "many concepts" else 5)
    votes = [vote for vote in votes if vote[3] or kind != "yes alone"]
    tensor = scope(votes, looked, concepts=concepts, experts="cf"[: seed % 3], muted="a"[: seed % 2])
    if "concepts" in kind:
        model = Picks(Choices.of(tensor))
        starts = [model.start]
    else:
        model = Channels(Evidence.of(tensor))
        starts = model.starts()
    for start in starts:
        plain, parameters = [], start
        for _ in range(25):
            objective, parameters = model.step(parameters)
            plain.append(objective)
        fitted = fit_em(model.step, start)
        assert fitted.converged
        assert min(np.diff(plain).min(), np.diff(fitted.objectives).min()) > -1e-8


def test_interpolated_silence_gives_the_exact_result(monkeypatch):
    votes, looked, concepts = mixed(4, resources=300)
    options = {"concepts": concepts, "experts": "c"}
    exact = Outcome(votes, looked, **options)
    monkeypatch.setattr(unvoted, "EXACT_PROFILES", 0)
    assert Outcome(votes, looked, **options).probability == pytest.approx(exact.probability, abs=1e-4)


def test_em_is_close_to_the_ideal_decoder_where_actors_are_worst():
    assert measure(actors=3, max_error=0.5, trials=20, seed=7).within_bound


@pytest.mark.parametrize("one_of", [False, True])
@pytest.mark.parametrize("covered", [False, True])
@pytest.mark.parametrize("right", "ab")
def test_experts_teach_whom_to_trust(one_of, covered, right):
    wrong = "ab".replace(right, "")
    votes = []
    for j in range(30):
        true, false = "xy" if j % 2 else "yx"
        expert = "E" * (j < 20)
        votes += panel(f"r{j}", true, right + expert, wrong) + panel(f"r{j}", false, wrong, right + expert)
    outcome = Outcome(votes, covering(votes) if covered else [], experts="E", one_of=one_of)
    assert outcome.accepted == {(f"r{j}", "yx"[j % 2]) for j in range(30)}


@pytest.mark.parametrize("tags", [True, False])
def test_a_lone_yes_is_rejected_when_the_actors_record_is_bad(tags):
    votes = panel("lone good", "x", "g") + panel("lone spam", "x", "s") + panel("lone new", "x", "n")
    for j in range(20):
        votes += panel(f"true{j}", "x", "gab") + panel(f"false{j}", "x", "s", "ab")
    lone = {resource for resource, _ in Outcome(votes, tags=tags).accepted if "lone" in resource}
    assert lone == {"lone good", "lone new"}


@pytest.mark.parametrize("one_of", [False, True])
def test_only_experts_give_certainty(one_of):
    votes = [(f"actor{i}", f"r{j}", "xy"[j % 2], True) for i in range(300) for j in range(4)]
    probability = Outcome(votes, covering(votes), one_of=one_of).result.pairs.probability
    assert ((probability > 0.999) & (probability.round(6) < 1)).all()


@pytest.mark.parametrize("concepts", [4, 40])
def test_one_of_learns_who_is_accurate(concepts):
    random = np.random.default_rng(0)
    truth, accuracy = random.integers(concepts, size=2000), np.array([0.95, 0.7, 0.5, 0.4, 0.4])
    wrong = (truth + random.integers(1, concepts, (5, 2000))) % concepts
    picks = np.where(random.random((5, 2000)) < accuracy[:, None], truth, wrong)
    em = combine(picks[:, :, None] == np.arange(concepts), "em", one_of=True)
    majority = combine(em.tensor, "majority")
    learnt, counted = ((result.to_dense().argmax(axis=1) != truth).mean() for result in (em, majority))
    assert learnt < 0.6 * counted
    assert [skill.miss_rate for skill in em.skills] == pytest.approx(1 - accuracy, abs=0.03)


def test_an_actor_that_met_no_false_link_has_no_false_rate():
    votes = panel("r", "x", "ab")
    skill = Outcome(votes, covering(votes)).skills["a"]
    assert (skill.miss_rate, skill.false_rate) == (0, None)

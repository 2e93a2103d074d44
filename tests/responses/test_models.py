from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from linkify import InputError
from linkify_algorithms import extras, responses
from linkify_algorithms.responses import Answers, Tags
from linkify_algorithms.responses.prediction import MODELS
from linkify_algorithms.responses.report import render_curves, render_evaluation
from linkify_cli.responses import MODELS as OFFERED
from testkit.generated import irt_answers, sparfa_answers, spoiled, support_f1, tags_of


@pytest.fixture(scope="module")
def course():
    answers, loadings, knowledge = sparfa_answers(300, 40, 4, density=0.8)
    return answers, loadings > 0, knowledge


@pytest.mark.parametrize("parameters", [1, 2, 3])
def test_irt_recovers_its_parameters_within_its_errors(parameters):
    answers, a, b, c = irt_answers(2000, 50, parameters, density=0.8, seed=1)
    fit = responses.fit_irt(answers, parameters)
    assert 0.6 < np.sqrt(np.mean(((fit.difficulty - b) / fit.difficulty_error) ** 2)) < 1.4
    assert np.corrcoef(fit.difficulty, b)[0, 1] > 0.97
    assert np.mean(abs(fit.discrimination - a) < 3 * fit.discrimination_error) > 0.9
    assert abs(fit.guessing - c).mean() < 0.07
    assert np.diag(fit.curves(fit.difficulty)) == pytest.approx((1 + fit.guessing) / 2)


def test_irt_is_the_same_on_sparse_and_full_tables():
    answers = irt_answers(200, 10)[0]
    padded = replace(answers, students=answers.students + [f"absent-{at}" for at in range(1000)])
    assert responses.fit_irt(padded).difficulty == pytest.approx(
        responses.fit_irt(answers).difficulty, abs=1e-6
    )


def test_easier_than_is_a_true_chain_within_concepts():
    answers, _, b, _ = irt_answers(1000, 30, 1)
    links = responses.easier_than(responses.fit_irt(answers), tags_of(np.arange(30)[:, None] % 2 == [0, 1]))
    pairs = [(int(easier[1:]), int(harder[1:])) for easier, harder, _ in links]
    assert 20 < len(pairs) == len(dict(pairs))
    assert all(b[easier] < b[harder] and easier % 2 == harder % 2 for easier, harder in pairs)


def test_sparfa_finds_the_concepts_and_their_support():
    answers, loadings, _ = sparfa_answers(600, 45, 3)
    found = responses.find_concepts(answers)
    assert found.loadings.min() == 0
    assert support_f1(found.loadings, loadings) > 0.9


def test_spoiled_tags_are_contradicted_and_lost_ones_found():
    answers, loadings, _ = sparfa_answers(800, 40, 4, density=0.8)
    true = loadings > 0
    given = spoiled(true, 0)
    evidence = responses.check_tags(answers, tags_of(given)).evidence
    assert roc_auc_score(true[given], evidence.probability[given]) > 0.95
    assert (
        evidence.contradicted[given & ~true].mean() >= 0.6 > 0.05 > evidence.contradicted[given & true].mean()
    )
    assert evidence.missing[true & ~given].mean() >= 0.6 > 0.05 > evidence.missing[~true].mean()


def test_true_tags_help_and_random_ones_do_not():
    answers, loadings, _ = sparfa_answers(150, 24, 3)
    random = tags_of(np.random.default_rng(9).permutation(loadings))
    found = responses.evaluate(answers, {"<b>": tags_of(loadings), "random": random})
    true, other = found.scores
    assert (true.helps, other.helps) == (True, False)
    assert all(true.rmse[form] < true.shuffled[form] for form in true.rmse)
    page = render_evaluation(found, "<i>")
    assert ("&lt;b&gt;" in page, "<i>" in page, "pupil" in page) == (True, False, False)


def test_mastery_follows_knowledge_and_needs_an_answer(course):
    answers, true, knowledge = course
    found = responses.estimate_mastery(
        answers[(answers.student > 0) | ~true[answers.resource, 0]], tags_of(true)
    )
    assert min(np.corrcoef(found.chance[:, k], knowledge[:, k])[0, 1] for k in range(4)) > 0.7
    assert found.known("pupil-0", threshold=0) == ["c001", "c002", "c003"]


@pytest.mark.parametrize("model", MODELS)
def test_every_model_predicts_and_copes_with_strangers(course, model):
    answers, true, _ = course
    held = answers.folds(5, seed=3) == 0
    test = answers[held]
    pairs = [test.students[at] for at in test.student], [test.resources[at] for at in test.resource]
    predictor = responses.fit_predictor(answers[~held], model, tags_of(true))
    rasch = 1 / (1 + np.exp(-responses.fit_irt(answers[~held], 1).logits(test.student, test.resource)))
    assert (
        log_loss(test.correct, predictor.predict(*pairs))
        < log_loss(test.correct, rasch) - (model != "irt") / 100 + 1e-3
    )
    easiest = answers.resources[np.argmax(responses.fit_irt(answers).intercept)]
    stranger, on_easiest = predictor.predict(["new", "new"], ["new", easiest])
    assert stranger == pytest.approx(answers.correct.mean(), abs=0.12)
    assert on_easiest > stranger


@pytest.mark.parametrize(("students", "questions"), [(1, 1), (1, 120), (120, 1), (12, 10)])
def test_tiny_and_unanimous_files_give_finite_figures(students, questions):
    student, resource = np.indices((students, questions)).reshape(2, -1)
    answers = Answers(
        [*map(str, range(students))], [f"q{at}" for at in range(questions)], student, resource, student >= 0
    )
    tags = Tags.of([("q0", "a")])
    assert all(
        0.5 < responses.fit_predictor(answers, model).predict(["0"], ["q0"])[0] < 1 for model in MODELS
    )
    assert "nan" not in render_curves(responses.fit_irt(answers, 3), "")
    assert [one.verdict for one in responses.check_tags(answers, tags).findings()] == ["open"]
    assert np.isfinite(responses.find_concepts(answers).loadings).all()


def test_the_command_offers_every_model():
    assert set(OFFERED) == set(MODELS)


def test_tags_of_other_questions_are_refused(course):
    with pytest.raises(InputError, match="no question has a tag"):
        responses.fit_predictor(course[0], "irt", Tags.of([("elsewhere", "a")]))


def test_a_missing_extra_says_how_to_install_it(course, monkeypatch):
    monkeypatch.setattr(extras, "is_installed", lambda extra: False)
    with pytest.raises(ImportError, match="pip install"):
        responses.fit_predictor(course[0])

"""The response models on public and generated answers.

python -m benchmarks.responses eedi|inner|later|tags|recovery|speed [--girth PYTHON]
"""

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.special import expit, logsumexp
from sklearn.metrics import log_loss, roc_auc_score

from linkify_algorithms import responses
from linkify_algorithms.responses.prediction import MODELS
from testkit import generated
from testkit.servers import DATA

FILES = {"fraction-subtraction": "gradebook.csv", "eedi": "train.csv", "assistments": "responses.csv"}
GIRTH = """
import sys, time, girth, numpy as np
marks = np.load(sys.argv[1])
start = time.process_time()
fit = girth.twopl_mml(marks)
print(time.process_time() - start)
np.save(sys.argv[1], [fit["Discrimination"], fit["Difficulty"]])
"""


def load(name):
    folder = DATA / "responses" / name
    tags = responses.read_tags(folder / "tags.csv")
    return responses.read_answers(folder / FILES[name]).without_copies(tags), tags


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def score_models(train, test, tags, models):
    pairs = [test.students[at] for at in test.student], [test.resources[at] for at in test.resource]
    for model in models:
        predictor, seconds = timed(responses.fit_predictor, train, model, tags)
        chance = predictor.predict(*pairs)
        print(
            f"{model:12} accuracy {np.mean((chance > 0.5) == test.correct):.4f}"
            f"  AUC {roc_auc_score(test.correct, chance):.4f}"
            f"  log loss {log_loss(test.correct, chance):.4f}  {seconds:.1f} s",
            flush=True,
        )


def eedi(options):
    train, tags = load("eedi")
    score_models(train, responses.read_answers(DATA / "responses/eedi/valid.csv"), tags, options.models)


def inner(options):
    """A random tenth of each training file. For ASSISTments, whose students learn as they go, see `later`."""
    for name in options.sets:
        answers, tags = load(name)
        held = answers.folds(10, seed=7) == 0
        print(name)
        score_models(answers[~held], answers[held], tags, options.models)


def without_twins(answers):
    """ASSISTments lists some students under two ids. Of each such pair, the one with more answers is kept."""
    first = answers.keeping("first")
    right, wrong = (first[first.correct == mark].matrix() for mark in (1, 0))
    mistakes = wrong @ wrong.T
    same = (right @ right.T + mistakes).multiply(mistakes >= 3).tocoo()
    sizes = np.bincount(first.student)
    rank = np.argsort(np.argsort(sizes, kind="stable"))
    twin = (same.data >= np.maximum(0.9 * sizes[same.row], 20)) & (rank[same.row] < rank[same.col])
    print(f"{len(set(same.row[twin])):,} of {len(sizes):,} students repeat another")
    return answers[~np.isin(answers.student, same.row[twin])]


def later(options):
    """The last fifth of each student's answers in ASSISTments, all predicted from the first four fifths."""
    answers, tags = load("assistments")
    answers = without_twins(answers)
    held = np.zeros(len(answers), bool)
    ends = np.cumsum(np.bincount(answers.student))[:-1]
    for rows in np.split(np.argsort(answers.student, kind="stable"), ends):
        held[rows[len(rows) - len(rows) // 5 :]] = True
    train, test = answers[~held], answers[held]
    repeated = np.mean(train.matrix()[test.student, test.resource] > 0)
    print(f"{len(train):,} answers to fit, {len(test):,} to score, of which {repeated:.1%} repeat a question")
    score_models(train, test, tags, options.models)


def tags(_):
    found = responses.evaluate(*load("fraction-subtraction"))
    print(found.scores[0], "\nno tags", found.untagged)
    for name, repeats in (("fraction-subtraction", 20), ("assistments", 3)):
        answers, given = load(name)
        answers, areas = answers.keeping("first"), []
        true = given.on(answers)[0].toarray() > 0
        for seed in range(100, 100 + repeats):
            support = generated.spoiled(true, seed)
            evidence = responses.check_tags(answers, generated.tags_of(support, answers.resources)).evidence
            right = true[:, support.any(axis=0)][evidence.given]
            parts = evidence.probability, evidence.success, evidence.company
            areas.append([roc_auc_score(right, part[evidence.given]) for part in parts])
        print(
            name,
            "AUC: all, success, company",
            np.mean(areas, axis=0).round(3),
            "least",
            np.min(areas, axis=0)[0].round(3),
        )


def recovery(_):
    for density in (1, 0.4):
        runs = [generated.sparfa_answers(1000, 100, 5, density, seed) for seed in range(3)]
        scores = [generated.support_f1(responses.find_concepts(run[0]).loadings, run[1]) for run in runs]
        print(f"SPARFA, {density:.0%} answered: F1 of W's support", np.round(scores, 3))
    for parameters in (1, 2, 3):
        answers, *truths = generated.irt_answers(3000, 100, parameters)
        fit = responses.fit_irt(answers, parameters)
        for name, true in zip(("discrimination", "difficulty", "guessing"), truths, strict=True):
            if np.ptp(true):
                miss = getattr(fit, name) - true
                covered = np.mean(abs(miss) < 1.96 * getattr(fit, f"{name}_error"))
                print(
                    f"{parameters}PL {name}: RMSE {np.sqrt(np.mean(miss**2)):.3f}, in the 95% interval {covered:.0%}"
                )


def marginal_likelihood(marks, a, b):
    """For each answer, on a fine grid that is neither program's own."""
    grid = np.linspace(-6, 6, 241)
    chance = expit(a[:, None] * (grid - b[:, None])).clip(1e-12, 1 - 1e-12)
    prior = -(grid**2) / 2 - logsumexp(-(grid**2) / 2)
    return (
        logsumexp(marks.T @ np.log(chance) + (1 - marks.T) @ np.log1p(-chance) + prior, axis=1).sum()
        / marks.size
    )


def speed(options):
    (answers, given), seconds = timed(load, "assistments")
    answers = answers.keeping("first")
    print(f"ASSISTments: reading {seconds:.1f} s, IRT {timed(responses.fit_irt, answers)[1]:.1f} s")
    print(f"SPARFA with tags {timed(responses.check_tags, answers, given)[1]:.1f} s")
    print(f"SPARFA without {timed(responses.find_concepts, answers)[1]:.1f} s")
    print(f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    sets = (
        load("fraction-subtraction")[0],
        *(generated.irt_answers(*size)[0] for size in ((2000, 50), (10_000, 100))),
    )
    for answers in sets if options.girth else ():
        marks = answers.matrix(answers.correct).toarray().T.astype(int)
        fit, ours = min((timed(responses.fit_irt, answers) for _ in range(3)), key=lambda run: run[1])
        with tempfile.TemporaryDirectory() as folder:
            np.save(file := Path(folder, "marks.npy"), marks)
            theirs = float(subprocess.check_output([options.girth, "-c", GIRTH, file]))
            fits = (fit.discrimination, fit.difficulty), np.load(file)
        likelihoods = [round(float(marginal_likelihood(marks, *one)), 5) for one in fits]
        print(
            f"{answers.shape}: {ours:.4f} s, girth {theirs:.3f} s, {theirs / ours:.0f}x; log likelihood {likelihoods}"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (eedi, inner, later, tags, recovery, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--sets", nargs="+", choices=FILES, default=["fraction-subtraction", "eedi"])
    parser.add_argument("--girth", metavar="PYTHON", help="An interpreter that has girth.")
    options = parser.parse_args()
    parts[options.part](options)

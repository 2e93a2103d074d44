"""Formulas as words, ancestors as context, and the fusion of matchers."""

from dataclasses import replace

import numpy as np
import pytest

from linkify_algorithms.taggers import panel
from linkify_algorithms.taggers.corpus import NAME, Corpus
from linkify_algorithms.taggers.fusion import fused
from linkify_algorithms.taggers.notation import only_words, plain
from tests.taggers.test_models import TAUGHT, best, task_of

WORDS = ["lexical", "linear", "neighbours"]


def cold(wordings, asked):
    return task_of([(text, [at], NAME) for at, text in enumerate(wordings.values())], asked, list(wordings))


@pytest.mark.parametrize("name", WORDS)
def test_a_bare_formula_finds_the_concept_that_names_it(name):
    wordings = {"f": "Compare fractions", "p": "Find a percent", "r": "Estimate square roots"}
    asked = {r"$$\frac{2}{3}$$": "f", "15% of 80": "p", r"\(\sqrt{17}\)": "r"}
    assert best(panel.BUILT_IN[name], cold(wordings, list(asked))) == asked


@pytest.mark.parametrize("name", WORDS)
def test_ancestors_tell_apart_concepts_of_the_same_wording(name):
    task = cold({"a": "Solve problems", "b": "Solve problems"}, ["A problem on volume"])
    task = replace(task, corpus=replace(task.corpus, context=[["Money"], ["Volume"]]))
    assert best(panel.BUILT_IN[name], task) == {"A problem on volume": "b"}


def test_latex_is_read_as_plain_characters_and_a_price_stays():
    assert plain(r"$$\frac{2}{3} \times x$$ costs $5").split() == ["2/3", "×", "x", "costs", "$5"]


@pytest.mark.parametrize(
    ("wording", "read"),
    [
        ("3.OA.A.1\nInterpret products", "Interpret products"),
        ("Use a model such as 5 × 7 for this", "Use model such as for this multiply multiplication product"),
        ("Vitamin B12", "Vitamin B12"),
        ("ASP.NET", "ASP.NET"),
        ("ASP.NET routing", "ASP.NET routing"),
    ],
)
def test_a_concept_loses_its_code_and_examples_but_not_its_name(wording, read):
    assert only_words(wording).split() == read.split()


def test_word_taggers_use_meaning_only_in_a_run_that_has_the_model(monkeypatch):
    task = task_of(TAUGHT, ["Lodestone"])
    vectors = np.eye(4, dtype=np.float32)[[*(labels[0] for _, labels, _ in TAUGHT), 0]]
    monkeypatch.setattr(Corpus, "meanings", vectors)

    def scores(others):
        _, tagger = next(
            panel.made({"lexical": panel.BUILT_IN["lexical"]} | others, task.corpus, panel.quiet)
        )
        tagger.fit(task.examples)
        return tagger.predict(task.corpus.resources)[0]

    assert not scores({}).any()
    assert scores(panel.WITH_MODEL)[0] > 0.9


@pytest.mark.parametrize(("grouped", "tags"), [(True, ["all"] * 3), (False, ["a", "b", "c"])])
def test_a_concept_that_fits_a_whole_group_beats_one_that_fits_a_single_member(grouped, tags):
    class Matcher:
        def __init__(self, corpus):
            self.scores = np.zeros((len(corpus.texts), 4))
            self.scores[corpus.resources] = np.column_stack([np.eye(3), [0.7] * 3])

        def fit(self, examples):
            pass

        def match(self, rows):
            return self.scores[rows]

    task = cold({key: key for key in ("a", "b", "c", "all")}, ["Apples", "Bricks", "Coins"])
    group = task.corpus.group.copy()
    if grouped:
        group[task.corpus.resources] = group.max() + 1
    task = replace(task, corpus=replace(task.corpus, group=group))
    assert list(best(fused({Matcher: 1}), task).values()) == tags

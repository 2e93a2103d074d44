"""What every tagger must do, with no server."""

import os
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from linkify.errors import InputError
from linkify.schemas.nodes import Concept, Resource
from linkify_algorithms import extras
from linkify_algorithms.naming import keywords
from linkify_algorithms.taggers import encoder, linear, panel
from linkify_algorithms.taggers.corpus import NAME, PASSAGE, TAGGED, Corpus, Examples
from linkify_algorithms.taggers.passages import passages
from linkify_algorithms.taggers.reading import NO_FOLD, Task, chosen, text_of
from linkify_algorithms.taggers.voting import picks
from linkify_algorithms.terms import Terms
from tests.taggers.conftest import EXERCISES, LESSONS

KEYS = list(LESSONS)
ON_TEXT = [name for name in panel.BUILT_IN if name != "graph"]
NAMES = [(key, [at], NAME) for at, key in enumerate(KEYS)]
TAUGHT = [*NAMES, *[(text, [at], PASSAGE) for at, text in enumerate(LESSONS.values())] * 2]
QUESTIONS = [text for _, text in EXERCISES.values()]


def task_of(examples, asked, keys=KEYS):
    texts = [*(text for text, *_ in examples), *asked]
    labels = np.array([[at in found for at in range(len(keys))] for _, found, _ in examples], np.float32)
    nothing = csr_array((len(texts), len(keys)), dtype=np.float32)
    rows = np.arange(len(examples), len(texts))
    concepts = [Concept.model_construct(key=key, label=key) for key in keys]
    corpus = Corpus(concepts, texts, rows, np.arange(len(texts)), nothing, nothing)
    sorts = np.array([sort for *_, sort in examples])
    known = Examples(np.arange(len(examples)), csr_array(labels), sorts, csr_array(0 * labels))
    return Task(
        "v", "about", corpus, known, dict(zip(asked, rows, strict=True)), np.full(len(texts), NO_FOLD)
    )


def best(factory, task):
    return {text: max(tags, key=tags.get) for text, tags in picks(factory(task.corpus), task).items()}


@pytest.mark.parametrize("name", ON_TEXT)
def test_a_tagger_starts_cold_and_abstains_on_what_it_knows_nothing_of(name):
    task = task_of(TAUGHT, [*LESSONS.values(), "", "Quux zork?"])
    found = best(panel.BUILT_IN[name], task)
    assert found == {text: key for key, text in LESSONS.items()}


@pytest.mark.parametrize("name", ON_TEXT)
def test_a_tagger_learns_a_word_from_peoples_tags(name):
    tagged = [(f"Lodestone {word}", [0], TAGGED) for word in ("rock", "ore", "mine", "chip")]
    others = [("Bell", [1], TAGGED)] * 9
    assert best(panel.BUILT_IN[name], task_of([*TAUGHT, *tagged, *others], ["A lodestone"])) == {
        "A lodestone": "magnets"
    }


@pytest.mark.parametrize("name", panel.BUILT_IN)
@pytest.mark.parametrize("text", ["", "the", "Exercise"])
@pytest.mark.parametrize("keys", [["a"], KEYS])
def test_with_nothing_to_tell_concepts_apart_a_tagger_abstains(name, text, keys):
    task = task_of([(text, [at], NAME) for at in range(len(keys))], [text * (len(keys) > 1)], keys)
    assert best(panel.BUILT_IN[name], task) == {}


def test_the_linear_tagger_tells_formulas_by_their_shapes_and_pools_many_examples(monkeypatch):
    monkeypatch.setattr(linear, "MOST_ROWS", 3)
    forms = ["Solve {0}x+{0}=7", "Solve y^2-{0}y=0", "Solve {0}a<{0}", "Solve sqrt(x)={0}"]
    tagged = [(form.format(n), [at], TAGGED) for at, form in enumerate(forms) for n in (2, 3, 14)]
    asked = ["Solve 81t+6=12", "Solve n^2-9n=0", "Solve 5k<40", "Solve sqrt(p)=99"]
    assert best(panel.BUILT_IN["linear"], task_of([*NAMES, *tagged], asked)) == dict(
        zip(asked, KEYS, strict=True)
    )


def test_text_without_spaces_has_terms():
    counts = Terms(["磁石には二つの極がある", "磁石とは何か", "音の高さ"]).counts
    assert ((counts @ counts.T).toarray()[0, 1:] > 0).tolist() == [True, False]


@pytest.mark.parametrize("scores", [np.ones((4, 2)), np.full((4, 4), np.nan), np.full((4, 4), 2)])
def test_a_tagger_that_gives_wrong_scores_is_told_so(scores):
    class Wrong:
        fit, predict = print, staticmethod(lambda rows: scores)

    with pytest.raises(InputError, match=r"Wrong.predict must give 4 × 4 scores from 0 to 1"):
        picks(Wrong(), task_of(NAMES, QUESTIONS))


def test_a_group_is_held_out_together():
    task, seen = task_of([*NAMES, ("Lodestone", [0], TAGGED)], ["Lodestone too", "Other lodestone"]), []
    task = replace(task, fold=np.array([*[NO_FOLD] * 4, 2, 2, NO_FOLD]))

    class Spy:
        def fit(self, examples):
            self.saw = 4 in examples.rows

        def predict(self, rows):
            seen.append((rows.tolist(), self.saw))
            return np.zeros((len(rows), 4))

    picks(Spy(), task)
    assert sorted(seen) == [([5], False), ([6], True)]


def test_a_heading_gives_the_passages_under_it_to_its_concept():
    text = "Welcome.\nAdd Fractions\nUse one denominator.\nDivide a fraction\nFlip it."
    assert list(passages(text, ["Add fractions", "Divide fractions"])) == [
        ("Welcome.", None),
        ("Add Fractions Use one denominator.", 0),
        ("Divide a fraction Flip it.", 1),
    ]


def test_which_resources_are_tagged():
    def book(slug):
        pages = {"section": "1-1", "preface": "preface", "exercise": "1-1#e"}
        return {f"https://b.example/details/books/{slug}": "book"} | {
            f"https://b.example/books/{slug}/pages/{page}": kind for kind, page in pages.items()
        }

    works = {url: f"book:{slug}" for slug in ("a", "ab") for url in book(slug)}
    kinds = book("a") | book("ab") | {"https://c.example/video": "video", "https://c.example/one": "section"}
    resources = [
        Resource.model_construct(url=url, kind=kind, text="Text", work=works.get(url))
        for url, kind in kinds.items()
    ]

    def ends(teachers=(), kinds=(), under=None):
        return [one.url.split("example/")[1] for one in chosen(resources, teachers, kinds, under)]

    section = ["https://b.example/books/a/pages/1-1"]
    assert ends() == ["books/a/pages/1-1#e", "books/ab/pages/1-1#e", "video", "one"]
    assert ends(section) == ["books/a/pages/1-1#e", "video", "one"]
    assert ends(["https://c.example/one"]) == ["video"]
    assert ends(section, ["section"]) == ["books/a/pages/1-1", "one"]
    assert ends(section, under="https://b.example/books/ab/") == ["books/ab/pages/1-1#e"]


def test_keywords_set_a_concepts_resources_apart():
    texts = [
        "Find the magnets",
        "Find a magnet's poles",
        "Find magnets, 3x+1",
        "Find the echo",
        "Find echoes",
    ]
    membership = np.array([[1, 0, 0], [1, 0, 0], [0.8, 0, 0], [0, 1, 0], [0, 1, 0]])
    assert keywords(texts, membership, top=1) == [["magnets"], ["echoes"], []]
    assert keywords(texts, csr_array(membership * 5)) == keywords(texts, membership)
    for wrong in (membership[1:], -membership, membership * np.nan):
        with pytest.raises(InputError):
            keywords(texts, wrong)


@pytest.mark.skipif(not extras.is_installed("embeddings"), reason="the extra `embeddings` is not installed")
def test_embeddings_know_synonyms_and_are_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("LINKIFY_CACHE", str(tmp_path))
    with pytest.raises(encoder.ModelError, match=r"tokenizer\.json"):
        encoder.Encoder(str(tmp_path))
    asked = {"How loud is the noise of a violin?": "sound", "How warm does the oven get?": "heat"}
    task = task_of(TAUGHT, [*asked, ""])
    try:
        assert best(panel.WITH_MODEL["embeddings"], task) == asked
    except encoder.ModelError:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the model is out of reach")
    monkeypatch.delattr(encoder.Encoder, "_run")
    assert best(panel.WITH_MODEL["hybrid"], task) == asked


@pytest.mark.parametrize("name", ["lexical", "linear", "lda"])
def test_a_stray_word_does_not_carry_a_tag_to_another_subject(name):
    foreign = ["Divide the fraction by the numerator.", "Which numerator has this fraction?"]
    task = task_of(TAUGHT, [*QUESTIONS, "Find the numerator of the fraction of the water.", *foreign])
    found = best(panel.BUILT_IN[name], task)
    assert found.keys() >= set(QUESTIONS)
    assert not found.keys() & foreign


@pytest.mark.parametrize(("title", "kept"), [("Q5", ""), ("Exercise 3.2a", ""), ("Apollo 11", "Apollo 11\n")])
def test_a_title_that_only_numbers_is_not_read(title, kept):
    resource = Resource.model_construct(url="https://example.org/", title=title, text="Why?", details=None)
    assert text_of(resource) == f"{kept}Why?"

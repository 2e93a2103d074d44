"""A run's votes: tags, candidates for reviewers, and the answer that nothing fits."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from linkify_algorithms.taggers import panel
from linkify_algorithms.taggers.corpus import NAME, TAGGED
from linkify_algorithms.taggers.relevance import Relevance
from linkify_algorithms.taggers.voting import CANDIDATES, Guesses, guesses, shortlisted, tempered
from testkit.servers import DATA
from tests.taggers.test_models import task_of

SHAPES = ("circle", "square", "triangle", "rhombus", "kite", "hexagon")
STANDARDS = [f"Find the {size} of a {shape}" for size in ("area", "perimeter", "angles") for shape in SHAPES]
GEOMETRY = [f"A {shape} is drawn. What is its area, and its perimeter?" for shape in SHAPES]
HISTORY = [
    f"Which {who} marched an army through the city square, burned the palace and fled abroad in exile?"
    for who in ("king", "queen", "duke", "emperor", "general", "rebel", "bishop", "pirate", "consul")
]


def asked(texts):
    return task_of([(text, [at], NAME) for at, text in enumerate(STANDARDS)], texts, STANDARDS)


def tagged(votes):
    return {votes.resources[at] for at in votes.votes.resource[votes.votes.yes]}


def test_a_tagger_ranks_nine_and_tags_the_few_that_stand_out():
    class Fixed:
        def fit(self, examples): ...

        def predict(self, rows):
            return np.array([[0.5, 0.3, *np.linspace(0.02, 0.001, 16)], [0.05] * 18])

    found = guesses(Fixed(), asked(GEOMETRY[:2]))
    assert found.concept.tolist() == list(range(CANDIDATES))
    assert found.concept[found.tag].tolist() == [0, 1]


def test_runners_up_fill_the_list_once_and_by_the_sum_of_scores():
    def ranked(*concepts):
        scores = np.array([0.5, *np.linspace(0.09, 0.06, 8)])
        return Guesses(np.zeros(9, int), np.array(concepts), scores, scores > 0.1, np.empty(9, object))

    first, second = shortlisted([ranked(*range(9)), ranked(20, 0, 8, 7, 21, 22, 23, 24, 25)])
    assert (first.concept.tolist(), second.concept.tolist()) == ([0, 1, 2, 3, 4], [20, 8, 7, 21])
    assert (first.tag.sum(), second.tag.sum()) == (1, 1)


def test_nothing_fits_another_subject_though_a_word_matches():
    task = asked([*GEOMETRY, *HISTORY])
    task = replace(task, work=np.array([1 + (text in HISTORY) for text in task.corpus.texts]))
    votes = panel.cast(panel.named("lexical"), task)["lexical"]
    assert tagged(votes) == set(GEOMETRY)
    assert len(votes.coverage) == len(task.wanted)


def test_a_text_that_people_have_placed_is_on_the_subject():
    task = asked(HISTORY)
    placed, row = task.corpus.placed.toarray(), task.wanted[HISTORY[0]]
    placed[row, 1] = 1
    unfit = Relevance.of(replace(task, corpus=replace(task.corpus, placed=csr_array(placed)))).unfit
    assert set(task.wanted.values()) - set(unfit) == {row}


@pytest.mark.skipif(not DATA.is_dir(), reason="needs $LINKIFY_DATA")
def test_sample_quizzes_on_other_subjects_get_no_maths_standard(course):
    admin, name = course.admin, course.name + "-ccss"
    admin.import_file(DATA / "vocabularies" / "ccss-math-2017.json", name, wait=True)
    for path in [*(DATA / "courses" / "gift").iterdir(), DATA / "courses" / "qti2-3" / "qti22-items.zip"]:
        admin.import_file(path, collection=name, wait=True)
    for outcome in panel.tag(admin, name, "lexical", collection=name):
        assert outcome.tagged <= 4  # Of 84.


def test_a_tag_by_one_common_word_scores_less_than_one_by_the_whole_wording():
    task = asked(["She flew her kite over the windy beach all afternoon", "Find the area of a kite"])
    rows, kite = np.array(list(task.wanted.values())), STANDARDS.index("Find the area of a kite")
    found = Guesses(rows, np.full(2, kite), np.ones(2), np.ones(2, bool), np.empty(2, object))
    one_word, whole = tempered(found, task).score
    assert one_word < 0.6 < 0.8 < whole
    assert tempered(found, task, by_meaning=True).score.tolist() == [0.7, 0.7]


def test_early_reviews_reach_the_texts_that_resemble_them_and_leave_the_others_as_they_were():
    names = [(text, [at], NAME) for at, text in enumerate(STANDARDS)]
    kite = STANDARDS.index("Find the area of a kite")
    reviews = [("Show your work: how much cloth covers the frame of a flying toy?", [kite], TAGGED)] * 3
    like, unlike = (
        "How much cloth covers the frame of this toy?",
        [f"Show your work. {one}" for one in GEOMETRY],
    )
    warm = task_of([*names, *reviews], [like, *unlike], STANDARDS)
    cold = replace(warm, examples=warm.examples[warm.examples.sort == NAME])

    def tags(task, texts):
        return {
            (name, votes.resources[row], concept)
            for name, votes in panel.cast(panel.BUILT_IN, task).items()
            for row, concept, yes in zip(
                votes.votes.resource, votes.votes.concept, votes.votes.yes, strict=True
            )
            if yes and votes.resources[row] in texts
        }

    assert tags(warm, unlike) == tags(cold, unlike) != set()
    assert ("lexical", like, kite) in tags(warm, [like]) - tags(cold, [like])

"""Rules generalise from a few reviews, and say how many support them."""

import re
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from linkify import Client
from linkify_algorithms.taggers.corpus import TAGGED
from linkify_algorithms.taggers.rules import Rules
from linkify_algorithms.taggers.voting import ballots, guesses
from tests.taggers.test_models import NAMES, best, task_of


def reviewed(texts, asked=("x",)):
    return task_of([*NAMES, *((text, [at], TAGGED) for at, some in texts.items() for text in some)], asked)


def learnt(task):
    (rules := Rules(task.corpus)).fit(task.examples)
    return {(one.key, words): (rule.reviews, rule.against) for one, words, rule in rules.readable()}


def test_a_rule_is_what_the_reviews_share_in_whole_words():
    task = reviewed(
        {0: ["Ann has compasses", "Two compasses spin", "Shake a compass"]}, ["My compass", "Ann"]
    )
    assert learnt(task) == {("magnets", "compasses"): (3, 0)}
    assert best(Rules, task) == {"My compass": "magnets"}


def test_counterexamples_make_a_rule_more_specific():
    found = learnt(reviewed({0: ["iron needle"] * 3, 1: ["record needle"] * 3, 2: ["hot iron"] * 3}))
    assert [(set(words.split()), counts) for (key, words), counts in found.items() if key == "magnets"] == [
        ({"iron", "and", "needle"}, (3, 0))
    ]


def test_a_concept_has_a_rule_for_each_kind_of_example_and_survives_a_wrong_review():
    found = learnt(reviewed({0: ["compass box", "lodestone box"] * 6, 1: ["box"] * 20, 2: ["compass box"]}))
    assert found["magnets", "lodestone"] == (6, 0)
    assert found["magnets", "compass"] == (6, 1)


def test_one_review_makes_no_rule_of_a_stray_word():
    assert learnt(reviewed({0: ["Ann has a compass"]})) == {}


def test_a_word_that_most_resources_have_makes_no_rule():
    texts = {0: ["Explain", "Explain"]}
    assert learnt(reviewed(texts)) == {("magnets", "explain"): (2, 0)}
    assert learnt(reviewed(texts, [f"Explain {at}" for at in range(20)])) == {}


def test_a_no_vote_counts_only_against_its_own_concept():
    task = task_of([*NAMES, *[("compass", [0], TAGGED)] * 3, *[("compass", [], TAGGED)] * 3], ["x"])

    def refusing(concept):
        refused = np.zeros(task.examples.labels.shape, np.float32)
        refused[-3:, concept] = 1
        return replace(task, examples=replace(task.examples, refused=csr_array(refused)))

    assert learnt(refusing(1)) == {("magnets", "compass"): (3, 0)}
    assert learnt(refusing(0)) == {}


def test_a_vote_has_its_surest_rule_for_a_reason():
    task = reviewed({0: ["compass"] * 5 + ["lodestone"] * 2, 2: ["compass"]}, ["lodestone", "x"])
    cast = ballots(guesses(Rules(task.corpus), task), task)
    assert [cast.concepts[at] for at in cast.reasons.concept] == ["magnets"]
    assert cast.reasons.text.tolist() == [
        "Its words or formulas show “lodestone”. People gave this tag to 2 of 2 such resources."
    ]


def test_a_word_of_the_concept_makes_a_rule_once_resources_bear_it_out():
    assert learnt(reviewed({}, ["x"])) == {}
    assert learnt(reviewed({}, ["Two magnets", "A magnet spins", "x"])) == {("magnets", "magnets"): (0, 0)}


def test_reviews_refute_a_rule_however_many_guesses_support_it():
    asked = [f"A magnet {at}" for at in range(9)]
    assert ("magnets", "magnet") in learnt(reviewed({}, asked))
    assert ("magnets", "magnet") not in learnt(reviewed({2: ["Boil a kettle on a stove by a magnet"]}, asked))


def test_a_teacher_sees_the_rules_and_a_vote_names_its_rule(course):
    with Client(course.admin.session.url, course.actor("teacher").key) as teacher:
        teacher.upload([(course.add(f"fork{at}", "A tuning fork"), "sound") for at in range(3)], course.name)
    url = course.add("asked", "Strike a tuning fork")
    assert re.search(r"sound +0\.\d\d +3 +0 +(fork|tuning)", course.cli("tag", "rules", "--show").stdout)
    course.cli("tag", "rules")
    (link,) = course.admin.links.list(source=url, relation="about")
    assert "3 of 3 such resources" in course.admin.links.votes(link.id)[0].reason

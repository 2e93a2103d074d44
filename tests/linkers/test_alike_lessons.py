"""The order of a book's exercises corrects the guesses at what teaches them."""

import numpy as np

from linkify_algorithms.linkers.alike_lessons import in_order

LESSONS = np.arange(12) // 3
TOPICS = np.arange(12).repeat(4)


def test_a_wrong_guess_yields_to_its_neighbours():
    guesses = np.eye(12)[TOPICS]
    guesses[5, [1, 9]] = 0.3, 0.7
    assert in_order(guesses, LESSONS).argmax(axis=1).tolist() == TOPICS.tolist()


def test_guesses_in_no_order_stand():
    guesses = np.eye(12)[np.random.default_rng(0).permutation(TOPICS)]
    assert np.array_equal(in_order(guesses, LESSONS), guesses)

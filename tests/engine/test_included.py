"""What `auto` makes of the scores of Linkify's own taggers."""

from dataclasses import replace

import numpy as np
import pytest

from linkify.explanation import why
from linkify.schemas.consensus import INCLUDED_FAMILY
from linkify_combiner import combine
from tests.engine.scopes import covering, scope


def combined(share, family=INCLUDED_FAMILY, reviews=0):
    """Four taggers that mostly agree. On r6 all choose c6, and one lists c10 and c11 as runners-up."""
    votes = [
        (a, f"r{j}", f"c{(j + (j % 7 == at)) % 40}", True) for at, a in enumerate("wxyz") for j in range(280)
    ]
    votes += [("expert", f"r{j}", "c0", True) for j in range(280 - reviews, 280)]
    runners_up = [("w", "r6", "c10", False), ("w", "r6", "c11", False)]
    tensor = scope([*votes, *runners_up], covering(votes), method="auto", experts=["expert"])
    score = np.where(
        tensor.votes.yes, share, np.where(tensor.votes.concept == tensor.concepts.index("c10"), 0.99, 0.95)
    )
    return combine(
        replace(tensor, votes=replace(tensor.votes, score=score)), families=dict.fromkeys("wxyz", family)
    )


def test_agreement_on_a_hard_choice_is_not_accepted():
    easy, hard = (why(combined(share), "r6", "c6") for share in (0.8, 0.1))
    assert (easy.accepted, hard.accepted) == (True, False)
    assert (easy.rest, hard.rest) == pytest.approx((0, 0), abs=0.01)


def test_another_familys_scores_count_only_by_rank():
    easy, hard = (why(combined(share, "words"), "r6", "c6").probability for share in (0.8, 0.1))
    assert easy == pytest.approx(hard)


def test_runners_up_come_in_the_order_of_their_shares_and_are_not_accepted():
    result = combined(0.5)
    second, third = (why(result, "r6", concept).probability for concept in ("c11", "c10"))
    assert third < second <= 0.25


def test_three_reviews_against_the_taggers_hardly_move_the_other_tags_and_many_do():
    cold, few, many = (why(combined(0.5, reviews=count), "r6", "c6").probability for count in (0, 3, 200))
    assert few == pytest.approx(cold, abs=0.03)
    assert many < 0.2

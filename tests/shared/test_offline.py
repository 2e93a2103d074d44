import numpy as np
import pytest

from linkify.errors import InputError
from linkify.votes.offline import to_tensor
from linkify.votes_file import votes_from_rows

ROWS = [("b", "HTTPS://e.org/r?utm_id=1", "y", 0.25), ("b", "r", "y", 0.5), ("a", "m#1", "x", None)]


def test_spellings_merge_and_ids_get_the_base():
    tensor = to_tensor(votes_from_rows(ROWS), base_url="https://e.org")
    assert tensor.resources == ["https://e.org/m#1", "https://e.org/r"]
    assert [(voter.name, voter.kind) for voter in tensor.actors] == [("a", "algorithm"), ("b", "algorithm")]
    np.testing.assert_equal(tensor.votes.score, [np.nan, 0.5])
    assert len(tensor.coverage) == 2
    assert [span.tolist() for span in tensor.spans] == [[0, 1]]


def test_the_order_of_rows_does_not_matter():
    forward, backward = (to_tensor(votes_from_rows(rows)) for rows in (ROWS, ROWS[::-1]))
    assert forward.resources == backward.resources == ["https://e.org/r", "m#1", "r"]
    np.testing.assert_equal(forward.votes.columns(), backward.votes.columns())


def test_judgements_alone_have_no_span():
    tensor = to_tensor(votes_from_rows([{"resource": "r", "concept": "c", "vote": False}]))
    assert (tensor.actors[0].name, tensor.spans, tensor.votes.yes.tolist()) == ("caller", [], [False])


def test_reviews_span_every_concept_though_an_actor_knows_few():
    ballots = votes_from_rows([("r", "x")]).knowing(["x", "y"])
    tensor = to_tensor(ballots, reviewed=votes_from_rows([("r", "z")]))
    assert [(voter.name, voter.expert) for voter in tensor.actors] == [("caller", False), ("reviewer", True)]
    assert [tensor.spans[span].tolist() for span in tensor.coverage.span] == [[0, 1], [0, 1, 2]]


@pytest.mark.parametrize("review", [("r", "x"), ("reviewer", "r", "x", None)])
def test_a_name_clash_makes_no_algorithm_an_expert(review):
    tensor = to_tensor(votes_from_rows([("reviewer", "r", "y", 1)]), reviewed=votes_from_rows([review]))
    assert {voter.name: voter.kind for voter in tensor.actors} == {
        "reviewer": "algorithm",
        "reviewer-2": "person",
    }


@pytest.mark.parametrize(
    ("row", "cause"), [(("consensus", "r", "x", 1), "never an input"), (("a", "http://", "x", 1), "host")]
)
def test_refusals_name_the_line(row, cause):
    with pytest.raises(InputError, match=f"line 4: .*{cause}"):
        to_tensor(votes_from_rows([*ROWS, row]))

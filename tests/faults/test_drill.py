"""The fault drill in short: each kind of fault once."""

import pytest

from benchmarks.faults.drill import drill
from benchmarks.faults.model import History
from benchmarks.faults.stacks import STACKS


@pytest.mark.parametrize("name", STACKS)
def test_no_fault_loses_a_vote_or_shows_half_a_result(name, request, tmp_path):
    if name == "production":
        request.getfixturevalue("postgres")  # Skips where the servers are not installed.
    report = drill(name, tmp_path)
    assert report.breaches == []
    for done in (
        "votes and retractions acknowledged",
        "kills that left staged rows",
        "results checked",
        "jobs done at a later attempt",
    ):
        assert report.counts[done]


def test_the_model_knows_only_whole_states_and_none_from_before_an_acknowledged_write():
    history = History()
    history.offer("ab")
    history.acknowledge()
    history.offer("cd")
    assert [history.find(seen, history.floor) for seen in ("ba", "cd")] == [1, 2]
    assert [history.find(seen, history.floor) for seen in ("", "c", "bc", "abcd")] == [None] * 4

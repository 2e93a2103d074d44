"""Rescoring a few resources with the last fit's weights gives nearly the full run's result."""

from dataclasses import replace

import numpy as np
import pytest

from linkify.consensus.tensor import Heirs
from linkify.schemas.consensus import Settings
from linkify_combiner.engine import rescoring, run
from testkit.rescoring import rescored, with_ids
from tests.engine.scopes import mixed, panel, scope


@pytest.mark.parametrize("method", ["auto", "em", "majority", "unanimous"])
@pytest.mark.parametrize(
    ("size", "flags"), [(5, {}), (5, {"one_of": True}), (20, {"one_of": True}), (5, {"tags": False})]
)
def test_it_agrees_with_the_full_run(method, size, flags):
    votes, looked, concepts = mixed(1, resources=300, concepts=size)
    looked = looked if flags.get("tags", True) else []
    tensor = scope(votes, looked, concepts=concepts, method=method, experts="f", muted="b", **flags)
    full = run(with_ids(tensor))
    wanted, pairs = full.pairs[full.pairs.resource < 40], rescored(full, full.tensor, np.arange(40))
    assert (pairs.resource - 1).tolist() == wanted.resource.tolist()
    assert (pairs.accepted == wanted.accepted).mean() >= 0.98
    assert np.abs(pairs.probability - wanted.probability).mean() < 0.02


def ruled_and_not(**options):
    return with_ids(scope(panel("r0", "x", "ae") + panel("r1", "x", "ab"), experts="e", **options))


@pytest.mark.parametrize("one_of", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        {"settings": Settings(precision=0.9)},
        {"settings": Settings(method="bks")},
        {"settings": Settings(threshold=0.1)},
        {"scope": "prerequisite_of"},
        {"heirs": Heirs(*np.array([[0, 1], [2, 2], [0, 0], [1, 1]])), "spans": [np.array([0])]},
    ],
)
def test_only_experts_rulings_apply_where_the_rest_of_the_scope_matters(change, one_of):
    tensor = ruled_and_not(one_of=one_of, concepts="xy")
    assert len(rescored(run(tensor), tensor, np.arange(2))) == 2
    tensor = replace(tensor, **change)
    pairs = rescored(run(tensor), tensor, np.arange(2))
    assert (pairs.resource.tolist(), pairs.probability.tolist()) == ([1], [1])


def test_only_experts_rulings_apply_when_weighing_would_hold_up_the_full_run(monkeypatch):
    monkeypatch.setattr(rescoring, "MOST_WORK", 1)
    tensor = ruled_and_not()
    assert rescored(run(tensor), tensor, np.arange(2)).resource.tolist() == [1]

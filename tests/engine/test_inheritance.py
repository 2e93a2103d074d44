from dataclasses import replace

import numpy as np
import pytest

from linkify.assessment import REASONS
from linkify.consensus.tensor import Heirs, InheritedTags, Tensor
from linkify_combiner.assessment import assess
from linkify_combiner.engine import METHODS, run
from linkify_combiner.engine.sampling import random_order
from tests.engine.scopes import scope

PARTS = [f"r{number:02}" for number in range(60)]
GUESSES = [(actor, part, "wrong", True) for actor in ("t1", "t2") for part in PARTS]


def inheriting(reviews=(), parts=PARTS, shares=None, **options):
    """The parts inherit `right` from one answer of `lead`. Reviews are (resource, concept)."""
    votes = [*GUESSES, *(("lead", part, concept, True) for part, concept in reviews)]
    looked = [("lead", "reviewed"), *(("lead", part) for part, _ in reviews)]
    options = {"method": "auto", "experts": ["lead"], "concepts": ["right", "third"]} | options
    tensor = scope(votes, looked, **options)
    rows, shares = np.array([tensor.resources.index(part) for part in parts]), shares or {"right": 1.0}
    columns = [tensor.concepts.index(concept) for concept in shares]
    tags = InheritedTags(
        rows.repeat(len(shares)), np.tile(columns, len(rows)), np.tile([*shares.values()], len(rows))
    )
    return replace(tensor, heirs=Heirs(rows, *np.zeros((3, len(rows)), int)), inherited=tags).canonical()


def accepted(tensor, part):
    pairs = run(tensor).pairs
    pairs = pairs[pairs.accepted & (pairs.resource == tensor.resources.index(part))]
    return {tensor.concepts[at]: chance for at, chance in zip(pairs.concept, pairs.probability, strict=True)}


@pytest.mark.parametrize("one_of", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_an_inherited_tag_outranks_guesses_under_every_method(method, one_of):
    tensor = Tensor.from_bytes(inheriting(method=method, one_of=one_of).to_bytes())
    result = run(tensor)
    dense = result.to_dense()[: len(PARTS)]
    assert tensor.concepts == ["right", "third", "wrong"]
    assert (dense[:, 0] == 0.95).all()
    assert dense[:, 1:].max() <= 0.05
    assert (result.pairs.accepted == (result.pairs.concept == 0)).all()
    assert assess(result).report.unresolved == 0


def test_an_answer_teaches_the_model_as_much_as_one_review():
    parts = PARTS[:50]
    example = parts[random_order(parts)[0]]
    many, one = (
        inheriting(parts=parts),
        replace(inheriting([(example, "right")]), heirs=Heirs.none(), inherited=InheritedTags.none()),
    )
    assert (run(many).to_dense()[50:] == run(one).to_dense()[50:]).all()
    assert run(many).skills[0].votes == 0


def test_a_random_audit_moves_the_probability_and_chosen_corrections_do_not():
    order = [PARTS[at] for at in random_order(PARTS)]
    audit = [(part, "right" if at < 6 else "wrong") for at, part in enumerate(order[:10])]
    assert accepted(inheriting(audit), order[-1]) == {"right": pytest.approx((6 + 9.5) / 20)}
    assert accepted(inheriting(audit), order[9]) == {"wrong": 1}
    corrections = [(part, "wrong") for part in order[20:50:2]]
    assert accepted(inheriting(corrections), order[-1]) == {"right": 0.95}


def test_the_queue_audits_inherited_parts():
    tensor = inheriting([(part, "right") for part in PARTS[:4]], parts=PARTS[:58])
    queue = assess(run(tensor)).queue
    asked = {tensor.resources[at]: REASONS[why] for at, why in zip(queue.resource, queue.reason, strict=True)}
    assert {why for part, why in asked.items() if part in PARTS[:58]} == {"audit"}


def test_the_votes_choose_among_a_sections_tags():
    tensor = inheriting(parts=PARTS[:1], shares={"right": 0.5, "wrong": 0.5})
    assert list(accepted(tensor, PARTS[0])) == ["wrong"]
    assert run(tensor).to_dense()[0].sum() == pytest.approx(0.95)
    assert accepted(inheriting(parts=PARTS[:1], shares={"right": 0.5, "third": 0.5}), PARTS[0]) == {}


def test_a_precision_target_above_what_the_audit_shows_holds_inherited_tags_back():
    tensor = inheriting()
    strict = replace(tensor, settings=tensor.settings.model_copy(update={"precision": 0.99}))
    assert accepted(strict, PARTS[0]) == {}

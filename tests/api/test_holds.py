"""No way in gives a reviewer what another one holds."""

import re

import pytest

from linkify_api.review import holds
from tests.api.test_inheritance import ASSESSES
from tests.api.test_queue_wholes import expert_of_book
from tests.harness.checks import refused


def batch_of(api, client):
    page = client.session.http.get(f"{api.url}/review/batches", params={"scope": ASSESSES, "concept": "turn"})
    assert page.status_code == 200
    return {int(one) for one in re.findall(r'type="checkbox" value="(\d+)"', page.text)}


def parts(item):
    return {one.id for one in (*item.whole.samples, *item.whole.others)}


@pytest.fixture
def experts(api):
    one = expert_of_book(api)
    api.admin.scopes.configure(ASSESSES, precision=0.9999)
    api.combine()
    return one, api.actor("second", "person", expert=True)


def test_a_whole_is_held_with_its_parts(api, experts):
    one, other = experts
    everything = {item.resource.id for item in other.reviews.queue(ASSESSES, concept="turn")}
    held = parts(one.reviews.next(ASSESSES, "wholes"))
    assert held < everything
    assert other.reviews.next(ASSESSES).resource.id not in held
    assert {item.resource.id for item in other.reviews.queue(ASSESSES, concept="turn")} == everything - held
    assert batch_of(api, other) == everything - held


def test_a_batch_is_held_against_the_queue_and_its_wholes(api, experts):
    one, other = experts
    assert (held := batch_of(api, one)) == batch_of(api, one) != set()
    assert batch_of(api, other) == set()
    for item in other.reviews.queue(ASSESSES, "wholes"):
        assert held.isdisjoint(parts(item) if item.whole else [item.resource.id])


def test_a_hold_runs_out_and_a_read_only_key_takes_none(api, experts, monkeypatch):
    one, other = experts
    everything = batch_of(api, api.client(api.admin.keys.create("second", read_only=True).key))
    monkeypatch.setattr(holds, "HOLD_SECONDS", -1)
    assert batch_of(api, one) == batch_of(api, other) == everything != set()


def test_an_old_card_does_not_overturn_an_answer_for_its_whole(api, experts):
    one, other = experts
    whole = one.reviews.next(ASSESSES, "wholes")
    one.reviews.answer(ASSESSES, whole, ["plus"])
    for subject in ({"resource": min(parts(whole))}, {"resource": whole.resource.id, "whole": "whole"}):
        step = {"scope": ASSESSES, "action": "confirm", "shown": 1} | subject
        with refused(409, "Another expert has answered"):
            other.session.send("POST", f"{api.url}/review/step", json=step)

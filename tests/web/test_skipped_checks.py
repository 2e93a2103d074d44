"""A random check that is skipped is not replaced, and the card says what the count waits for."""

import re

import pytest

from tests.harness.live import SITE

SCOPE = "about:core"


@pytest.fixture
def expert(api, tmp_path):
    api.course("", "plus minus", "core")
    urls = [f"{SITE}e{at}" for at in range(300)]
    (tmp_path / "sums.csv").write_text("url,title\n" + "".join(f"{url},{url[-4:]}\n" for url in urls))
    api.admin.import_file(tmp_path / "sums.csv")
    api.admin.upload([("t1", url, "plus", 0.6) for url in urls], "core", create=True)
    api.combine()
    return api.actor("lead", "person", expert=True)


@pytest.mark.parametrize("wanted", [{"order": "helpful"}, {"order": "wholes", "collection": "sums"}])
def test_skipped_checks_wait_for_their_answers(api, expert, wanted):
    def take(skip=None):
        item = expert.session.http.post(
            f"{api.url}/api/v1/scopes/{SCOPE}/queue/next", json=wanted | {"skip": skip}
        )
        return item.json()["resource"], item.json()["reason"]

    def card():
        query = {"scope": SCOPE, "collection": wanted.get("collection", "")}
        return expert.session.http.get(f"{api.url}/review", params=query).text

    def answer(resource):
        expert.upload([(resource["url"], "plus")], "core")
        api.combine()

    skipped, (resource, reason) = [], take()
    for _ in range(12):
        if reason == "audit":
            skipped.append(resource)
            resource, reason = take(resource["id"])
            assert reason != "audit"
        answer(resource)
        resource, reason = take()
    assert len(skipped) == 3
    assert "Random checks: 0 of the 20" in card()
    assert re.search("You skipped 3 random checks.*further checks are put off", card())

    again = expert.session.http.get(
        f"{api.url}/review", params={"scope": SCOPE, "resource": skipped[0]["id"]}
    )
    assert "You skipped 2 random checks" in again.text
    take(skipped[0]["id"])

    for count, one in enumerate(skipped, 1):
        assert f'resource={one["id"]}"' in card()
        answer(one)
        assert f"Random checks: {count} of the 20" in card()
    assert "You skipped" not in card()

"""Sessions, and what a page may not do."""

import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from linkify_api.web.markup import sanitised
from tests.harness.checks import refused
from tests.harness.live import SITE

PASSWORD = "ten or more letters"


@pytest.fixture
def browsers(api):
    return lambda: api.enter_context(
        httpx.Client(base_url=api.url, headers={"Accept": "text/html"}, verify=False)
    )


def welcome(api, browser, name="teacher", password=PASSWORD, **roles):
    token = api.admin.actors.invite(name, **roles).url.partition("=")[2]
    answer = browser.post("/welcome", data={"token": token, "password": password})
    browser.headers["X-CSRF-Token"] = re.search(r'data-csrf="(\w+)"', browser.get("/").text)[1]
    return token, answer


def test_a_link_works_once_and_opening_it_does_not_use_it(api, browsers):
    link = api.admin.actors.invite("teacher").url
    assert [browsers().get(link).status_code for _ in range(2)] == [200, 200]
    assert (
        browsers().post("/welcome", data={"token": link.partition("=")[2], "password": "short"}).status_code
        == 422
    )
    token, answer = welcome(api, browsers())
    assert {"httponly", "samesite=lax"} <= set(answer.headers["set-cookie"].lower().split("; "))
    for used in (token, link.partition("=")[2]):
        assert browsers().post("/welcome", data={"token": used, "later": "1"}).status_code == 410
    assert (
        "If you have chosen a password, sign in" in browsers().get("/welcome", params={"token": token}).text
    )


def test_a_used_link_works_again_only_in_its_browser_and_not_for_long(api, browsers, monkeypatch):
    link, mine, other = api.admin.actors.invite("teacher").url, browsers(), browsers()
    form = {"token": link.partition("=")[2], "later": "1"}
    for browser in (mine, other):
        browser.get(link)
    with ThreadPoolExecutor() as clicks:
        answers = list(clicks.map(lambda _: mine.post("/welcome", data=form), range(4)))
    assert len({answer.cookies["linkify_session"] for answer in answers}) == 1
    assert (other.get(link).status_code, other.post("/welcome", data=form).status_code) == (410, 410)
    with monkeypatch.context() as later:
        later.setattr("linkify_api.actors.sessions.REPEAT_SECONDS", 0)
        assert mine.post("/welcome", data=form).status_code == 410
    assert mine.get(link).status_code == 200
    api.admin.session.send("DELETE", "actors/teacher/sign-in")
    assert mine.post("/welcome", data=form).status_code == 410


def test_inviting_a_newcomer_never_opens_anothers_account(api):
    api.admin.actors.invite("teacher", expert=True)
    with refused(409, "exists"):
        api.admin.session.send("POST", "invitations", json={"name": "teacher", "only_new": True})


def test_a_change_needs_the_pages_token_and_a_form_must_come_from_here(api, browsers):
    api.course()
    welcome(api, browser := browsers())
    link = {"source": "r1", "target": "a", "vocabulary": "topics"}
    assert browser.post("/api/v1/links", json=link, headers={"X-CSRF-Token": "guess"}).status_code == 403
    assert browser.post("/api/v1/links", json=link).status_code == 201
    for foreign in ({"Origin": "https://elsewhere.example"}, {"Sec-Fetch-Site": "cross-site"}):
        assert (
            browsers()
            .post("/sign-in", data={"name": "teacher", "password": PASSWORD}, headers=foreign)
            .status_code
            == 403
        )
    assert "unsafe" not in browser.get("/").headers["content-security-policy"]


def test_guessing_is_limited_and_names_are_not_given_away(api, browsers):
    welcome(api, browsers())

    def sign_in(name, password, **more):
        return browsers().post("/sign-in", data={"name": name, "password": password, **more})

    assert sign_in("teacher", PASSWORD, next="//elsewhere.example").headers["location"] == "/"
    assert (
        sign_in("admin", "").status_code == sign_in("nobody", "nobody has this password").status_code == 401
    )
    assert [sign_in("teacher", "wrong").status_code for _ in range(6)] == [401] * 5 + [429]
    assert sign_in("teacher", PASSWORD).status_code == 429


def test_a_new_password_or_an_admin_ends_sessions(api, browsers):
    welcome(api, first := browsers())
    (second := browsers()).post("/sign-in", data={"name": "teacher", "password": PASSWORD})
    assert (
        first.put("/account/password", json={"current": "wrong", "password": PASSWORD * 2}).status_code == 422
    )
    assert (
        first.put("/account/password", json={"current": PASSWORD, "password": PASSWORD * 2}).status_code
        == 204
    )
    assert (first.get("/").status_code, second.get("/").status_code) == (200, 303)
    api.admin.session.send("DELETE", "actors/teacher/sign-in")
    assert first.get("/").status_code == 303


def test_an_owner_manages_only_its_own_algorithms_keys(api):
    teacher = api.actor("teacher", "person")
    for name, flags in (
        ("mine", {"owner": "teacher"}),
        ("other", {}),
        ("mighty", {"owner": "teacher", "admin": True}),
    ):
        api.admin.actors.create(name, "algorithm", **flags)
    assert teacher.keys.create("mine").actor == "mine"
    for name in ("other", "mighty"):
        with refused(403):
            teacher.keys.create(name)


def test_a_suggested_resource_counts_once_it_is_approved(api):
    api.course()
    wanted = {"url": SITE + "video", "title": "A video", "concept": "/concepts/topics/a"}
    suggested = (
        api.actor("teacher", "person").session.send("POST", "resources/suggestions", json=wanted).json()
    )
    assert (suggested["status"], api.said("teaches:topics"), api.admin.search("video")) == (
        "proposed",
        {},
        [],
    )
    api.admin.resources.update(suggested["id"], status="live")
    assert api.yeses("teaches:topics") == {("teacher", "video", "a")}


def test_undoing_a_review_brings_back_what_the_reviewer_had_said(api, browsers):
    api.course()
    welcome(api, browser := browsers(), expert=True)
    link = browser.post("/api/v1/links", json={"source": "r1", "target": "a", "vocabulary": "topics"}).json()
    before, step = api.said(), {"scope": "about:topics", "resource": link["source"]["id"]}
    card = browser.post(
        "/review/step", json=step | {"action": "confirm", "concepts": [link["target"]["id"] + 1]}
    ).text
    assert api.yeses() == {("teacher", "r1", "b")}
    browser.post(
        "/review/step",
        json=step | {"action": "undo", "batch": int(re.search(r'data-batch="(\d+)"', card)[1])},
    )
    assert api.said() == before


@pytest.mark.parametrize("action", ["confirm", "skip"])
def test_undoing_gives_nobody_a_resource_that_another_reviewer_has(api, browsers, action):
    api.course()
    for name, concept in (("svm", "a"), ("knn", "b")):
        api.actor(name).upload([(resource, concept) for resource in ("r1", "r2", "r3")], "topics")
    api.combine()
    welcome(api, one := browsers(), "one")  # No expert, so the resource still waits after the answer.
    welcome(api, two := browsers(), "two", expert=True)

    def shown(answer):
        return int(re.search(r'data-resource="(\d+)"', answer.text)[1])

    before, first = api.said(), shown(one.get("/review"))
    step = {"scope": "about:topics", "resource": first}
    moved_on = one.post("/review/step", json=step | {"action": action})
    assert shown(two.get("/review")) == first
    batch = re.search(r'data-batch="(\d*)"', moved_on.text)[1] or None
    undone = one.post("/review/step", json=step | {"action": "undo", "batch": batch and int(batch)})
    assert (shown(undone), api.said()) == (shown(moved_on), before)
    assert "Another reviewer has" in undone.text
    assert shown(one.get("/review", params={"resource": first})) != first
    assert shown(two.get("/review")) == first
    two.post("/review/step", json=step | {"action": "skip"})
    assert shown(one.post("/review/step", json=step | {"action": "show"})) == first


def test_the_tree_and_the_gaps(api):
    api.course()
    api.admin.links.create("b", "a", relation="part_of", vocabulary="topics")
    api.admin.links.create("r1", "a", relation="teaches", vocabulary="topics")
    api.combine()

    def listed(path, **params):
        return api.admin.session.send("GET", path, params).json()["items"]

    top = listed("vocabularies/topics/tree")
    assert [(one["key"], one["has_parts"]) for one in top] == [("a", True), ("c", False)]
    assert [one["key"] for one in listed("vocabularies/topics/tree", under=top[0]["id"])] == ["b"]
    assert [one["key"] for one in listed("gaps/concepts", vocabulary="topics", relation="teaches")] == [
        "b",
        "c",
    ]
    assert len(listed("gaps/concepts", vocabulary="topics", relation="assesses")) == 2  # The leaves.
    assert [one["key"] for one in listed("gaps/resources", vocabulary="topics")] == ["r2", "r3"]


def test_imported_markup_keeps_its_maths_and_nothing_that_acts():
    maths = '<p><math display="block"><mfrac><mi>x</mi><mn>2</mn></mfrac></math></p>'
    assert sanitised(maths) == maths
    hostile = '<math href="javascript:x" onclick="x"><mtext><img src=x onerror=x>'
    hostile += '<style>*{}</style><a href="y">z</a></mtext></math><script>x</script>'
    assert sanitised(hostile) == "<math><mtext>z</mtext></math>"

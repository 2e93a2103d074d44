"""Suggested resources, and what anonymous readers see of nodes that are not live."""

import pytest

from linkify import limits
from linkify_api.db.tables import nodes
from tests.harness.checks import refused
from tests.harness.live import SITE, Live

VIDEO, OTHER = SITE + "video", SITE + "other"


def suggest(client, url=VIDEO, **fields):
    return client.session.send("POST", "resources/suggestions", json={"url": url, **fields}).json()["id"]


def import_table(client, text):
    return client.session.send("POST", "imports", body=lambda: text.encode()).json()


@pytest.mark.parametrize("kind", ["person", "algorithm"])
def test_an_approved_suggestion_is_out_of_its_suggesters_hands(api, kind):
    suggester = api.actor("suggester", kind)
    video = suggest(suggester, title="A vidoe")
    suggester.resources.update(video, title="A video")
    api.admin.resources.update(video, status="live")
    for change in (
        lambda: suggester.resources.update(video, url=OTHER),
        lambda: suggester.resources.update(video, title="Changed"),
        lambda: suggester.resources.delete(video),
        lambda: import_table(suggester, f"url,title\n{VIDEO},Changed\n"),
    ):
        with refused(403):
            change()
    suggest(suggester, title="Changed")
    kept = api.admin.resources.get(video)
    assert (kept.url, kept.title, kept.creator) == (VIDEO, "A video", "suggester")


@pytest.mark.parametrize("importer", ["admin", "site"])
def test_an_import_replaces_a_pending_suggestion(api, importer):
    teacher = api.actor("teacher", "person")
    client = api.admin if importer == "admin" else api.actor("site", "site")
    video = suggest(teacher, title="Suggested", text="The suggester's words", minutes=3)
    with refused(403):
        import_table(teacher, f"url,title\n{VIDEO},Imported\n")
    import_table(client, f"url,title\n{VIDEO},Imported\n")
    (live,) = api.admin.resources.list()
    assert (live.id, live.title, live.text, live.minutes) == (video, "Imported", None, None)
    assert client.resources.update(video, title="Mine").title == "Mine"
    with refused(403):
        teacher.resources.update(video, title="Changed")


@pytest.mark.parametrize(
    ("edit", "status"), [({}, "live"), ({"title": "Unseen"}, "proposed"), ({"url": OTHER}, "proposed")]
)
def test_bringing_an_import_back_approves_no_later_edit_by_the_suggester(api, edit, status):
    teacher = api.actor("teacher", "person")
    video = suggest(teacher, title="A vidoe")
    teacher.resources.update(video, title="A video")
    undo = api.admin.undo(import_table(api.admin, f"url,title\n{VIDEO},Imported\n")["upload"])
    if edit:
        teacher.resources.update(video, **edit)
    api.admin.undo(undo.upload)
    assert api.admin.resources.get(video).status == status


def test_an_upload_that_would_add_a_suggested_url_replaces_the_suggestion_until_it_is_undone(api):
    api.course(resources="")
    video = suggest(api.actor("teacher", "person"), title="Suggested")
    api.actor("tagger").upload([(VIDEO, "b")], "topics", create=True)
    assert api.yeses() == set()
    upload = api.admin.upload([(VIDEO, "a")], "topics", create=True).upload
    assert api.yeses() == {("admin", "video", "a"), ("tagger", "video", "b")}
    assert api.admin.resources.get(video).title == VIDEO
    api.admin.undo(upload)
    assert [one.title for one in api.admin.resources.list(status="proposed")] == ["Suggested"]


def test_a_suggestion_reserves_no_key_and_no_former_url(api):
    teacher = api.actor("teacher", "person")
    video = suggest(teacher)
    with refused(403, "key"):
        teacher.resources.update(video, key="r1")
    teacher.resources.update(video, url=OTHER)
    assert api.admin.resources.create(url=VIDEO).id != video
    assert [one.id for one in api.admin.resources.list(url=OTHER, status="proposed")] == [video]


def test_suggestions_have_quotas(api, monkeypatch):
    monkeypatch.setattr(limits, "SUGGESTIONS", 3)
    teacher = api.actor("teacher", "person")
    first, second, third = (suggest(teacher, f"{VIDEO}{number}") for number in range(3))
    too_long = "x" * (limits.SUGGESTION_TEXT_LENGTH + 1)
    with refused(413, "10,000"):
        suggest(teacher, text=too_long)
    with refused(413, "10,000"):
        teacher.resources.update(third, text=too_long)
    teacher.resources.delete(first)
    with refused(409, "3 suggestions"):
        suggest(teacher)
    suggest(api.actor("colleague", "person"), OTHER)
    api.admin.resources.update(second, status="live")
    suggest(teacher)
    api.db.write_now(lambda conn: conn.execute(nodes.update().values(created_at=0)))
    suggest(teacher, VIDEO + "4")
    with refused(409, "3 suggestions"):
        suggest(teacher, VIDEO + "5")


def test_a_retired_resource_cannot_be_suggested(api):
    api.course()
    api.admin.resources.update(api.admin.resources.create(url=VIDEO).id, status="retired")
    with refused(409, "retired"):
        suggest(api.actor("teacher", "person"), concept="/concepts/topics/a")


@pytest.mark.parametrize(
    ("default", "kind", "relation"),
    [("teaches", "quiz", "assesses"), ("assesses", "resource", "assesses"), ("about", "video", "about")],
)
def test_a_tag_by_kind_chooses_only_between_teaching_and_assessing(api, default, kind, relation):
    api.course()
    api.admin.vocabularies.update("topics", relation=default)
    api.admin.resources.create(url=VIDEO, kind=kind)
    tag = {"source": VIDEO, "target": "/concepts/topics/a", "by_kind": True}
    assert api.admin.session.send("POST", "links", json=tag).json()["relation"] == relation


def test_a_muted_actor_suggests_nothing(api):
    spammer = api.actor("spammer")
    api.admin.actors.update("spammer", muted=True)
    with refused(403, "muted"):
        suggest(spammer)
    assert list(api.admin.resources.list(status="proposed")) == []


def test_no_anonymous_read_shows_a_pending_or_retired_node(database_url):
    with Live(database_url, anonymous_reading=True) as api:
        admin, http = api.admin, api.client(None).session.http
        api.course(resources="r1 r2 hidden-resource", concepts="a hidden-concept")
        admin.upload(
            [(r, c) for r in ("r1", "r2", "hidden-resource") for c in ("a", "hidden-concept")], "topics"
        )
        admin.links.create("hidden-concept", "a", relation="part_of", vocabulary="topics")
        admin.links.create("r1", "hidden-resource", relation="part_of")
        suggest(api.actor("teacher", "person"), SITE + "hidden-suggestion", concept="/concepts/topics/a")
        api.combine()
        hidden = [*admin.resources.list(q="hidden"), *admin.concepts.list(q="hidden")]
        admin.resources.update(hidden[0].id, status="retired")
        admin.concepts.update(hidden[1].id, status="retired")
        hidden += admin.resources.list(status="proposed")
        wide = {"descendants": True, "same_as": True}
        for _ in ("before the next run", "after it"):
            for node in hidden:
                assert http.get("jsonld", params={"url": node.url}).status_code == 404
                for name in ({"url": node.url}, {"id": node.id}):
                    for path, more in (("related", {}), ("related", wide), ("similar", {})):
                        assert http.get(path, params=name | more).status_code == 404
                for more in ({}, wide):
                    (result,) = http.post("related/batch", json={"urls": [node.url]} | more).json()["results"]
                    assert (result["found"], result["items"]) == (False, [])
                assert admin.session.http.get("related", params={"id": node.id}).is_success
            for path, query in (
                ("jsonld", {"url": "r1"}),
                ("similar", {"url": "r1"}),
                ("related", {"url": "r1"}),
                ("related", {"url": "/concepts/topics/a"} | wide),
            ):
                shown = http.get(path, params=query).text
                assert "/concepts/topics/a" in shown or "r2" in shown
                assert "hidden" not in shown
            api.combine()

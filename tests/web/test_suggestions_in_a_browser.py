import pytest
from playwright.sync_api import expect

from linkify import Client
from tests.harness.live import SITE


def test_an_admin_approves_the_suggestion_that_they_saw(site, people):
    page = people().accept(site.admin.actors.invite("admin").url)
    with Client(site.url, site.admin.actors.create("teacher", "person").key) as teacher:
        wanted = {"url": SITE + "video", "title": 'A "good" video'}
        video = teacher.session.send("POST", "resources/suggestions", json=wanted).json()["id"]
        page.goto("/admin/suggestions")
        teacher.resources.update(video, url=SITE + "other", title="Swapped", text="Unseen")
    page.get_by_role("button", name="Approve").click()
    page.get_by_text("Approved").wait_for()
    (live,) = site.admin.resources.list()
    assert (live.url, live.title, live.text) == (wanted["url"], wanted["title"], None)


@pytest.fixture
def teacher(site, people):
    """A page of someone who is no admin, on an install with a video and a concept that exercises assess."""
    site.admin.vocabularies.create(name="sections", relation="assesses")
    site.admin.concepts.create(vocabulary="sections", key="forces", label="Forces")
    site.admin.resources.create(url=SITE + "video", title="Pushes and pulls", kind="video")
    return people().accept(site.admin.actors.invite("teacher").url)


def suggest(page, name, kind):
    page.goto("/concepts/sections/forces")
    page.get_by_text("Suggest a resource").click()
    page.get_by_label("Address").fill(SITE + name)
    page.get_by_label("Title").fill(f"My {name}")
    page.get_by_label("Kind").select_option(kind)
    page.get_by_role("button", name="Suggest").click()
    return page.locator("#suggested")


def tags(site):
    return [(one.source.title, one.relation) for one in site.admin.links.list(vocabulary="sections")]


def test_a_known_address_is_tagged_only_on_request(site, teacher):
    told = suggest(teacher, "video", "exercise")
    expect(told).to_contain_text("already has this address, as Pushes and pulls")
    assert tags(site) == []
    told.get_by_role("button").click()
    expect(told).to_have_text("Your tag on Pushes and pulls counts as a vote.")
    assert tags(site) == [("Pushes and pulls", "teaches")]


def test_an_admin_sees_each_suggestions_concept_and_decides_one_at_a_time(site, people, teacher):
    for name, kind in (("quiz", "exercise"), ("film", "video")):
        expect(suggest(teacher, name, kind)).to_contain_text("An admin will look at it")
    admin = people()
    page = admin.accept(site.admin.actors.invite("admin").url)
    page.goto("/admin/suggestions")
    rows = page.locator(".rows > li")
    expect(rows).to_contain_text(["Assesses Forces", "Teaches Forces"])
    admin.check_accessibility()
    place = rows.last.bounding_box()
    rows.first.get_by_role("button", name="Reject").click()
    expect(rows.first).to_contain_text("Rejected")
    assert rows.last.bounding_box() == place
    assert [one.title for one in site.admin.resources.list(status="proposed")] == ["My film"]


def test_a_video_that_has_a_tag_teaches_it(site, teacher):
    (video,) = site.admin.resources.list()
    teacher.goto(f"/resources/{video.id}")
    teacher.get_by_label("What?").fill("Forces")
    teacher.get_by_role("option", name="Forces").click()
    teacher.get_by_role("button", name="Add", exact=True).click()
    teacher.get_by_role("heading", name="Teaches").wait_for()
    assert tags(site) == [("Pushes and pulls", "teaches")]

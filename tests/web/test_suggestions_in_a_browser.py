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
    page.get_by_text("No suggested resource waits").wait_for()
    (live,) = site.admin.resources.list()
    assert (live.url, live.title, live.text) == (wanted["url"], wanted["title"], None)

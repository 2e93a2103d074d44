import pytest

from tests.harness.live import SITE


@pytest.fixture
def stocked(api):
    """A combined course with some of everything, and the names and ids by which paths reach it."""
    api.course()
    admin, tagger = api.admin, api.actor("tagger")
    upload = tagger.upload([("r1", "a", 0.9), ("r2", "a", 0.8), ("r3", "b", 0.6)], "topics").upload
    api.actor("rival").upload([("r1", "a"), ("r2", "c"), ("r3", "c")], "topics")
    admin.links.create("r1", "a", relation="teaches", vocabulary="topics")
    admin.links.create("a", "b", relation="prerequisite_of", vocabulary="topics")
    admin.links.create("c", "b", relation="part_of", vocabulary="topics")
    admin.relations.create(name="likes")
    admin.resources.create(url=SITE + "notes", key="notes:course")
    link = tagger.links.create("r1", "a", vocabulary="topics")
    api.combine()
    api.worker()
    case = admin.session.http.get(f"{api.url}/ims/case/v1p1/CFDocuments").json()["CFDocuments"][0][
        "identifier"
    ]
    package = admin.session.http.get(f"{api.url}/ims/case/v1p1/CFPackages/{case}").json()
    return {
        "url": SITE + "r1",
        "scope": "about:topics",
        "vocabulary": "topics",
        "relation": "likes",
        "actor": "tagger",
        "resource": link.source.id,
        "concept": link.target.id,
        "link": link.id,
        "upload": upload,
        "job": tagger.jobs.start("tag", vocabulary="topics").id,
        "key": next(admin.keys.list("tagger")).id,
        "document": case,
        "item": package["CFItems"][0]["identifier"],
    }

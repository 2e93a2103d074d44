"""Search, gaps, review, exports, tagging and the pages can be limited to a collection."""

import re

import pytest

from linkify import ApiError
from linkify.consensus.tensor import Tensor
from linkify_algorithms.taggers.reading import read_task
from linkify_combiner.assessment import queue as combiner_queue
from testkit.servers import linkify
from tests.formats.openstax_books import book, exercise, module, zipped
from tests.harness.live import SITE

SCOPE = "about:topics"


@pytest.fixture
def admin(api, tmp_path):
    """`first` holds r3, r1 and r5, and `second` r2, r3 and r4. All but r5 are tagged."""
    api.course("r1 r2 r3 r4 r5")
    (tmp_path / "both.csv").write_text(
        "key,collection\nr3,first\nr1,first\nr5,first\nr2,second\nr3,second\nr4,second\n"
    )
    api.admin.import_file(tmp_path / "both.csv")
    api.actor("tagger").upload([("r1", "a"), ("r2", "a"), ("r3", "a"), ("r4", "b")], "topics")
    api.combine()
    return api.admin


def keys(items, field="node"):
    return sorted((getattr(one, field) if field else one).key for one in items)


def test_searches_answer_from_the_named_collections(admin):
    concept = "/concepts/topics/a"
    for more in ({}, {"trust": "tagger"}, {"descendants": True}, {"same_as": True}):
        assert keys(admin.related(concept, collection="first", **more)) == ["r1", "r3"]
    assert keys(admin.related(concept, collection=["first", "second"])) == ["r1", "r2", "r3"]
    assert keys(admin.related_batch([concept], collection="second")[0].items) == ["r2", "r3"]
    assert keys(admin.similar("r3", collection="second")) == ["r2"]
    assert keys(admin.search("r", collection="first"), None) == ["r1", "r3", "r5"]


def test_gaps_count_only_the_collections_resources(admin):
    assert keys(admin.gaps("concepts", "topics"), None) == ["c"]
    assert keys(admin.gaps("concepts", "topics", collection="first"), None) == ["b", "c"]
    assert keys(admin.gaps("resources", "topics", collection="first"), None) == ["r5"]
    assert admin.gaps("resources", "topics", collection="second") == []


def test_a_book_its_preface_and_its_chapters_are_no_gaps(api):
    api.course("")
    modules = {
        "m0": module("Preface", "<para>Welcome.</para>"),
        "m1": module("Adding", "<para>Count on.</para>" + exercise("e1", "Add 1 and 2.")),
    }
    api.admin.session.send("POST", "imports", {"filename": "sums.zip"}, body=zipped(book(modules)).getvalue)
    assert {"book", "preface", "chapter"} < {one.kind for one in api.admin.resources.list()}
    assert {one.kind for one in api.admin.gaps("resources", "topics")} == {"section", "exercise"}
    asked = api.admin.session.http.get(f"{api.url}/api/v1/gaps/resources?vocabulary=topics&kind=preface")
    assert [one["title"] for one in asked.json()["items"]] == ["Preface"]


def test_the_queue_has_a_collections_resources_even_beyond_its_length(api, admin, monkeypatch):
    monkeypatch.setattr(combiner_queue, "LENGTH", 1)
    admin.scopes.recombine(SCOPE)
    api.combine()
    assert len(admin.reviews.queue(SCOPE)) == 1
    for order in ("helpful", "finish"):
        assert keys(admin.reviews.queue(SCOPE, order, collection="second"), "resource") == ["r2", "r3", "r4"]
    assert [(one.concept.key, one.resources) for one in admin.reviews.batches(SCOPE, "first")] == [("a", 2)]
    taken = admin.session.send("POST", f"scopes/{SCOPE}/queue/next", json={"collection": "first"}).json()
    assert taken["resource"]["key"] in ("r1", "r3")


def test_disputes_are_those_of_the_collection(api, admin):
    for name, vote in (("ann", True), ("bob", False)):
        api.actor(name, "person", expert=True).links.create("r2", "a", vocabulary="topics", vote=vote)
    api.combine()
    assert [len(admin.reviews.disputes(SCOPE, name)) for name in ("first", "second")] == [0, 1]


def test_exports_hold_only_the_collection(admin):
    for matrix in (False, True):
        table = admin.scopes.export_tags(SCOPE, matrix=matrix, collection="first").decode()
        assert re.findall(r"r\d", table) == ["r1", "r3"]
    tensor = Tensor.from_bytes(admin.scopes.export_tensor(SCOPE, "first"))
    assert tensor.resources == [SITE + "r1", SITE + "r3"]


def test_a_misspelt_collection_is_an_error_everywhere(admin):
    for call in (
        lambda: admin.related("r1", collection="frist"),
        lambda: admin.similar("r1", collection="frist"),
        lambda: admin.search("r", collection="frist"),
        lambda: admin.gaps("concepts", "topics", collection="frist"),
        lambda: admin.reviews.queue(SCOPE, collection="frist"),
        lambda: admin.scopes.export_tags(SCOPE, collection="frist"),
        lambda: read_task(admin, "topics", collection="frist"),
    ):
        with pytest.raises(ApiError, match="No collection is named 'frist'"):
            call()


def test_taggers_take_a_collection_even_if_it_teaches_none_of_the_concepts(admin, tmp_path):
    for slug, id in (("sums", "m1"), ("shapes", "m2")):
        files = book({id: module(slug, exercise("e", "Solve it."), objectives=["Solve"])}, slug=slug)
        (tmp_path / "book.zip").write_bytes(zipped(files).getvalue())
        admin.import_file(tmp_path / "book.zip")

    def tagged(collection):
        urls = read_task(admin, "sums-objectives", collection=collection).wanted
        return sorted(next(admin.resources.list(url=url)).key for url in urls)

    assert tagged(None) == ["m1#e", "r1", "r2", "r3", "r4", "r5"]
    assert tagged("shapes") == ["m2#e"]
    assert tagged("first") == ["r1", "r3", "r5"]


def test_pages_take_a_collection(api, admin):
    def shown(path):
        page = admin.session.http.get(api.url + path, headers={"Accept": "text/html"}).raise_for_status()
        return re.findall(r">(r\d|[abc])</a>", page.text)

    assert shown("/browse?collection=first") == ["r3", "r1", "r5"]
    assert shown("/browse?collection=second&q=r") == ["r2", "r3", "r4"]
    assert shown("/browse?collection=") == ["r1", "r2", "r3", "r4", "r5"]
    assert shown("/gaps?gap=untagged&collection=first") == ["r5"]
    assert shown("/gaps?gap=untagged&collection=second") == []
    assert shown("/review/batches?collection=first") == ["a"]


def test_the_commands(api, admin):
    def run(*words):
        return linkify(*words, url=api.url).stdout

    run("collection", "rename", "first", "mine")
    assert re.findall(r"/(r\d)", run("collection", "show", "mine")) == ["r3", "r1", "r5"]
    assert run("export", "resources", "--collection", "mine").splitlines()[:2] == [
        "url,key,title,kind,text",
        f"{SITE}r3,r3,r3,exercise,",
    ]
    assert re.findall(r"/(r\d)", run("gaps", "resources", "--vocabulary=topics", "--collection=mine")) == [
        "r5"
    ]
    run("collection", "delete", "second")
    assert run("collection", "list").split()[3:] == ["mine", "3", "exercise", "3"]

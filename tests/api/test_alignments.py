"""A collection keeps its grades or strands in each vocabulary."""

import pytest

from linkify import ApiError
from linkify.schemas.nodes import Node
from linkify_api.alignments import service as alignments
from tests.harness.live import SITE


@pytest.fixture
def put(api, tmp_path):
    def put(text, *arguments, **settings):
        (tmp_path / "table.csv").write_text(text)
        return api.admin.import_file(tmp_path / "table.csv", *arguments, **settings)

    put("key,label\n6.RP.A.1,Ratios\n6.G.A.1,Area\n7.G.B.4,Circles\n8.F.A.1,Functions\n", "maths")
    return put


def course(put, name):
    return put(f"url,title\n{SITE}shared,Shared\n", collection=name)


def stored(api, name):
    return {one.vocabulary: one.within for one in api.admin.collections.alignments(name)}


def test_limits_are_checked_stored_and_replaced(api, put):
    course(put, "course")
    collections = api.admin.collections
    assert collections.align("course", "maths", ["grade", "6.RP, 7"]).leaves == 2
    with pytest.raises(ApiError, match="it has 6, 7, 8"):
        collections.align("course", "maths", ["9"])
    assert stored(api, "course") == {"maths": ["6.RP", "7"]}
    assert collections.align("course", "maths").leaves == 4
    collections.unalign("course", "maths")
    assert stored(api, "course") == {}
    with pytest.raises(ApiError, match="not aligned"):
        collections.unalign("course", "maths")


def test_an_alignment_follows_an_undo_a_rename_and_deletions(api, put):
    admin, upload = api.admin, course(put, "course").upload
    admin.collections.align("course", "maths", ["6", "8.F.A.1"])
    admin.undo(admin.undo(upload).upload)
    admin.collections.rename("course", "renamed")
    admin.concepts.delete(next(one.id for one in admin.concepts.list() if one.key == "8.F.A.1"))
    (found,) = admin.collections.alignments("renamed")
    assert (found.within, found.lost, found.leaves) == (["6"], ["8.F.A.1"], 2)
    admin.collections.delete("renamed")
    course(put, "renamed")
    assert stored(api, "renamed") == {}
    admin.collections.align("renamed", "maths", ["6"])
    admin.vocabularies.delete("maths")
    admin.vocabularies.create(name="maths")
    assert stored(api, "renamed") == {}


def test_a_resource_has_the_limits_of_all_its_aligned_collections(api, put):
    for name in ("first", "second", "third"):
        course(put, name)
    resource = next(api.admin.collections.resources("first")).id

    def limits():
        return sorted(api.db.read_now(alignments.within_for_resource, resource, "maths"))

    assert limits() == []
    api.admin.collections.align("first", "maths", "6.RP")
    api.admin.collections.align("second", "maths", "7")
    assert limits() == ["6.RP", "7"]
    api.admin.collections.align("third", "maths")
    assert limits() == []


def test_a_search_for_a_resource_lists_its_grades_first_but_for_an_exact_match(api, put):
    put("key,label\n5.G.B.3,Angles\n5.G.B.4,Angles add\n7.G.B.5,Facts about angles\n", "maths")
    course(put, "course")
    resource = next(api.admin.collections.resources("course")).id

    def found(words):
        wanted = {"q": words, "vocabulary": "maths", "for_resource": resource}
        pages = api.admin.session.pages(Node, "search", wanted | {"limit": 1})
        return [one.key for one in pages]

    assert found("angle") == ["5.G.B.3", "5.G.B.4", "7.G.B.5"]
    api.admin.collections.align("course", "maths", "7")
    assert found("angle") == ["7.G.B.5", "5.G.B.3", "5.G.B.4"]
    assert found("angles") == ["5.G.B.3", "7.G.B.5", "5.G.B.4"]

"""Imports make collections, and merges, deletions, undos and backups keep them right."""

import pytest

from linkify import ApiError
from linkify_api.backups.service import back_up, restore
from linkify_api.collections.membership import arranged
from tests.formats.openstax_books import book, exercise, module, zipped
from tests.harness.live import SITE


@pytest.fixture
def put(api, tmp_path):
    def put(keys, name="bank.csv", client=None, **settings):
        rows = "".join(f"{SITE}{key},{key},{key}\n" for key in keys.split())
        (tmp_path / name).write_text(keys if "," in keys else f"url,key,title\n{rows}")
        return (client or api.admin).import_file(tmp_path / name, **settings)

    return put


@pytest.fixture
def edition(api, tmp_path):
    def edition(ids, **settings):
        modules = {id: module(f"About {id}", exercise("e", f"Solve {id}.")) for id in ids.split()}
        (tmp_path / "book.zip").write_bytes(zipped(book(modules)).getvalue())
        return api.admin.import_file(tmp_path / "book.zip", force=True, **settings)

    return edition


def held(api):
    collections = api.admin.collections
    found = {}
    for one in collections.list():
        keys = [each.key for each in collections.resources(one.name)]
        assert one.resources == len(keys)
        found[one.name] = " ".join(key for key in keys if not key.startswith(("book:", "chapter:")))
    return found


@pytest.mark.parametrize(
    ("order", "listed", "expected"),
    [
        ("", "aba", "ab"),
        ("ab", "c", "abc"),
        ("abc", "ca", "cba"),
        ("abc", "xbyc", "axbyc"),
        ("abc", "b", "abc"),
    ],
)
def test_an_import_orders_what_it_lists_and_leaves_the_rest(order, listed, expected):
    assert "".join(arranged(list(order), listed)) == expected


def test_a_table_fills_the_collection_of_its_name_its_option_or_its_column(api, put):
    assert put("c a", "Géométrie 3.csv").collections == ["geometrie-3"]
    assert put("d", dry_run=True).collections == ["bank"]
    put("a b", collection="course")
    put("d", collection="course")
    put("key,collection\na,Grade 3\nb,two\nc,\na,two\n", "mixed.csv")
    expected = {"geometrie-3": "c a", "course": "a b d", "grade-3": "a", "two": "b a", "mixed": "c"}
    assert held(api) == expected
    with pytest.raises(ApiError, match="lists none"):
        put("key,label\nx,X\n", vocabulary="topics", collection="course")
    with pytest.raises(ApiError, match="Did you mean 'course'"):
        list(api.admin.resources.list(collection="coursee"))


def test_an_edition_replaces_its_own_part_of_every_collection_that_holds_the_book(api, put, edition):
    (slug,) = edition("m1 m2", vocabulary="other-name").collections
    assert next(api.admin.resources.list(kind="book")).url.endswith(f"/{slug}")
    edition("m1 m2", vocabulary="other-name", collection="course")
    put("quiz", collection="course")
    api.admin.collections.rename(slug, "text")
    second = edition("m1 m3", vocabulary="other-name")
    assert held(api) == {"text": "m1 m1#e m3 m3#e", "course": "m1 m1#e m3 m3#e quiz"}
    api.admin.undo(second.upload)
    assert held(api) == {"text": "m1 m1#e m2 m2#e", "course": "m1 m1#e m2 m2#e quiz"}


def test_an_undo_leaves_what_the_other_imports_would_have_made(api, put):
    first, second = put("a b c"), put("c b d")
    assert held(api) == {"bank": "a c b d"}
    undo = api.admin.undo(first.upload)
    assert held(api) == {"bank": "c b d"}
    assert api.admin.undo(second.upload).counts["collections"].removed == 1
    assert held(api) == {}
    api.admin.undo(undo.upload)
    assert held(api) == {"bank": "a b c"}
    once, _ = put("e"), put("e")
    api.admin.undo(once.upload)
    assert held(api) == {"bank": "a b c e"}


def test_merges_and_deletions_hold_through_an_undo_and_a_backup(api, put, tmp_path):
    put("a b c d")
    put("x a", "other.csv")
    put("x d", "both.csv")
    last = put("e")
    api.admin.merge("x", "d")
    api.admin.merge("b", "a")
    api.admin.resources.delete(next(api.admin.resources.list(url="c")).id)
    expected = {"bank": "a d e", "other": "d a", "both": "d"}
    assert held(api) == expected
    with (tmp_path / "backup").open("wb") as out:
        api.db.read_now(back_up, out, lambda *_: None)
    api.admin.undo(last.upload)
    assert held(api) == expected | {"bank": "a d"}
    restore(api.db, tmp_path / "backup", lambda *_: None, force=True)
    assert held(api) == expected


def test_deleting_a_collection_keeps_its_resources_and_frees_its_name(api, put):
    put("a b")
    put("b", "other.csv")
    with pytest.raises(ApiError, match="exists already"):
        api.admin.collections.rename("bank", "other")
    api.admin.collections.delete("bank")
    assert [one.key for one in api.admin.resources.list()] == ["a", "b"]
    put("c")
    assert held(api) == {"bank": "c", "other": "b"}


def test_a_site_changes_only_its_own_collections(api, put):
    site = api.actor("school", "site")
    put("a")
    put("b", client=site)
    put("c", client=site)
    assert held(api) == {"bank": "a", "bank-2": "b c"}
    for refused in (
        lambda: put("d", client=site, collection="bank"),
        lambda: site.collections.delete("bank"),
    ):
        with pytest.raises(ApiError, match="Only an admin or its owner"):
            refused()
    assert site.collections.rename("bank-2", "ours").resources == 2
    assert not list(api.admin.resources.list(url="d"))


def test_an_export_is_in_order_and_imports_unchanged(api, put):
    put("a")
    put(f'url,key,title,kind,text\n{SITE}b,b,=1+1,video,"x, y"\n{SITE}a,a,a,,\n', collection="course")
    text = api.admin.collections.export("course").decode()
    assert text == f'url,key,title,kind,text\n{SITE}b,b,\'=1+1,video,"x, y"\n{SITE}a,a,a,resource,\n'
    assert put(text, "copy.csv").lines() == ["resources: 2 unchanged"]

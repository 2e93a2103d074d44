"""An undo leaves what would be there had the upload never been made."""

from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from alembic.migration import MigrationContext
from alembic.operations import Operations

from linkify.formats.catalog import VocabularyRow
from linkify_api.backups.service import back_up, restore
from linkify_api.db.tables import journal, uploads
from linkify_api.imports.sharing import move_tags
from linkify_api.ledger.history import forget
from linkify_migrations.versions import r0004_journal as journal_migration
from tests.harness.checks import refused
from tests.harness.live import SITE


@pytest.fixture
def table(tmp_path):
    def write(text):
        (file := tmp_path / "table.csv").write_text(text)
        return file

    return write


def keys(api, vocabulary="topics"):
    return {concept.key for concept in api.admin.concepts.list(vocabulary=vocabulary)}


def test_a_corrected_file_outlives_the_undo_of_the_first(api):
    api.course(resources="r1 r2 r3 r4 r5")
    expert, right = api.actor("expert", "person", expert=True), [(f"r{n}", "a") for n in range(1, 5)]
    api.actor("tagger").upload([("r5", "b")], "topics")
    first = expert.upload([*right, ("r5", "b")], "topics")
    expert.upload([*right, ("r5", "c")], "topics")
    corrected = api.said()
    assert "Nothing has changed" in expert.undo(first.upload).notes[0]
    assert api.said() == corrected
    api.combine()
    assert [link.node.key for link in expert.related("r5")] == ["c"]


def test_a_later_review_still_replaces_what_the_undone_upload_had_replaced(api):
    api.course()
    api.admin.upload([("r1", "a")], "topics")
    second = api.admin.upload([("r1", "b")], "topics")
    api.admin.reviews.give("about:topics", "r1", ["c"])
    api.admin.undo(second.upload)
    assert api.yeses() == {("admin", "r1", "c")}


def test_an_undo_follows_merges_and_touches_each_actor_of_the_file(api, table):
    api.course()
    api.admin.upload(table("actor,resource,concept\nx,r1,a\ny,r1,c\n"), "topics", create=True)
    bad = api.admin.upload(table("actor,resource,concept\nx,r1,c\ny,r1,a\n"), "topics")
    api.admin.merge("a", "b", vocabulary="topics")
    api.admin.merge("r1", "r2")
    api.admin.undo(bad.upload)
    assert api.yeses() == {("x", "r2", "b"), ("y", "r2", "c")}


def test_an_undo_follows_the_tags_that_an_import_moved(api):
    api.course()
    teacher = api.actor("teacher", "person")
    teacher.upload([("r1", "a")], "topics")
    bad = teacher.upload([("r1", "b")], "topics")
    old, new = (node.id for node in api.admin.resources.list(2))
    api.db.write_now(move_tags, SimpleNamespace(vocabularies=[VocabularyRow("topics")]), {old: new})
    teacher.undo(bad.upload)
    assert api.yeses() == {("teacher", "r2", "a")}


def test_what_an_upload_made_goes_and_returns_with_it(api, table):
    file = table(f"actor,resource,concept\nx,{SITE}new,stray\n")
    made = api.admin.upload(file, "fresh", create=True)
    api.combine()
    undone = api.admin.undo(made.upload)
    assert {things for things, counts in undone.counts.items() if counts.removed} == set(made.counts)
    admin = api.admin
    assert [*admin.vocabularies.list(), *admin.resources.list(), *admin.scopes.list()] == []
    assert "x" not in [actor.name for actor in admin.actors.list()]
    redone = admin.undo(undone.upload)
    api.combine()
    assert api.yeses("about:fresh") == {("x", "new", "stray")}
    assert [link.node.key for link in admin.related(SITE + "new")] == ["stray"]

    undone = admin.undo(redone.upload)
    admin.upload(file, "fresh", create=True)
    with refused(409, "made anew"):
        admin.undo(undone.upload)


def test_what_has_been_used_stays_until_its_last_use_is_undone(api):
    api.course()
    admin, tagger = api.admin, api.actor("tagger")
    names = ["stray", "voted", "edited", "asked", "survivor"]
    bad = admin.upload([("r1", name) for name in names], "topics", create=True)
    later = tagger.upload([("r2", "voted")], "topics")
    ids = {concept.key: concept.id for concept in admin.concepts.list(vocabulary="topics")}
    admin.concepts.update(ids["edited"], description="Ours.")
    admin.concepts.create(vocabulary="topics", key="asked")
    admin.merge("c", "survivor", vocabulary="topics")
    admin.reviews.give("about:topics", "r3", ["a"])
    assert admin.undo(bad.upload).notes[0].startswith("4 of")
    assert keys(api) == {"a", "b", *names[1:]} == {concept for *_, concept in api.said()}
    undone = tagger.undo(later.upload)
    assert "voted" not in keys(api)
    tagger.undo(undone.upload)
    assert ("tagger", "r2", "voted") in api.yeses()


def test_an_actor_with_a_key_and_an_edited_vocabulary_stay(api, table):
    made = api.admin.upload(table(f"actor,resource,concept\nx,{SITE}new,a\n"), "fresh", create=True)
    actor = api.client(api.admin.keys.create("x").key)
    api.admin.vocabularies.update("fresh", title="Ours")
    api.admin.undo(made.upload)
    assert (actor.vocabularies.get("fresh").title, keys(api, "fresh")) == ("Ours", set())


def test_an_import_gives_back_what_it_overwrote_but_for_later_edits(api, table):
    api.course()
    admin = api.admin
    rows = "".join(f"{SITE}moved/{key},{key},Wrong,7\n" for key in ("r1", "r2"))
    bad = admin.import_file(table(f"url,key,title,minutes\n{rows}"))
    ids = {node.key: node.id for node in admin.resources.list()}
    admin.resources.update(ids["r2"], title="Edited")
    admin.import_file(table(f"url,minutes\n{SITE}moved/r1,7\n"))
    admin.undo(bad.upload)
    assert [(node.url, node.title, node.minutes) for node in admin.resources.list(2)] == [
        (SITE + "r1", "r1", 7),
        (SITE + "r2", "Edited", None),
    ]
    assert admin.search("wrong") == []
    with refused(404):
        admin.related(SITE + "moved/r2")


def test_an_edition_is_undone_whole_and_can_be_imported_again(api, tmp_path):
    def edition(title, concepts):
        top = "https://example.org/scheme"
        lines = [
            "@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix dct: <http://purl.org/dc/terms/> .",
            f'<{top}> a skos:ConceptScheme ; dct:title "{title}" .',
            *(
                f'<{top}/{key}> a skos:Concept ; skos:inScheme <{top}> ; skos:prefLabel "{key}"'
                + (f" ; skos:broader <{top}/{parent}> ." if parent else " .")
                for key, parent in concepts.items()
            ),
        ]
        (file := tmp_path / "scheme.ttl").write_text("\n".join(lines))
        return api.admin.import_file(file, "topics")

    def state():
        links = {(link.source.title, link.target.title) for link in api.admin.links.list() if link.yes}
        titles = {node.title for node in api.admin.concepts.list(vocabulary="topics")}
        return api.admin.vocabularies.get("topics").title, titles, links

    first = edition("First", {"a": None, "b": "a", "c": "a", "d": None})
    before, changes = state(), ("Second", {"a": None, "b": None, "c": "b", "e": "a"})
    second, after = edition(*changes), state()
    assert after == ("Second", set("abce"), {("c", "b"), ("e", "a")})
    api.admin.undo(second.upload)
    assert state() == before == ("First", set("abcd"), {("b", "a"), ("c", "a")})
    third = edition(*changes)
    assert state() == after
    api.admin.undo(first.upload)
    assert state() == after
    api.admin.undo(third.upload)
    assert list(api.admin.vocabularies.list()) == []
    assert "authors" not in [actor.name for actor in api.admin.actors.list()]


def test_an_undo_that_needs_purged_history_is_refused(api, tmp_path):
    api.course()
    first, second = (api.admin.upload([("r1", tag)], "topics").upload for tag in "ab")
    api.admin.undo(first)
    for table, column in ((journal, journal.c.staging_id), (uploads, uploads.c.id)):
        api.db.write_now(sa.Connection.execute, table.update().where(column == first).values(at=0))
    forget(api.db, 30)
    with refused(410, "no longer kept"):
        api.admin.undo(second)
    with (file := tmp_path / "backup").open("wb") as out:
        api.db.read_now(back_up, out, lambda *_: None)
    restore(api.db, file, lambda *_: None, force=True)
    assert api.yeses() == {("admin", "r1", "b")}


def as_before_the_journal(api):
    """Leaves the database as the migration finds it, and migrates."""

    def migrate(conn):
        conn.execute(sa.text("DROP TABLE journal"))
        conn.execute(sa.text("ALTER TABLE uploads DROP COLUMN undoes"))
        with Operations.context(MigrationContext.configure(conn)):
            journal_migration.upgrade()

    api.db.write_alone_now(migrate)


def test_uploads_from_before_the_journal_are_undone_where_that_is_sure(api):
    api.course()
    admin = api.admin
    first = admin.upload([("r1", "a"), ("r2", "a")], "topics").upload
    second = admin.upload([("r1", "a"), ("r2", "b")], "topics").upload
    admin.links.create("r3", "c", vocabulary="topics")
    as_before_the_journal(api)
    with refused(409, f"upload {second} may have restated"):
        admin.undo(first)
    admin.merge("a", "c", vocabulary="topics")
    assert "earlier release" in admin.undo(second).notes[0]
    assert api.yeses() == {("admin", resource, "c") for resource in ("r1", "r2", "r3")}
    admin.upload([("r1", "c")], "topics")
    admin.undo(first)
    assert api.yeses() == {("admin", resource, "c") for resource in ("r1", "r3")}


def test_an_upload_that_was_merged_before_the_journal_is_refused(api):
    api.course()
    upload = api.admin.upload([("r1", "a")], "topics").upload
    api.admin.merge("a", "b", vocabulary="topics")
    as_before_the_journal(api)
    with refused(409, "merge"):
        api.admin.undo(upload)

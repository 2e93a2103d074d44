"""Books that share module ids, people's edits under later imports, and reworded objectives."""

import json

import pytest

from testkit.servers import linkify
from tests.formats.openstax_books import book, exercise, module, zipped
from tests.harness.checks import refused
from tests.harness.live import SITE

SCOPE = "assesses:sums-objectives"
sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def one_section(slug, title, uuid, language="en", id="m1", objectives=("Count",)):
    content = f"<para>All about {title}.</para>" + exercise("e1", f"{title}?") + exercise("e2", "Why?")
    section = module(title, content, objectives=objectives, uuid=uuid)
    return book({id: section}, slug=slug, language=language)


def sums(*objectives):
    return one_section("sums", "Adding", "u1", objectives=objectives or ("Add integers", "Round", "Count"))


def page(slug, title):
    return f"https://openstax.org/books/{slug}/pages/1-1-{title}"


def resource(api, name):
    (found,) = api.admin.resources.list(url=name)
    return found


def concept(api, key, vocabulary="sums-objectives"):
    (found,) = api.admin.concepts.list(vocabulary=vocabulary, key=key)
    return found


def only_unchanged(receipt):
    return {what for counts in receipt.counts.values() for what, count in counts if count} == {"unchanged"}


def links_from(api, node):
    return {
        (link.relation, link.target.vocabulary or link.target.key)
        for link in api.admin.links.list(source=node.url)
    }


@pytest.fixture
def load(api, tmp_path):
    def load(content, name="book.zip", *args, **options):
        data = content.encode() if isinstance(content, str) else zipped(content).getvalue()
        (tmp_path / name).write_bytes(data)
        return api.admin.import_file(tmp_path / name, *args, **options)

    return load


@pytest.mark.parametrize(
    ("first", "uuid", "language"), [("u1", "u2", "en"), ("u1", "u1", "es"), (None, None, "en")]
)
def test_another_book_or_a_translation_with_the_same_ids_is_stored_apart(api, load, first, uuid, language):
    books = [one_section("sums", "Adding", first), one_section("other", "Sumar", uuid, language)]
    load(books[0])
    assert "'m1@other'" in load(books[1]).notes[0]
    for slug, title, suffix in (("sums", "adding", ""), ("other", "sumar", "@other")):
        section, question = resource(api, page(slug, title)), resource(api, page(slug, title) + "#e1")
        assert (section.key, question.key) == ("m1" + suffix, "m1#e1" + suffix)
        assert question.text == title.title() + "?"
        assert links_from(api, question) == {("part_of", "m1" + suffix), ("assesses", f"{slug}-sections")}
        assert concept(api, "m1", f"{slug}-sections").uri == "urn:openstax:m1" + suffix
    assert all(only_unchanged(load(one)) for one in books)


@pytest.mark.parametrize(("uuid", "id"), [("u1", "m1"), ("u1", "m9"), (None, "m1")])
def test_books_share_a_module_that_is_really_the_same(api, load, uuid, id):
    load(one_section("sums", "Adding", uuid))
    load(sibling := one_section("more", "Adding", uuid, id=id))
    assert resource(api, page("more", "adding")).id == resource(api, id).id == resource(api, "m1").id
    assert only_unchanged(load(sibling))


def test_two_translations_share_a_module_whose_key_the_original_holds(api, load):
    load(sums())
    for slug in ("uno", "dos"):
        load(one_section(slug, "Sumar", "u1", "es"))
    assert resource(api, page("dos", "sumar")).key == resource(api, "m1@dos").key == "m1@uno"


def test_a_shared_module_that_its_first_book_drops_passes_to_the_other(api, load):
    load(sums())
    load(sibling := one_section("more", "Adding", "u1"))
    load(one_section("sums", "Other", "u2", id="m2"), force=True)
    load(sibling)
    assert resource(api, "m1").url == page("more", "adding")


@sqlite_only
@pytest.mark.parametrize("names", [("philosophy", "python"), ("calculus", "calculo")])
def test_real_books_with_the_same_ids_are_both_whole(api, data, names):
    for name in names:
        counts = api.admin.import_file(data / "books/first-chapters" / name).counts["resources"]
        assert (counts.added > 0, counts.unchanged, counts.changed) == (True, 0, 0)
    assert all(only_unchanged(api.admin.import_file(data / "books/first-chapters" / name)) for name in names)


def test_every_edit_outlives_a_book_until_an_admin_overwrites_it(api, load):
    load(sums())
    section, objective = resource(api, "m1"), concept(api, "m1-round")
    vocabulary = api.admin.vocabularies.get("sums-objectives")
    edited = [
        api.admin.resources.update(
            section.id, url=SITE + "a", key="mine", title="Mine", kind="lesson", text="Text", minutes=40
        ),
        api.admin.resources.update(resource(api, "m1#e1").id, status="retired"),
        api.admin.concepts.update(
            objective.id, key="r", label="Estimate", aliases=["guess"], description="Roughly", uri="urn:x:r"
        ),
        api.admin.concepts.update(concept(api, "m1-count").id, status="retired"),
    ]
    api.admin.vocabularies.update(vocabulary.name, title="Our aims")

    def now():
        return [(api.admin.concepts if one.vocabulary else api.admin.resources).get(one.id) for one in edited]

    receipt = load(sums())
    assert only_unchanged(receipt)
    assert "4 nodes keep people's edits" in receipt.notes[0]
    assert now() == edited
    assert api.admin.vocabularies.get(vocabulary.name).title == "Our aims"
    overwriting = load(sums(), overwrite_edits=True)
    assert (now()[0], now()[2], now()[1].status, now()[3].status) == (section, objective, "live", "live")
    assert api.admin.vocabularies.get(vocabulary.name).title == vocabulary.title
    api.admin.undo(overwriting.upload)
    assert only_unchanged(load(sums()))
    assert (now(), api.admin.vocabularies.get(vocabulary.name).title) == (edited, "Our aims")


def test_edits_that_an_undo_brings_back_outlive_imports_beside_later_edits(api, load):
    load(sums())
    section = api.admin.resources.update(resource(api, "m1").id, title="Mine")
    api.admin.vocabularies.update("sums-objectives", title="Our aims")
    upload = load(sums(), overwrite_edits=True).upload
    api.admin.resources.update(section.id, minutes=40)
    api.admin.vocabularies.update("sums-objectives", description="For year 5")
    for _ in range(3):  # Undone, brought back, and undone again.
        upload = api.admin.undo(upload).upload
    load(sums())
    section, vocabulary = resource(api, "m1"), api.admin.vocabularies.get("sums-objectives")
    assert (section.title, section.minutes) == ("Mine", 40)
    assert (vocabulary.title, vocabulary.description) == ("Our aims", "For year 5")


def test_an_undone_table_leaves_its_fields_to_the_next_edition(api, load):
    load(sums())
    table = load("url,title\nm1,Wrong\n", "t.csv")
    api.admin.resources.update(resource(api, "m1").id, minutes=40)
    api.admin.undo(table.upload)
    load(one_section("sums", "Summing", "u1", objectives=("Add integers", "Round", "Count")))
    assert (resource(api, "m1").title, resource(api, "m1").minutes) == ("1.1 Summing", 40)


def test_an_edition_still_changes_what_nobody_edited(api, load):
    load(sums())
    api.admin.resources.update(resource(api, "m1").id, minutes=40, url=SITE + "a")
    load(one_section("sums", "Summing", "u1", objectives=("Add integers", "Round", "Count")))
    section = resource(api, page("sums", "summing"))
    assert (section.title, section.minutes, section.url) == ("1.1 Summing", 40, SITE + "a")


def test_what_an_admin_revived_stays_live_while_editions_lack_it(api, load):
    load(sums())
    kept = concept(api, "m1-count").id
    load(shorter := sums("Add integers", "Round"))
    api.admin.concepts.update(kept, status="live")
    load(shorter)
    assert api.admin.concepts.get(kept).status == "live"


def test_a_table_edits_a_book_and_yields_to_edits_by_hand(api, load):
    load(sums())
    api.admin.resources.update(resource(api, "m1").id, title="Mine")
    for minutes in (30, 35):
        load(f"url,title,minutes\nm1,Table's,{minutes}\n", "minutes.csv")
        load(sums())
        assert (resource(api, "m1").title, resource(api, "m1").minutes) == ("Mine", minutes)


def test_an_edit_outlives_the_table_that_made_the_concept(api, load):
    load(table := "key,label,aliases\na,Adding,sums\n", "c.csv", "topics")
    edited = api.admin.concepts.update(concept(api, "a", "topics").id, label="Addition", aliases=["plus"])
    assert only_unchanged(load(table, "c.csv", "topics"))
    assert concept(api, "a", "topics") == edited


def test_a_standard_adds_and_drops_aliases_beside_a_persons(api, load):
    def standard(*aliases):
        return (
            "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n<http://x.example/a> a skos:Concept;"
            f' skos:notation "a"; skos:prefLabel "Adding"; skos:altLabel {", ".join(map(json.dumps, aliases))} .'
        )

    load(standard("stays", "unwanted", "dropped"), "s.ttl", "topics")
    api.admin.concepts.update(concept(api, "a", "topics").id, aliases=["stays", "dropped", "mine"])
    load(standard("stays", "unwanted", "new"), "s.ttl", "topics")
    assert set(concept(api, "a", "topics").aliases) == {"stays", "mine", "new"}


def test_a_book_keeps_the_minutes_of_a_page_that_was_added_before_it(api, load):
    api.admin.resources.create(url=page("sums", "adding"), minutes=25)
    for _ in range(2):
        load(sums())
        assert (resource(api, "m1").title, resource(api, "m1").minutes) == ("1.1 Adding", 25)


def test_only_its_owner_overwrites_an_edit(api, load, tmp_path):
    load(sums())
    api.admin.resources.update(resource(api, "m1").id, title="Mine")
    (table := tmp_path / "t.csv").write_text("url,title\nm1,Theirs\n")
    with refused(403):
        api.actor("teacher", "person").import_file(table, overwrite_edits=True)


@pytest.fixture
def expert(api, load):
    load(sums())
    expert = api.actor("expert", "person", expert=True)
    expert.upload([("m1#e1", "m1-add-integers"), ("m1#e2", "m1-add-integers")], "sums-objectives")
    return expert


def reviewed(api):
    return {concept for actor, _, concept in api.yeses(SCOPE) if actor == "expert"}


def reworded(api, client):
    api.combine()
    return {
        item.resource.key: [one.concept.key for one in item.candidates]
        for item in client.reviews.queue(SCOPE)
        if item.reason == "reworded"
    }


def test_an_objective_in_nearly_the_same_words_keeps_its_reviews(api, load, expert):
    counts = load(sums("Add the integer.", "Round", "Count")).counts["concepts"]
    assert (counts.added, counts.retired) == (0, 0)
    assert reviewed(api) == {"m1-add-the-integer"} == {concept(api, "m1-add-integers").key}


def test_an_objective_that_moves_to_another_section_keeps_its_reviews(api, load, expert):
    moved = {"m2": module("More", objectives=["Add integers"], uuid="u2")}
    load(book({"m1": sums("Round", "Count")["modules/m1/index.cnxml"]} | moved))
    assert reviewed(api) == {"m2-add-integers"}


def test_an_objective_in_other_words_waits_for_an_admin_who_merges_the_pair(api, load, expert):
    receipt = load(edition := sums("Find sums of integers", "Round", "Count"))
    assert "'m1-add-integers'" in receipt.notes[0]
    (pair,) = api.admin.twins("sums-objectives")
    assert (pair.first.key, pair.second.key) == ("m1-add-integers", new := "m1-find-sums-of-integers")
    assert reworded(api, expert) == {"m1#e1": [new], "m1#e2": [new]}
    api.admin.merge(pair.first.id, pair.second.id)
    assert only_unchanged(load(edition))
    assert (reviewed(api), reworded(api, expert), list(api.admin.twins("sums-objectives"))) == ({new}, {}, [])


def test_an_objective_with_another_meaning_takes_no_reviews_and_its_resources_are_reviewed_again(
    api, load, expert
):
    load(sums("Subtract integers", "Round", "Count"))
    (pair,) = api.admin.twins("sums-objectives")
    api.admin.links.create(pair.first.id, pair.second.id, relation="same_as", vote=False)
    assert (reviewed(api), list(api.admin.twins("sums-objectives"))) == (set(), [])
    expert.reviews.give(SCOPE, "m1#e1", ["m1-round"])
    assert list(reworded(api, expert)) == ["m1#e2"]
    load(sums("Take integers away", "Round", "Count"))
    assert reworded(api, expert) == {"m1#e2": ["m1-take-integers-away"]}


def test_undoing_an_edition_ends_its_rewordings_and_leaves_edits(api, load, expert):
    api.admin.resources.update(resource(api, "m1").id, title="Mine")
    api.admin.undo(load(sums("Find sums of integers", "Round", "Count")).upload)
    assert (reviewed(api), reworded(api, expert)) == ({"m1-add-integers"}, {})
    assert list(api.admin.twins("sums-objectives")) == []
    assert only_unchanged(load(sums()))
    assert resource(api, "m1").title == "Mine"


@sqlite_only
def test_the_command_imports_each_book_of_a_zip_though_one_fails(api, tmp_path):
    files = sums() | one_section("more", "More", "u2", id="m2") | one_section("broken", "Less", "u3", id="m3")
    del files["modules/m3/index.cnxml"]
    (path := tmp_path / "bundle.zip").write_bytes(zipped(files).getvalue())

    def run(*options):
        done = linkify("import", path, *options, url=api.url, check=False)
        return done.returncode, done.stderr, {one.name for one in api.admin.collections.list()}

    _, said, imported = run("--collection", "maths")
    assert ("give --book with one of: broken, more, sums" in said, imported) == (True, set())
    _, said, imported = run("--book", "most")
    assert ("no book 'most'" in said, imported) == (True, set())
    status, said, imported = run()
    assert (status, "1 of 3 books failed: broken" in said, imported) == (1, True, {"more", "sums"})

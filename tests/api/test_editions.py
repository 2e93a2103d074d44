"""Importing a whole work, and its later editions."""

import json
from dataclasses import replace

import pytest

from linkify.formats.catalog import (
    OUTSIDE,
    Catalog,
    ConceptRow,
    LinkRow,
    ResourceRow,
    VocabularyRow,
    concept_path,
)
from linkify.schemas.uploads import ImportOptions
from linkify_api.caller import Caller
from linkify_api.imports.service import import_catalog
from linkify_api.problems import ConflictError
from tests.api.test_uploads import stored
from tests.harness.live import SITE


def edition(concepts, exercises, name="book"):
    """Concepts are (key, uri); exercises are (key, page, concept)."""
    return Catalog(
        "book.zip",
        [ConceptRow(0, key, name, f"About {uri}", uri=uri, codes=[f"short-{key}"]) for key, uri in concepts],
        [ResourceRow(0, SITE + page, key, "exercise", key=key) for key, page, _ in exercises],
        [
            LinkRow(0, key, concept_path(name, concept), "assesses")
            for key, _, concept in exercises
            if concept
        ],
        [VocabularyRow(name, "The book", relation="assesses")],
        f"book:{name}",
    )


FIRST = edition(
    [("1", "u:a"), ("2", "u:b"), ("3", "u:c")], [("e1", "p1", "1"), ("e2", "p2", "2"), ("e3", "p3", "3")]
)
SCOPE = "assesses:book"


@pytest.fixture
def load(api):
    def load(catalog, **options):
        admin = Caller(api.url, 2, "admin", "person", True, False)
        receipt = api.app.state.context.stagings.run_now(
            import_catalog, admin, catalog, ImportOptions(**options)
        )
        return {things: counts.model_dump(exclude_defaults=True) for things, counts in receipt.counts.items()}

    return load


def test_a_dry_run_reports_the_same_and_leaves_nothing(api, load):
    before, preview = stored(api), load(FIRST, dry_run=True)
    assert stored(api) == before
    assert load(FIRST) == preview
    assert api.admin.actors.get("authors").expert


def test_repeating_changes_nothing(api, load):
    load(FIRST)
    before, version = stored(api), api.version(SCOPE)
    assert load(FIRST) == {things: {"unchanged": 3} for things in ("concepts", "resources", "votes")}
    noted = {"uploads": before["uploads"] + 1, "journal": before["journal"] + 2}  # For an undo.
    assert (stored(api), api.version(SCOPE)) == (before | noted, version)


def test_a_renumbered_edition_keeps_every_vote_with_its_meaning(api, load):
    load(FIRST)
    api.actor("teacher", "person").upload([("e1", "short-1"), ("e3", "3")], "book", known=["1"])
    # A new first concept and exercise push the others along; the third of each is dropped.
    second = edition(
        [("1", "u:new"), ("2", "u:a"), ("3", "u:b")],
        [("e0", "p1", "1"), ("e1", "p2", "2"), ("e2", "p3", "2")],
    )
    counts = load(second)
    assert counts["concepts"] == counts["resources"] == {"added": 1, "changed": 2, "retired": 1}
    assert api.yeses(SCOPE) == {
        ("authors", "p1", "1"),
        ("authors", "p2", "2"),
        ("authors", "p3", "2"),
        ("teacher", "p2", "2"),
    }
    assert [next(api.admin.resources.list(url=SITE + page)).key for page in ("p1", "p2", "p3")] == [
        "e0",
        "e1",
        "e2",
    ]
    assert [
        next(api.admin.concepts.list(vocabulary="book", key=key)).uri for key in ("short-1", "short-2", "3")
    ] == ["u:new", "u:a", "u:b"]
    assert load(second) == {things: {"unchanged": 3} for things in ("concepts", "resources", "votes")}
    load(FIRST)
    assert {cell for cell in api.yeses(SCOPE) if cell[0] == "teacher"} == {
        ("teacher", "p1", "1"),
        ("teacher", "p3", "3"),
    }


def test_another_work_under_the_same_name_takes_force(api, load):
    load(FIRST)
    other = edition([("x", "u:x")], [("f", "q", "x")])
    with pytest.raises(ConflictError, match="retire 3 of the 3"):
        load(other)
    assert load(other, force=True)["resources"] == {"added": 1, "retired": 3}


def test_two_books_share_a_module(api, load):
    load(FIRST)
    load(edition([("z", "u:z")], [("e1", "elsewhere", "z")], name="sibling"))
    (shared,) = api.admin.resources.list(url=SITE + "elsewhere")
    assert shared.url == SITE + "p1"
    assert load(FIRST)["resources"] == {"unchanged": 3}


def test_a_cross_reference_links_once_its_target_is_there(api, load):
    second = edition([("z", "u:z")], [], name="second")
    second.links.append(LinkRow(0, concept_path("second", "z"), OUTSIDE + "u:a", "same_as"))
    assert "votes" not in load(second)
    load(FIRST)
    assert load(second)["votes"] == {"added": 1}


def test_tags_leave_as_a_q_matrix_and_as_json_ld(api, load):
    load(edition([("1", "https://u.example/a"), ("2", "</script>")], [("e1", "p1", "1"), ("e2", "p2", "2")]))
    api.admin.links.create("e1", "2", relation="requires", vocabulary="book")
    api.combine()
    matrix = api.admin.scopes.export_tags(SCOPE, matrix=True).decode()
    assert matrix == f"resource,1,2\n{SITE}p1,1,0\n{SITE}p2,0,1\n"
    text = api.admin.jsonld("e1")
    described = json.loads(text)
    assert "<" not in text
    assert (described["assesses"][0]["sameAs"], described["competencyRequired"][0]["name"]) == (
        "https://u.example/a",
        "About </script>",
    )


def test_an_edition_withdraws_only_what_an_edition_cast_and_could_say(api, load):
    load(FIRST, actor="admin")
    api.admin.links.create("e1", "2", vocabulary="book")
    bare = edition([("1", "u:a"), ("2", "u:b"), ("3", "u:c")], [(f"e{n}", f"p{n}", None) for n in (1, 2, 3)])
    load(replace(bare, relations=("part_of",)), actor="admin")
    assert len(api.yeses(SCOPE)) == 4
    load(bare, actor="admin")
    assert api.yeses(SCOPE) == {("admin", "p1", "2")}


def test_a_merge_outlasts_a_repeat_and_its_code_may_pass_to_a_new_concept(api, load):
    load(FIRST)
    api.admin.merge("2", "1", vocabulary="book")
    assert load(FIRST)["concepts"] == {"unchanged": 3}
    assert load(edition([("1", "u:a"), ("2", "u:new"), ("3", "u:c")], []))["concepts"]["added"] == 1
    assert next(api.admin.concepts.list(vocabulary="book", key="2")).uri == "u:new"


def test_a_node_that_only_moves_down_is_not_reported_as_changed(api, load):
    load(FIRST)
    assert load(edition([("2", "u:b"), ("3", "u:c")], []))["concepts"] == {"retired": 1, "unchanged": 2}


def test_two_imports_of_one_standard_are_two_documents(api, load):
    for name in ("whole", "part"):
        catalog = edition([("1", "u:a")], [], name)
        catalog.vocabularies[0].identifier = "3f0c4f0e-8f0a-4c55-9a53-0d6a3d5b1c11"
        load(catalog)
    assert len({vocabulary.identifier for vocabulary in api.admin.vocabularies.list()}) == 2

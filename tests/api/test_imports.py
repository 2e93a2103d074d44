import pytest

from tests.harness.checks import refused
from tests.harness.live import SITE


@pytest.fixture
def load(api, tmp_path):
    def load(text, vocabulary=None, client=api.admin, **settings):
        (tmp_path / "list.csv").write_text(text)
        receipt = client.import_file(tmp_path / "list.csv", vocabulary, **settings)
        return {things: counts.model_dump(exclude_defaults=True) for things, counts in receipt.counts.items()}

    return load


def test_concepts_are_added_then_updated_in_place(api, load):
    assert load("key,label,description\n007,Bond,Spy\n7,Seven,\n", "v")["concepts"] == {"added": 2}
    assert load("key,label\n007,James\n7,Seven\n", "v") == {"concepts": {"changed": 1, "unchanged": 1}}
    (concept,) = api.admin.concepts.list(vocabulary="v", key="007")
    assert (concept.label, concept.description) == ("James", "Spy")


def test_a_new_url_beside_a_known_key_moves_the_resource(api, load):
    load(f"url,key,title\n{SITE}old,k1,One\n")
    assert load(f"url,key\n{SITE}new,k1\n") == {"resources": {"changed": 1}}
    (found,) = api.admin.resources.list(url=SITE + "old")
    assert (found.url, found.title) == (SITE + "new", "One")


def test_links_fall_into_their_scopes_and_repeat_harmlessly(api, load):
    api.course()
    text = "source,relation,target\na,prerequisite_of,b\nr1,teaches,a\nr2,related_to,r1\nr1,related_to,r2\n"
    assert load(text, "topics") == {"votes": {"added": 3}}
    assert load(text, "topics") == {"votes": {"unchanged": 3}}
    api.combine()
    assert {(link.relation, link.node.key) for link in api.admin.related("r1")} == {
        ("teaches", "a"),
        ("related_to", "r2"),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,relation,target\na,part_of,b\na,part_of,zz\n", "line 3: unknown resource or concept 'zz'"),
        ("source,relation,target\nr1,teaches,a\nr1,loves,a\n", "line 3: No relation is named 'loves'"),
        (f"url,title\n{SITE}r1,One\nr1,Two\n", "line 3: line 2 has the same URL"),
        (f"url,key\n{SITE}n,k\n{SITE}r1,r2\n", "line 3: the key and the URL belong to two"),
        (f"url,title\n{SITE}n,One\nbare,Two\n", "line 3: .* --base-url"),
    ],
)
def test_a_bad_row_is_named_and_nothing_changes(api, load, text, message):
    api.course()
    with refused(422, f"list.csv, {message}"):
        load(text, "topics")
    assert (len(list(api.admin.resources.list())), list(api.admin.links.list())) == (3, [])


def test_an_import_cannot_change_what_others_made(api, load):
    api.course()
    with refused(403, "line 2"):
        load(f"url,title\n{SITE}r1,Mine now\n", client=api.actor("site", "site"))
    with refused(403):
        load("key\nnew\n", "topics", client=api.actor("teacher", "person"))


@pytest.mark.parametrize(
    ("graph", "concepts", "links"), [("common-core", 480, 757), ("lecturebank", 208, 913)]
)
def test_real_prerequisite_graphs_import_and_are_accepted(api, data, graph, concepts, links):
    for name in ("concepts", "links"):
        api.admin.import_file(data / "graphs" / graph / f"{name}.csv", graph)
    api.combine()
    assert api.admin.vocabularies.get(graph).concepts == concepts
    assert sum(link.accepted for link in api.admin.links.list()) == links

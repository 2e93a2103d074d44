import pytest

from linkify.names.labels import normal_label
from linkify_api.db.tables import nodes
from linkify_api.nodes import labels
from linkify_combiner import combine
from tests.harness.checks import refused
from tests.harness.live import SITE


def test_only_case_spacing_and_unicode_form_are_ignored():
    assert len(set(map(normal_label, ["Café  flux", " CAFE\u0301\u00a0ﬂux", "ｃａｆé flux"]))) == 1
    assert len(set(map(normal_label, ["x²", "x2", "cafe", "café", "1 1", "11"]))) == 6


def test_a_new_concept_with_a_known_label_or_alias_is_the_known_one(api):
    api.course(concepts="")
    create = api.admin.concepts.create
    force = create(vocabulary="topics", key="f", label="Net force", aliases=["Resultant"])
    assert create(vocabulary="topics", key="g", label="net  FORCE").id == force.id
    assert create(vocabulary="topics", key="h", label="Sum", aliases=["resultant"]).id == force.id
    api.admin.upload([("r1", "g"), ("r2", "NET force"), ("r3", "F")], "topics", create=True)
    assert {concept for _, _, concept in api.said()} == {"f"}


def test_outside_identifiers_keep_apart_concepts_that_share_a_wording(api):
    api.course(concepts="")
    create = api.admin.concepts.create
    made = {
        create(vocabulary="topics", key=key, label="Add numbers", uri=f"urn:{key}").id for key in ("g1", "g2")
    }
    assert len(made) == 2
    with refused(422, "could be 'g1' or 'g2'"):
        api.admin.upload([("r1", "add numbers")], "topics")
    assert [pair.reason for pair in api.admin.twins("topics")] == ["the same label"]


def test_a_concept_cannot_be_changed_into_a_twin(api):
    api.course(concepts="")
    create, update = api.admin.concepts.create, api.admin.concepts.update
    force = create(vocabulary="topics", key="f", label="Net force", aliases=["Resultant"], uri="urn:f")
    other = create(vocabulary="topics", key="g", label="Gravity")
    for change in ({"label": "net  FORCE"}, {"label": "resultant"}, {"aliases": ["Weight", "Net force"]}):
        with refused(409, "'f' has the same label"):
            update(other.id, **change)
    assert api.admin.concepts.get(other.id) == other
    assert update(force.id, label="RESULTANT", aliases=["net force"]).label == "RESULTANT"

    update(other.id, label="Resultant", uri="urn:g")
    with refused(409):
        update(other.id, uri=None)
    update(other.id, uri=None, status="retired")
    with refused(409):
        update(other.id, status="live")
    assert list(api.admin.twins("topics")) == []


def test_a_concept_that_has_a_twin_already_can_still_be_changed(api):
    api.course(concepts="a b")
    first, second = api.admin.concepts.list(vocabulary="topics")
    index = {second.id: {labels.digest("topics", "a"), labels.digest("topics", "b")}}
    api.db.write_now(
        lambda conn: conn.execute(nodes.update().where(nodes.c.id == second.id).values(title="a"))
    )
    api.db.write_now(labels.index, index, new=False)
    assert api.admin.concepts.update(first.id, aliases=["Alpha"]).aliases == ["Alpha"]


def test_spellings_in_one_upload_are_one_concept_here_and_offline(api):
    rows = [("a", "r", "force", None), ("b", "r", "Force", None), ("c", "r", "energy", None)]
    api.admin.upload(rows, "topics", create=True, base_url=SITE)
    assert (
        api.admin.scopes.tensor("about:topics").concepts
        == combine(rows).tensor.concepts
        == ["Force", "energy"]
    )


def test_twins_in_an_imported_table_are_reported_and_stay_put(api, tmp_path):
    (tmp_path / "c.csv").write_text("key,label\nk1,Work\nk2,work\nk3,Power\n")
    receipt = api.admin.import_file(tmp_path / "c.csv", "v")
    assert (receipt.counts["concepts"].added, "'k2'" in receipt.notes[0]) == (2, True)
    again = api.admin.import_file(tmp_path / "c.csv", "v")
    assert again.counts["concepts"].model_dump(exclude_defaults=True) == {"unchanged": 3}
    assert [concept.label for concept in api.admin.concepts.list(vocabulary="v", key="k2")] == ["Work"]
    (tmp_path / "c.csv").write_text("key,label\nk2,Work done\n")
    api.admin.import_file(tmp_path / "c.csv", "v")
    assert [concept.label for concept in api.admin.concepts.list(vocabulary="v", key="k2")] == ["Work done"]
    (tmp_path / "c.csv").write_text("key,label\nk9,Power\n")
    with refused(403):
        api.actor("teacher", "person").import_file(tmp_path / "c.csv", "v")


def test_near_twins_are_listed_until_they_are_told_apart(api):
    api.course(concepts="")
    labels = [
        "Laws of motion",
        "Motion law",
        "Acceleration",
        "Acceleraton",
        "Grade 3 maths",
        "Grade 4 maths",
        "Vitamin A",
        "Vitamin B",
    ]
    for at, label in enumerate(labels):
        api.admin.concepts.create(vocabulary="topics", key=f"k{at}", label=label)
    assert [(pair.first.key, pair.second.key, pair.reason) for pair in api.admin.twins("topics")] == [
        ("k0", "k1", "the same words"),
        ("k2", "k3", "one letter apart"),
    ]
    api.admin.links.create("k1", "k0", relation="same_as", vocabulary="topics", vote=False)
    assert len(api.admin.twins("topics")) == 1


def test_the_list_of_twins_follows_labels_aliases_and_merges(api):
    api.course(concepts="")

    def listed():
        return [(pair.first.key, pair.second.key, pair.reason) for pair in api.admin.twins("topics")]

    assert listed() == []
    labels = {"a": "Momentum", "b": "Momentun", "c": "Nomentum", "d": "Heat\nengines", "e": "Work"}
    made = {
        key: api.admin.concepts.create(vocabulary="topics", key=key, label=label)
        for key, label in labels.items()
    }
    assert listed() == [("a", "b", "one letter apart")]
    api.admin.concepts.update(made["e"].id, aliases=["Engine heat", "Works"])
    api.admin.concepts.update(made["c"].id, label="Moomentum")
    assert listed() == [
        ("d", "e", "the same words"),
        ("a", "b", "one letter apart"),
        ("a", "c", "one letter apart"),
    ]
    api.admin.merge("e", "d", vocabulary="topics")
    assert [pair[:2] for pair in listed()] == [("a", "b"), ("a", "c")]


def test_merging_concepts_moves_votes_and_coverage_and_a_yes_wins(api):
    api.course(concepts="old kept other")
    split, narrow = api.actor("split"), api.actor("narrow")
    votes = [("r1", "old", 1, 0.4), ("r1", "kept", 0, 0.9), ("r2", "old", 1, 0.9), ("r2", "kept", 1, 0.2)]
    split.upload(
        [dict(zip(("resource", "concept", "vote", "score"), vote, strict=True)) for vote in votes], "topics"
    )
    narrow.upload([("r3", "")], "topics", known=["old"])
    for source, target in (("old", "kept"), ("other", "old")):
        split.links.create(source, target, relation="related_to", vocabulary="topics")
    api.combine()
    old, feed = next(api.admin.concepts.list(key="old")), api.admin.actors.links("split")
    list(feed)
    with refused(403):
        split.merge("old", "kept", vocabulary="topics")
    kept = api.admin.merge("old", "kept", vocabulary="topics")

    assert api.said() == {
        ("split", "r1", "kept"): True,
        ("split", "r2", "kept"): True,
        ("narrow", "r3", "kept"): False,
    }
    assert sum(change.retracted for change in feed) == 4
    api.combine()
    found = [(link.node.key, link.score) for link in api.admin.related(old.url, trust="split")]
    assert found == [("other", 1), ("r2", 0.9), ("r1", 0.4)]
    assert api.admin.related(old.id) == api.admin.related(kept.url) != []
    assert api.admin.concepts.get(old.id).aliases == ["old"]
    assert split.links.create("kept", "other", relation="related_to", vocabulary="topics").yes == 1
    assert api.admin.vocabularies.get("topics").concepts == 2


def test_merging_resources_joins_coverage_and_an_import_does_not_undo_it(api, tmp_path):
    api.course()
    tagger = api.actor("tagger")
    tagger.upload([("r1", "a")], "topics", known=["a"])
    tagger.upload([("r2", "")], "topics", known=["a", "b"])
    api.admin.merge("r1", "r2")
    api.admin.merge("r2", "r3")
    assert api.said() == {("tagger", "r3", "a"): True, ("tagger", "r3", "b"): False}
    (tmp_path / "r.csv").write_text(f"url,key,title\n{SITE}r1,r1,Old\n{SITE}r3,r3,r3\n")
    api.admin.import_file(tmp_path / "r.csv")
    assert [resource.title for resource in api.admin.resources.list(url=SITE + "r1")] == ["r3"]


@pytest.mark.parametrize(
    ("ends", "cause"),
    [
        (("a", "a"), "itself"),
        (("a", "r1"), "a resource and a concept"),
        (("a", "/concepts/more/z"), "same_as"),
    ],
)
def test_merges_that_make_no_sense_are_refused(api, ends, cause):
    api.course()
    api.course(resources="", concepts="z", vocabulary="more")
    with refused(422, cause):
        api.admin.merge(*ends, vocabulary="topics")


def test_related_search_follows_descendants_and_same_as(api):
    api.course(concepts="top middle leaf")
    api.course(resources="", concepts="standard", vocabulary="core")
    link, top, standard = api.admin.links.create, "/concepts/topics/top", "/concepts/core/standard"
    for source, target in (("middle", "top"), ("leaf", "middle"), ("top", "leaf")):  # With a cycle.
        link(source, target, relation="part_of", vocabulary="topics")
    link("/concepts/topics/leaf", standard, relation="same_as")
    api.admin.upload([("r1", "top"), ("r1", "leaf"), ("r2", "leaf")], "topics")
    link("r3", standard)
    api.combine()

    def found(node, **wanted):
        return {item.node.key: item.via and item.via.key for item in api.admin.related(node, **wanted)}

    assert found(top, kind="resource") == {"r1": None}
    assert found(top, kind="resource", descendants=True) == {"r1": None, "r2": "leaf"}
    assert found(top, kind="resource", descendants=True, same_as=True) == {
        "r1": None,
        "r2": "leaf",
        "r3": "standard",
    }
    assert found(standard, kind="resource", same_as=True) == {"r3": None, "r1": "leaf", "r2": "leaf"}
    assert found("r2", vocabulary="core", same_as=True) == {"standard": "leaf"}
    asked = {"url": top, "kind": "resource", "descendants": True, "same_as": True, "limit": 2}
    first = api.admin.session.http.get("related", params=asked).json()
    rest = api.admin.session.http.get("related", params=asked | {"after": first["next"]}).json()
    assert sorted(item["node"]["key"] for item in first["items"] + rest["items"]) == ["r1", "r2", "r3"]

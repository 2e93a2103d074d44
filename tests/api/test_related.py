import random

import pytest

from linkify_api.related import widening
from tests.harness.checks import refused
from tests.harness.live import SITE, Live


def keys(items):
    return [item.node.key for item in items]


@pytest.fixture
def graph(api):
    api.course(resources="r1 r2 r3 r4")
    api.admin.links.create("r2", "r1", relation="easier_than")
    api.combine()
    api.actor("svm").upload([("r1", "a", 0.4), ("r1", "c", 0.8)], "topics")
    api.actor("knn").upload([("r1", "a", 0.6), ("r1", "b", None)], "topics")
    api.publish({("r1", "a"): 0.7, ("r1", "b"): 0.6, ("r1", "c"): 0.3, ("r2", "a"): 0.9})
    return api.admin


def test_by_default_only_accepted_links_come_best_first_from_both_directions(graph):
    found = graph.related("HTTPS://example.org/r1?utm_medium=x")
    assert sorted(keys(found)) == ["a", "b", "r2"]
    assert [link.score for link in found] == sorted((link.score for link in found), reverse=True)
    assert {(link.node.key, link.direction, link.label) for link in found} >= {
        ("r2", "in", "is harder than"),
        ("a", "out", "is about"),
    }
    assert keys(graph.related(next(link.node.id for link in found if link.node.key == "a"))) == ["r2", "r1"]
    assert graph.links.get(found[0].link).accepted


def test_filters(graph):
    assert keys(graph.related("r1", direction="out")) == ["a", "b"]
    assert keys(graph.related("r1", direction="in")) == ["r2"]
    assert keys(graph.related("r1", relation=["about", "teaches"], min_score=0.7)) == ["a"]
    assert (
        keys(graph.related("r1", kind="concept"))
        == keys(graph.related("r1", vocabulary="topics"))
        == ["a", "b"]
    )
    assert (
        keys(graph.related("r1", kind="resource"))
        == keys(graph.related("r1", kind="video,exercise"))
        == ["r2"]
    )


def test_trust_gives_the_yeses_of_any_listed_actor(graph):
    graph.links.create("r1", "b", vocabulary="topics", vote=False)
    assert [(link.node.key, link.score) for link in graph.related("r1", trust="svm,knn")] == [
        ("b", 1),
        ("c", 0.8),
        ("a", 0.6),
    ]
    assert keys(graph.related("r1", trust="admin")) == ["r2"]
    with refused(404, "No actor is named 'nobody'"):
        graph.related("r1", trust="svm,nobody")


def test_pages_under_trust_hold_each_link_once_at_its_best_score(api, monkeypatch):
    dice, resources = random.Random(0), [f"r{at}" for at in range(30)]
    api.course(resources=" ".join(resources))
    said = {"consensus": {key: dice.choice([0.6, 0.9]) for key in resources[:12]}}
    for name in ("svm", "knn", "lda"):
        actor = api.actor(name)
        actor.upload([(key, "a", 0.95) for key in resources], "topics")
        said[name] = {key: dice.choice([0.2, 0.6, 0.9, None]) for key in dice.sample(resources, 18)}
        actor.upload([(key, "a", score) for key, score in said[name].items()], "topics", replace=True)
    api.publish({(key, "a"): score for key, score in said["consensus"].items()})

    for trust in (["svm"], ["svm", "knn"], ["consensus"], ["lda", "consensus", "knn"]):
        best = {
            key: max(said[name].get(key, 0) or float(key in said[name]) for name in trust)
            for key in resources
        }
        expected = sorted(((key, score) for key, score in best.items() if score), key=lambda pair: -pair[1])
        seen, after = [], {}
        while after is not None:
            asked = {"url": "/concepts/topics/a", "limit": 4, "trust": trust, **after}
            page = api.admin.session.http.get("related", params=asked).json()
            seen += [(item["node"]["key"], item["score"]) for item in page["items"]]
            after = page["next"] and {"after": page["next"]}
        assert seen == expected
        for few in (0, 3):  # Both ways of reading the reached nodes' links.
            monkeypatch.setattr(widening, "_FEW", few)
            wide = api.admin.related("/concepts/topics/a", trust=trust, same_as=True, limit=None)
            assert [(item.node.key, item.score) for item in wide] == expected


@pytest.mark.parametrize("trust", [{}, {"trust": "admin"}])
def test_pages_walk_through_ties_without_loss_or_repeat(api, trust):
    api.course(resources="hub r1 r2 r3", concepts="")
    for relation in ("part_of", "easier_than"):
        for other in ("r1", "r2", "r3"):
            api.admin.links.create("hub", other, relation=relation)
            api.admin.links.create(other, "hub", relation=relation)
    api.combine()
    seen, after = [], {}
    while after is not None:
        page = api.admin.session.http.get(
            "related", params={"url": "hub", "limit": 5, **trust, **after}
        ).json()
        seen += [item["link"] for item in page["items"]]
        after = page["next"] and {"after": page["next"]}
    assert seen == [link.link for link in api.admin.related("hub", **trust)]
    assert len(set(seen)) == 12


def test_a_batch_answers_in_order_and_survives_unknown_urls(graph):
    found = graph.related_batch(["r2", SITE + "nope", "http://", "r1"], kind="concept", limit=1)
    assert [(one.found, keys(one.items)) for one in found] == [
        (True, ["a"]),
        (False, []),
        (False, []),
        (True, ["a"]),
    ]
    assert found[3].next


def test_a_batch_of_one_url_needs_no_list(graph):
    assert [(one.url, one.found) for one in graph.related_batch("r1")] == [("r1", True)]


def test_similar_counts_rare_concepts_more_and_gives_the_reason(api):
    api.course(resources="me both rare common1 common2 common3 none", concepts="rare_c common_c other")
    api.admin.resources.update(next(api.admin.resources.list(url="common3")).id, kind="video")
    common = {(name, "common_c"): 1 for name in ("me", "both", "common1", "common2", "common3")}
    api.publish(
        common
        | {(name, "rare_c"): 1 for name in ("me", "both", "rare")}
        | {("none", "other"): 1, ("none", "rare_c"): 0.4}
    )
    found = api.admin.similar("me")
    assert keys(found) == ["both", "rare", "common1", "common2", "common3"]
    assert found[0].score == pytest.approx(1)
    assert [(part.concept.key, part.resources) for part in found[0].shared] == [
        ("rare_c", 3),
        ("common_c", 5),
    ]
    assert keys(api.admin.similar("me", kind="video")) == ["common3"]
    first = api.admin.session.http.get("similar", params={"url": "me", "limit": 3}).json()
    rest = api.admin.session.http.get("similar", params={"url": "me", "after": first["next"]}).json()
    assert [item["node"]["key"] for item in rest["items"]] == ["common2", "common3"]


def test_similar_follows_accepted_same_as_into_other_vocabularies(api):
    expert = api.actor("expert", expert=True)
    api.course(resources="me near far both doubted", concepts="a")
    api.course(resources="", concepts="twin stranger", vocabulary="core")
    expert.upload([("me", "a"), ("near", "a"), ("both", "a")], "topics")
    expert.upload([("far", "twin"), ("both", "twin"), ("doubted", "stranger")], "core")
    api.actor("aligner").links.create("/concepts/core/twin", "/concepts/topics/a", relation="same_as")
    expert.links.create("/concepts/topics/a", "/concepts/core/stranger", relation="same_as", vote=False)
    api.combine()
    (same,) = api.admin.related("/concepts/topics/a", relation="same_as")
    assert same.score < 1
    found = api.admin.similar("me")
    assert keys(found) == ["near", "both", "far"]
    assert [one.score for one in found] == pytest.approx([1, 1, same.score])
    assert [[(part.concept.key, part.resources) for part in one.shared] for one in found] == [[("a", 3)]] * 3
    assert keys(api.admin.similar("far")) == ["both", "me", "near"]
    assert keys(api.admin.similar("me", vocabulary="topics")) == ["near", "both"]


def test_a_section_is_similar_to_other_wholes_and_not_to_their_parts(api):
    expert = api.actor("expert", expert=True)
    api.course(resources="section own other its loose later", concepts="a")
    expert.upload([(key, "a") for key in ("section", "own", "other", "its", "loose")], "topics")
    expert.links.create("later", "a", relation="requires", vocabulary="topics")
    expert.links.create("own", "section", relation="part_of")
    expert.links.create("its", "other", relation="part_of")
    api.combine()
    found = api.admin.similar("section")
    assert [(one.node.key, one.score) for one in found] == [("other", 1), ("loose", 1), ("later", 0.5)]
    everything = ["own", "other", "its", "loose", "later"]
    assert keys(api.admin.similar("section", kind="resource")) == everything
    assert keys(api.admin.similar("own")) == ["section", *everything[1:]]


def test_a_resource_with_no_tags_has_nothing_similar(graph):
    assert graph.similar("r4") == []


def test_anonymous_reading_is_opt_in_and_shows_accepted_links_only(api, graph, database_url):
    with refused(401):
        api.client(None).related("r1")
    with Live(database_url, anonymous_reading=True) as opened:
        anyone = opened.client(None)
        assert [link.node.title for link in anyone.related("r1", kind="concept")] == ["a", "b"]
        assert [one.node.title for one in anyone.similar("r1")] == ["r2"]
        with refused(401):
            anyone.related("r1", trust="svm")
        with refused(401):
            anyone.search("r1")


def test_a_misspelt_or_misplaced_filter_is_an_error(api):
    api.course()
    for search in (api.admin.related, api.admin.similar, api.admin.related_batch):
        with refused(404, "No relation is named 'abuot'"):
            search("r1", relation=["about", "abuot"])
        with refused(404, "No vocabulary is named 'nope'"):
            search("r1", vocabulary="nope")
    with refused(422, "in its body"):
        api.admin.session.send("POST", "related/batch", {"kind": "video"}, json={"urls": ["r1"]})

"""An actor replaces its links in one call."""

import pytest

from linkify import ApiError, InputError


@pytest.fixture
def ids(api):
    api.course(resources="r1 r2 r3 r4")
    return {one.key: one.id for one in (*api.admin.resources.list(), *api.admin.concepts.list())}


def votes(client):
    latest = {vote.link: vote for vote in client.actors.links(client.me().name)}
    return {
        (vote.source.key, vote.relation, vote.target.key): (vote.vote, vote.score)
        for vote in latest.values()
        if not vote.retracted
    }


def test_only_the_callers_votes_between_the_given_nodes_are_replaced(api, ids):
    own, other = api.actor("own"), api.actor("other")
    for client, source, relation, target in [
        (own, "r1", "easier_than", "r2"),
        (own, "r2", "easier_than", "r3"),
        (own, "r3", "easier_than", "r4"),
        (own, "r1", "related_to", "r2"),
        (other, "r1", "easier_than", "r2"),
    ]:
        client.links.create(source, target, relation=relation)
    before, quiz = votes(own), [ids["r1"], ids["r2"], ids["r3"]]
    links = [(ids["r2"], ids["r3"], True, None), (ids["r1"], ids["r3"], False, 0.75)]
    receipt = own.links.replace("easier_than", links, sources=quiz, targets=quiz)
    assert receipt.lines() == ["votes: 1 added, 1 removed, 1 unchanged"]
    assert list(receipt.versions) == ["easier_than"]
    assert votes(own) == {
        ("r2", "easier_than", "r3"): (True, None),
        ("r1", "easier_than", "r3"): (False, 0.75),
        ("r3", "easier_than", "r4"): (True, None),
        ("r1", "related_to", "r2"): (True, None),
    }
    assert list(votes(other)) == [("r1", "easier_than", "r2")]
    own.undo(receipt.upload)
    assert votes(own) == before


def test_a_replacement_outlasts_the_undoing_of_an_earlier_one(api, ids):
    own, ends = api.actor("own"), {"sources": [ids["r1"]], "targets": [ids["a"], ids["b"]]}
    own.links.create("r1", "a", vocabulary="topics")
    first = own.links.replace("about", [(ids["r1"], ids[key], True, 0.5) for key in "ab"], **ends)
    own.links.replace("about", [(ids["r1"], ids["b"], True, 0.5)], **ends)
    own.undo(first.upload)
    assert votes(own) == {("r1", "about", "b"): (True, 0.5)}


def test_a_symmetric_link_is_replaced_whichever_way_it_is_stored(api, ids):
    own = api.actor("own")
    own.links.create(ids["a"], ids["b"], relation="same_as")
    own.links.replace("same_as", [], sources=[ids["b"]], targets=[ids["a"]])
    assert votes(own) == {}


def test_derived_votes_stay_out_of_the_tensor(api, ids):
    own = api.actor("own")
    link = ids["r1"], ids["a"], True, None
    own.links.replace("about", [link], sources=[ids["r1"]], targets=[ids["a"]], derived=True)
    assert (list(votes(own)), api.said()) == ([("r1", "about", "a")], {})


def test_a_merged_nodes_id_stands_for_its_survivor(api, ids):
    own = api.actor("own")
    api.admin.merge(ids["r1"], ids["r2"])
    own.links.replace("about", [(ids["r1"], ids["a"], True, None)], sources=[ids["r1"]], targets=[ids["a"]])
    assert list(votes(own)) == [("r2", "about", "a")]


def test_a_bad_replacement_changes_nothing(api, ids):
    own = api.actor("own")
    own.links.create("r1", "a", vocabulary="topics")
    before, r1, a, b = votes(own), ids["r1"], ids["a"], ids["b"]
    for links, targets, message in [
        ([(r1, b, True, None)], [a], "link 1, .* one of `targets`"),
        ([(r1, b, True, None), (r1, b, False, None)], [a, b], "link 2, .* the other way"),
        ([(r1, ids["r2"], True, None)], [a, ids["r2"]], "not a resource to a resource"),
        ([], [a, 10**9], "id 1000000000"),
    ]:
        with pytest.raises(ApiError, match=message):
            own.links.replace("about", links, sources=[r1], targets=targets)
    with pytest.raises(InputError, match="source, target, vote, score"):
        own.links.replace("about", [(r1, a)], sources=[r1], targets=[a])
    uneven = {"relation": "about", "sources": [r1], "targets": [a], "links": {"source": [r1], "target": []}}
    assert own.session.http.post("links/replacements", json=uneven).status_code == 422
    assert votes(own) == before

import threading

from linkify_api.ledger import history
from tests.harness.checks import refused


def test_a_link_is_stored_once_with_its_creator_and_everyones_votes(api):
    api.course()
    one, two = api.actor("one"), api.actor("two")
    link = one.links.create("r1", "a", vocabulary="topics", score=0.115)
    assert two.links.create(link.source.url, link.target.id).id == link.id
    after = two.links.disagree(link.id, score=0.7)
    assert (after.creator, after.yes, after.no, after.probability) == ("one", 1, 1, None)
    assert [(vote.actor, vote.vote, vote.score) for vote in one.links.votes(link.id)] == [
        ("one", True, 0.115),
        ("two", False, 0.7),
    ]


def test_an_actor_changes_only_its_own_vote(api):
    api.course()
    one, two = api.actor("one"), api.actor("two")
    link = one.links.create("r1", "a", vocabulary="topics")
    two.links.retract(link.id)
    with refused(403):
        two.links.delete(link.id, force=True)
    assert api.yeses() == {("one", "r1", "a")}
    one.links.retract(link.id)
    assert list(one.links.list()) == []


def test_one_vote_says_nothing_of_other_concepts(api):
    api.course()
    api.actor("teacher", "person").links.create("r1", "a", vocabulary="topics")
    assert api.said() == {("teacher", "r1", "a"): True}


def test_the_same_vote_again_changes_nothing(api):
    api.course()
    link = api.admin.links.create("r1", "a", vocabulary="topics", score=0.3)
    version = api.version()
    api.admin.links.agree(link.id, score=0.3)
    assert api.version() == version


def test_a_symmetric_link_is_one_link_from_either_end(api):
    api.course()
    first = api.admin.links.create("r2", "r1", relation="related_to")
    assert api.actor("other").links.create("r1", "r2", relation="related_to").id == first.id
    api.combine()
    for here, there in (("r1", "r2"), ("r2", "r1")):
        for direction in ("in", "out"):
            (found,) = api.admin.related(here, direction=direction)
            assert (found.node.key, found.direction) == (there, "both")


def test_links_that_a_relation_cannot_make_are_refused(api):
    api.course()
    create = api.admin.links.create
    with refused(422, "not a resource to a resource"):
        create("r1", "r2", relation="teaches")
    with refused(422, "itself"):
        create("r1", "r1", relation="part_of")
    with refused(422, "name the `relation`"):
        create("r1", "r2")
    with refused(404, "Did you mean 'teaches'"):
        create("r1", "a", relation="teachs", vocabulary="topics")


def test_deleting_a_node_with_others_votes_takes_an_admin_and_force(api):
    api.course(resources="")
    site, tagger = api.actor("site", "site"), api.actor("tagger")
    resource = site.resources.create(url="https://example.org/mine", key="mine")
    tagger.upload([("mine", "a")], "topics")
    api.combine()
    with refused(403, "only an admin"):
        site.resources.delete(resource.id, force=True)
    with refused(409, "force"):
        api.admin.resources.delete(resource.id)
    api.admin.resources.delete(resource.id, force=True)
    assert api.said() == {}
    assert api.admin.related(f"{api.url}/concepts/topics/a") == []
    assert api.admin.scopes.get("about:topics").stale


def test_the_feed_reports_new_votes_changes_and_retractions(api):
    api.course()
    tagger = api.actor("tagger")
    gone = tagger.links.create("r3", "c", vocabulary="topics")
    tagger.links.retract(gone.id)
    tagger.upload([("r1", "a"), ("r1", "b"), ("r2", "a")], "topics")
    feed = api.admin.actors.links("tagger")
    assert [(c.source.key, c.target.key, c.vote) for c in feed] == [
        ("r1", "a", True),
        ("r1", "b", True),
        ("r2", "a", True),
    ]
    assert list(feed) == []
    tagger.upload([("r1", "a", 0.5), ("r1", "c", 0.5)], "topics")
    assert [(c.target.key, c.score, c.retracted) for c in feed] == [
        ("a", 0.5, False),
        ("b", None, True),
        ("c", 0.5, False),
    ]
    assert [change.resource.key for change in api.admin.actors.coverage("tagger")] == ["r1", "r2"]


def test_a_reader_of_the_feed_ends_up_with_the_actors_votes_under_concurrent_writers(api):
    api.course(resources="r0 r1 r2 r3 r4", concepts="a b c")
    key = api.admin.actors.create("tagger", "algorithm").key
    relations = ("about", "teaches", "assesses", "requires")

    def write(relation, client):
        for turn in range(24):
            link = client.links.create(
                f"r{turn % 5}", "abc"[turn % 3], relation=relation, vocabulary="topics", score=turn / 24
            )
            if turn % 4 == 0:
                client.links.retract(link.id)
            if turn == 12:
                client.upload([("r0", "b", 0.5), ("r1", "b", 0.5)], "topics", relation=relation)

    writers = [threading.Thread(target=write, args=(relation, api.client(key))) for relation in relations]
    for writer in writers:
        writer.start()
    mirror, place, last = {}, {}, False
    while True:
        page = api.admin.session.http.get("actors/tagger/links", params={"limit": 3, **place}).json()
        mirror |= {change["link"]: change["score"] for change in page["items"]}
        place = {"since": page["cursor"]}
        if last and not page["next"]:
            break
        last = not any(writer.is_alive() for writer in writers)
    standing = {link.id: api.admin.links.votes(link.id)[0].score for link in api.admin.links.list()}
    assert len(standing) > 30
    assert {link: score for link, score in mirror.items() if score is not None} == standing


def test_a_cursor_older_than_the_kept_history_answers_410(api):
    api.course()
    link = api.admin.links.create("r1", "a", vocabulary="topics")
    api.admin.links.create("r2", "a", vocabulary="topics")
    old, fresh = api.admin.actors.links("admin"), api.admin.actors.links("admin")
    list(old)
    api.admin.links.retract(link.id)
    list(fresh)
    history.forget(api.db, days=0)
    with refused(410):
        list(old)
    assert list(fresh) == []
    assert [change.source.key for change in api.admin.actors.links("admin")] == ["r2"]


def test_the_consensus_has_a_feed_too(api):
    api.course()
    api.admin.links.create("r1", "a", vocabulary="topics")
    feed = api.admin.actors.links("consensus")
    api.publish({("r1", "a"): 0.9})
    assert [(change.vote, change.score) for change in feed] == [(True, 0.9)]
    api.publish({("r1", "a"): 0.2})
    assert [(change.vote, change.score) for change in feed] == [(False, 0.2)]
    api.publish({("r1", "a"): float("nan")})
    assert [change.retracted for change in feed] == [True]

import pytest

from linkify.errors import ApiError
from linkify.schemas.uploads import Receipt
from linkify_api.db.tables import actors


@pytest.fixture(params=["client", "http"])
def upload(request, api, tmp_path):
    def send(text, client=api.admin, **options):
        if request.param == "http":
            query = {"vocabulary": "topics", **options}
            return client.session.call(Receipt, "POST", "uploads", query, body=text.encode)
        (tmp_path / "votes.csv").write_text(text, "utf-8")
        return client.upload(tmp_path / "votes.csv", "topics", **options)

    api.course(concepts="a b")
    return send


def yeses(api):
    return {vote for vote, yes in api.said().items() if yes}


def test_lists_are_split_but_not_the_vocabularys_names(api, upload):
    api.admin.concepts.create(vocabulary="topics", key="ph", label="Acids; bases")
    receipt = upload('resource,tag,note\nr1,acids; bases,\nr2,"a, b",\n', create=True)
    assert yeses(api) == {("admin", "r1", "ph"), ("admin", "r2", "a"), ("admin", "r2", "b")}
    assert receipt.notes[0] == "Left out the column 'note'."
    assert "'a, b' on line 3" in receipt.notes[1]


def test_a_list_may_start_a_vocabulary(api):
    api.course()
    api.admin.upload([("r1", "x;y")], "fresh", create=True)
    assert {one.key for one in api.admin.concepts.list(vocabulary="fresh")} == {"x", "y"}


def test_an_actor_in_another_case_is_the_same_actor(api, upload):
    emile = api.actor("Émile")
    upload("rater,resource,tag\némile,r1,a\n", emile)
    receipt = upload("rater,resource,tag\nÉMILE,r1,a\nkim,r1,b\nKim,r1,b\n", create=True)
    assert yeses(api) == {("Émile", "r1", "a"), ("Kim", "r1", "b")}
    assert receipt.notes == ["Read 'ÉMILE', 'kim' as the actors 'Émile', 'Kim'."]
    with pytest.raises(ApiError, match="combiner's actor"):
        upload("rater,resource,tag\nConsensus,r1,a\n", create=True)


def test_stored_actors_that_differ_by_case_stay_apart(api, upload):
    api.actor("Kim")
    kim = api.actor("other")
    api.db.write_now(
        lambda conn: conn.execute(actors.update().where(actors.c.name == "other").values(name="kim"))
    )
    upload("rater,resource,tag\nKim,r1,a\nkim,r1,b\n")
    assert yeses(api) == {("Kim", "r1", "a"), ("kim", "r1", "b")}
    with pytest.raises(ApiError, match="only an admin uploads for others"):
        upload("rater,resource,tag\nKim,r2,a\n", kim)


def test_a_name_with_a_comma_can_be_stored_read_and_trusted(api):
    api.course(concepts="a b")
    api.admin.upload([("Ode, Lou", "r1", "a", 1), ("kim", "r1", "b", 1)], "topics", create=True)
    assert api.admin.actors.get("Ode, Lou").name == "Ode, Lou"
    assert [one.node.key for one in api.admin.related("r1", trust='"Ode, Lou"')] == ["a"]
    assert len(api.admin.related("r1", trust='kim,"Ode, Lou"')) == 2
    assert api.admin.paths.ready("topics", trust='"Ode, Lou"') == api.admin.paths.ready("topics", trust="kim")


def test_no_actor_is_made_beside_one_in_another_case(api):
    api.actor("Émile", "person")
    for name in ("émile", "Consensus"):
        with pytest.raises(ApiError, match="exists already") as refused:
            api.actor(name)
        assert refused.value.status == 409


def test_an_import_speaks_for_an_actor_in_any_case(api, tmp_path):
    api.course(concepts="a b")
    api.actor("Kim")
    (tmp_path / "links.csv").write_text("source,relation,target\nr1,about,a\n")
    api.admin.import_file(tmp_path / "links.csv", vocabulary="topics", actor="kim")
    assert yeses(api) == {("Kim", "r1", "a")}

"""Actors' families: through the API and the command line, and with no server."""

import pytest
from click.testing import CliRunner

from linkify import InputError
from linkify_cli.main import main
from linkify_combiner import combine, engine
from testkit.servers import ADMIN_KEY
from tests.harness.checks import refused

ROWS = [(actor, "r1", "a", None) for actor in ("lda", "nb", "svm")]


def families(tensor):
    return {voter.name: voter.family for voter in tensor.actors}


def test_a_family_reaches_the_tensor_and_a_change_makes_only_its_scopes_stale(api):
    api.course()
    api.actor("svm", family="words").upload([("r1", "a")], "topics")
    api.actor("other").upload([("r1", "a")], "topics", relation="teaches")
    api.combine()
    assert families(api.admin.scopes.tensor("about:topics")) == {"svm": "words"}
    api.admin.actors.update("svm", family="words")
    assert list(api.admin.scopes.list(stale=True)) == []
    assert api.admin.actors.update("svm", family=None).family is None
    assert [scope.name for scope in api.admin.scopes.list(stale=True)] == ["about:topics"]
    assert families(api.admin.scopes.tensor("about:topics")) == {"svm": None}


def test_an_actor_and_its_owner_change_its_family_and_nothing_else(api):
    owner, stranger = api.actor("owner", "person"), api.actor("stranger", "person")
    svm = api.actor("svm", owner="owner")
    for client, family in ((svm, "own"), (owner, "owners")):
        assert client.actors.update("svm", family=family).family == family
        assert next(iter(api.admin.audit_log(1))).actor == client.me().name
        with refused(403, "only its `family`"):
            client.actors.update("svm", family="other", expert=True)
    reader = api.client(api.admin.keys.create("svm", read_only=True).key)
    for client in (stranger, reader, api.combiner):
        with refused(403):
            client.actors.update("svm", family="other")
    with refused(422, "family"):
        svm.session.call(dict, "PATCH", "actors/svm", json={"family": "two words"})
    after = api.admin.actors.get("svm")
    assert (after.family, after.expert) == ("owners", False)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_command_line_gives_keeps_and_clears_a_family(api):
    runner = CliRunner(env={"LINKIFY_URL": api.url, "LINKIFY_API_KEY": ADMIN_KEY})
    for command, family in {
        "actor add svm --kind algorithm --family words": "words",
        "actor set svm --muted": "words",
        "actor set svm --family ''": None,
        "actor set svm --family vectors": "vectors",
    }.items():
        assert runner.invoke(main, command, catch_exceptions=False).exit_code == 0
        assert api.admin.actors.get("svm").family == family
    assert "vectors" in runner.invoke(main, "actor list").output


def test_offline_families_change_only_the_actors_that_are_named():
    tensor = combine(ROWS, families={"svm": "words", "nb": "words"}).tensor
    assert families(tensor) == {"lda": None, "nb": "words", "svm": "words"}
    again = combine(tensor, families={"lda": "topics", "nb": None}).tensor
    assert families(again) == {"lda": "topics", "nb": None, "svm": "words"}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"smv": "words"}, "'smv', but the actors of these votes are 'lda', 'nb', 'svm'"),
        ({"svm": "two words"}, "the family of 'svm' is 'two words'"),
        ({"svm": ["nb"]}, "the family of 'svm'"),
        (["svm"], "must map actors' names"),
    ],
)
def test_wrong_offline_families_are_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        combine(ROWS, families=given)


def test_the_combine_command_takes_families(tmp_path, monkeypatch):
    (votes := tmp_path / "votes.csv").write_text("actor,resource,concept\nlda,r1,a\nnb,r1,a\nsvm,r1,a\n")
    tensors, run = [], engine.run
    monkeypatch.setattr(engine, "run", lambda tensor: tensors.append(tensor) or run(tensor))

    def command(*given):
        return CliRunner().invoke(main, ["combine", str(votes), *(f"--family={one}" for one in given)])

    assert command("words=svm, nb", "topics=lda").exit_code == 0
    assert families(tensors[0]) == {"lda": "topics", "nb": "words", "svm": "words"}
    assert "expected NAME=ACTOR,ACTOR" in command("words").output
    assert "'svm' cannot be in both 'a' and 'b'" in command("a=svm", "b=svm").output

"""The commands as a user types them, against `linkify serve` on both stacks."""

import json
from functools import partial

from linkify import Client
from testkit.servers import ADMIN_KEY, linkify
from tests.harness.checks import assert_same_tags, read_tags

SITE = "https://example.org/"
VOTES = """actor,resource,concept,score
svm,e1,force,0.9
svm,e2,energy,0.8
svm,e3,,
knn,e1,force,0.7
knn,e2,energy,0.4
knn,e3,force,0.1
bayes,e1,force,0.9
bayes,e2,energy,0.9
bayes,e3,,
"""


def test_the_served_consensus_of_real_votes_equals_the_offline_one(served, data):
    run, votes = partial(linkify, url=served.url), data / "algorithms" / "physics" / "votes.csv"
    run("upload", votes, "--vocabulary", "physics", "--create", "--base-url", SITE, "--wait")
    tags = read_tags(run("export", "tags", "--vocabulary", "physics").stdout, SITE)
    assert_same_tags(tags, read_tags(linkify("combine", votes).stdout))
    resource = next(resource for (resource, _), (_, accepted) in tags.items() if accepted)
    related = json.loads(run("related", SITE + resource, "--json").stdout)["items"]
    assert {item["node"]["key"] for item in related} == {
        c for (r, c), (_, yes) in tags.items() if yes and r == resource
    }


def test_from_votes_to_related_search_and_back_to_files(served, tmp_path):
    run = partial(linkify, url=served.url, cwd=tmp_path)
    (tmp_path / "votes.csv").write_text(VOTES)
    (tmp_path / "review.csv").write_text("resource,concept\ne3,energy\n")
    where = "--vocabulary", "physics", "--base-url", SITE, "--wait"
    assert "votes: 7 added" in run("upload", "votes.csv", "--create", *where).stdout
    assert "force" in run("related", SITE + "e1").stdout
    assert "force" in run("related", SITE + "e3", "--trust", "svm,knn").stdout

    (key,) = run("actor", "add", "teacher", "--kind", "person", "--expert").stdout.split()
    run("upload", "review.csv", *where, key=key)
    assert SITE + "e3" in run("similar", SITE + "e2").stdout
    tags = read_tags(run("export", "tags", "--vocabulary", "physics").stdout)
    assert tags[SITE + "e3", "energy"] == (1, True)
    run("export", "tensor", "--vocabulary", "physics", "--out", "scope.tensor")
    assert_same_tags(tags, read_tags(run("combine", "scope.tensor").stdout))

    run("export", "concepts", "--vocabulary", "physics", "--out", "concepts.xlsx")
    assert run("import", "concepts.xlsx", "--vocabulary", "physics").stdout == "concepts: 2 unchanged\n"
    assert "up to date" in run("scope", "list").stdout


def test_every_burst_of_votes_reaches_the_consensus(served):
    with Client(served.url, ADMIN_KEY) as client:
        client.upload(
            [(f"r{n}", "") for n in range(10)] + [("r0", f"c{n}") for n in range(8)],
            "v",
            create=True,
            base_url=SITE,
        )
        for burst in range(1, 10):
            for concept in range(8):
                client.links.create(f"{SITE}r{burst}", f"c{concept}", vocabulary="v")
            client.scopes.wait("about:v", timeout=20)
            assert len(client.related(f"{SITE}r{burst}")) == 8


def test_bad_input_exits_with_the_file_line_and_cause(tmp_path):
    (tmp_path / "votes.csv").write_text("resource,concept,score\ne1,force,0.5\ne2,force,high\n")
    (tmp_path / "tags.csv").write_text("earlier result")
    done = linkify("combine", "votes.csv", "--out", "tags.csv", cwd=tmp_path, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "votes.csv, line 3" in done.stderr
    assert (tmp_path / "tags.csv").read_text() == "earlier result"


def test_a_server_that_is_not_there_is_named():
    done = linkify("related", SITE, check=False)
    assert done.returncode == 1
    assert "no answer from http://127.0.0.1:1" in done.stderr

"""A lone link that contradicts the structure of experts and admins waits for review."""

import json

import pytest

from testkit.servers import linkify
from tests.harness.live import SITE

CHAIN = [f"c{at}" for at in range(8)]


def vote(client, source, relation, target, **more):
    return client.links.create(source, target, relation=relation, vocabulary="topics", **more)


def tops(api):
    return [one["key"] for one in api.admin.session.http.get("vocabularies/topics/tree").json()["items"]]


def held(api, scope):
    return {(one.source.key, one.target.key) for one in api.admin.reviews.disputes(scope) if one.held}


@pytest.fixture(params=["an admin's table", "an expert"])
def course(api, request, tmp_path):
    api.course(concepts=" ".join(["algebra", "equations", "linear", "geometry", "angles", "new", *CHAIN]))
    parts = [("equations", "algebra"), ("linear", "equations"), ("angles", "geometry")]
    rows = [(part, "part_of", whole) for part, whole in parts]
    rows += [(CHAIN[at], "prerequisite_of", CHAIN[at + 1]) for at in range(7)]
    table = tmp_path / "links.csv"
    table.write_text("source,relation,target\n" + "".join(",".join(row) + "\n" for row in rows))
    author = api.admin if request.param == "an admin's table" else api.actor("author", "person", expert=True)
    author.import_file(table, "topics")
    api.combine()
    return api


def test_a_lone_link_hides_no_branch_before_or_after_a_run(course):
    before, student = tops(course), course.actor("student", "person")
    wrong = {("algebra", "equations"), ("algebra", "linear"), ("geometry", "linear"), ("linear", "geometry")}
    links = [vote(student, part, "part_of", whole) for part, whole in sorted(wrong)]
    assert tops(course) == before
    vote(student, "new", "part_of", "algebra")
    course.combine()
    assert tops(course) == [key for key in before if key != "new"]
    assert held(course, "part_of") == wrong
    assert not any(course.admin.links.get(link.id).accepted for link in links)
    page = course.admin.session.http.get(f"{course.url}/review/disputes?scope=part_of").text
    assert page.count(">held<") == 4


def test_a_reversed_prerequisite_lengthens_no_path(course):
    for key in CHAIN:
        course.admin.resources.create(url=SITE + key, key=f"r-{key}", title=key)
        vote(course.admin, f"r-{key}", "teaches", key)
    student = course.actor("student", "person")
    vote(student, "c7", "prerequisite_of", "c0")
    shortcut = vote(student, "c2", "prerequisite_of", "c5")
    course.combine()
    assert len(course.admin.paths.find("topics", "c0").steps) == 1
    assert held(course, "prerequisite_of") == {("c7", "c0")}
    assert course.admin.links.get(shortcut.id).accepted


def test_links_that_close_a_cycle_only_together_are_held(course):
    student = course.actor("student", "person")
    for source, target in (("c7", "new"), ("new", "c0"), ("angles", "linear"), ("linear", "angles")):
        vote(student, source, "prerequisite_of", target)
    course.combine()
    assert held(course, "prerequisite_of") == {("c7", "new"), ("new", "c0")}


def test_the_command_lists_held_links_and_then_disputed_ones(course):
    def disputes(*arguments, **options):
        return linkify("disputes", *arguments, url=course.url, **options)

    vote(course.actor("student", "person"), "algebra", "part_of", "linear")
    for name, answer in (("ann", True), ("bob", False)):
        vote(course.actor(name, "person", expert=True), "new", "part_of", "geometry", vote=answer)
    course.combine()
    lines = disputes("part_of").stdout.replace(f"{course.url}/concepts/topics/", "").splitlines()
    assert [line.split(maxsplit=2) for line in lines[1:]] == [
        ["algebra", "linear", "held"],
        ["new", "geometry", "1 for, 1 against"],
    ]
    listed = json.loads(disputes("part_of", "--json").stdout)["items"]
    assert [one["held"] for one in listed] == [True, False]
    assert "No link is held or disputed." in disputes("prerequisite_of").stderr
    assert "No relation is named 'nope'" in disputes("nope", check=False).stderr


def test_a_vote_settles_a_held_link(course):
    student, other = (course.actor(name, "person") for name in ("student", "other"))
    expert = course.actor("expert", "person", expert=True)
    answers = [(expert, True), (expert, False), (course.admin, True), (course.admin, False), (other, True)]
    links = [vote(student, key, "prerequisite_of", "c0") for key in CHAIN[1:6]]
    course.combine()
    assert len(held(course, "prerequisite_of")) == 5
    for key, (who, answer) in zip(CHAIN[1:6], answers, strict=True):
        vote(who, key, "prerequisite_of", "c0", vote=answer)
    course.combine()
    assert held(course, "prerequisite_of") == set()
    assert [course.admin.links.get(link.id).accepted for link in links] == [yes for _, yes in answers]

import csv
import json

import pytest

from testkit.servers import linkify
from tests.api.test_uploads import stored
from tests.harness.checks import refused


def link_all(api, text, client=None):
    for line in text.split(";"):
        source, relation, target = line.split()
        (client or api.admin).links.create(source, target, relation=relation, vocabulary="topics")
    api.combine()


def steps(path):
    return [step.resource.key for step in path.steps]


@pytest.fixture
def paths(api):
    api.course(resources="ra rb rc long easy hard other", concepts="a b c")
    link_all(
        api,
        "ra teaches a; rb teaches b; rc teaches c; a prerequisite_of b; rc requires b; "
        "long teaches a; long teaches b; long teaches c",
    )
    for resource in api.admin.resources.list():
        api.admin.resources.update(
            resource.id,
            minutes=50 if resource.key == "long" else 5,
            kind="video" if resource.key == "rb" else "text",
        )
    return api.admin.paths


def test_the_cheapest_path_says_why_each_step_is_there_and_stores_nothing(api, paths):
    before, path = stored(api), paths.find("topics", "c")
    assert (steps(path), path.concepts, path.cost, path.optimal) == (
        ["ra", "rb", "rc"],
        ["a", "b", "c"],
        15,
        True,
    )
    assert [step.why for step in path.steps][1:] == ["Teaches b (needed for step 3).", "Teaches c (a goal)."]
    assert stored(api) == before


def test_cost_exclusions_and_what_is_known(api, paths):
    assert steps(paths.find("topics", "c", cost="count")) == ["long"]
    assert (
        steps(paths.find("topics", "c", exclude="ra"))
        == steps(paths.find("topics", "c", exclude_kinds=["video"]))
        == ["long"]
    )
    assert steps(paths.find("topics", "c", known="b")) == ["rc"]
    done = paths.find("topics", "a", known="b")
    assert (done.reachable, done.steps, done.cost) == (True, [], 0)
    api.admin.resources.update(next(api.admin.resources.list(url="long")).id, minutes=1)
    assert steps(paths.find("topics", "c")) == ["long"]
    with refused(404, "'nope' is no concept"):
        paths.find("topics", "c", known="nope")


def test_trust_takes_the_place_of_the_consensus(api, paths):
    link_all(api, "other teaches c", api.actor("teacher", "person"))
    assert steps(paths.find("topics", "c", trust="teacher")) == ["other"]


def test_practice_comes_easier_first(api, paths):
    link_all(api, "other assesses c; hard assesses c; easy assesses c; easy easier_than hard")
    assert [node.key for node in paths.find("topics", "c").steps[-1].practice] == ["easy", "hard", "other"]
    assert [
        node.key for node in paths.find("topics", "c", exclude="easy", trust="admin").steps[-1].practice
    ] == ["hard", "other"]


def test_an_unreachable_goal_names_what_nothing_teaches(paths):
    path = paths.find("topics", "c", exclude=["long", "ra"])
    assert (path.reachable, path.steps, path.missing, path.blocked) == (False, [], ["a"], [])
    assert (path.concepts[0], path.concepts[-1]) == ("a", "c")


def test_what_only_another_way_needs_is_not_missing(api):
    api.course()
    link_all(api, "a prerequisite_of c; r1 teaches c; r2 teaches c; r2 requires b")
    path = api.admin.paths.find("topics", "c")
    assert (path.concepts, path.missing) == (["a", "c"], ["a"])


def test_practice_waits_for_what_it_requires(api, paths):
    link_all(
        api,
        "easy assesses a; hard assesses a; hard assesses b; hard requires b; other assesses a; other requires c",
    )
    assert [[node.key for node in step.practice] for step in paths.find("topics", "b").steps] == [
        ["easy"],
        ["hard"],
    ]


def test_resources_that_only_enable_each_other_are_no_path(api):
    api.course()
    link_all(api, "r1 teaches a; r1 requires b; r2 teaches b; r2 requires a")
    path = api.admin.paths.find("topics", "a", method="exact")
    assert (path.reachable, path.missing, path.blocked) == (False, [], ["a", "b"])


def test_a_cycle_is_learnt_together_and_listed_weakest_link_first(api):
    api.course()
    link_all(
        api,
        "a prerequisite_of b; b prerequisite_of c; r1 teaches a; r2 teaches b; r3 teaches c",
        api.actor("expert", "person", expert=True),
    )
    link_all(api, "b prerequisite_of a")
    path = api.admin.paths.find("topics", "a")
    assert (steps(path), path.together) == (["r1", "r2"], [["a", "b"]])
    (cycle,) = api.admin.paths.cycles("topics")
    assert [link.source.key for link in cycle.links] == ["b", "a"]


def test_ready_to_learn_and_leads_to(paths):
    ready = paths.ready("topics", known="a")
    assert ([one.key for one in ready.concepts], [one.key for one in ready.resources]) == (
        ["b", "c"],
        ["rb", "long"],
    )
    unlocked = paths.leads_to("topics", "a")
    assert ([one.key for one in unlocked.concepts], [one.key for one in unlocked.resources]) == (
        ["b"],
        ["rb"],
    )


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("graph", "goals"), [("common-core", ["8.F.A.1", "7.G.B.4"]), ("lecturebank", ["3", "16"])]
)
def test_real_prerequisites_come_in_order_with_no_resources(api, data, graph, goals):
    for name in ("concepts", "links"):
        api.admin.import_file(data / "graphs" / graph / f"{name}.csv", graph)
    api.combine()
    path = json.loads(linkify("path", "--vocabulary", graph, "--goal", *goals, "--json", url=api.url).stdout)
    place, mates = (
        {key: at for at, key in enumerate(path["concepts"])},
        [set(keys) for keys in path["together"]],
    )
    assert set(goals) < set(place) == set(path["missing"])
    with (data / "graphs" / graph / "links.csv").open() as file:
        for link in csv.DictReader(file):
            if link["target"] in place and not any(
                {link["source"], link["target"]} <= keys for keys in mates
            ):
                assert place[link["source"]] < place[link["target"]]


def test_a_standard_needs_what_its_sub_standards_need_unless_that_closes_a_cycle(api):
    api.course(resources="r", concepts="6.A.1 7.A.1 8.A 8.A.7 8.A.7a 8.A.7b 8.A.9")
    link_all(
        api,
        "6.A.1 prerequisite_of 7.A.1; 7.A.1 prerequisite_of 8.A.7b; 8.A.7a prerequisite_of 8.A.7b; "
        "8.A.7 prerequisite_of 8.A.9; 8.A.9 prerequisite_of 8.A.7a",
    )
    assert api.admin.paths.find("topics", "8.A.7").concepts == ["8.A.7"]
    link_all(api, "8.A.7a part_of 8.A.7; 8.A.7b part_of 8.A.7; 7.A.1 part_of 8.A")
    assert api.admin.paths.find("topics", "8.A.7").concepts == ["6.A.1", "7.A.1", "8.A.7"]
    assert api.admin.paths.find("topics", "8.A").concepts == ["8.A"]

"""The taggers as actors on a server."""

import json
import re
import signal
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from linkify import Client
from linkify.errors import InputError
from linkify_algorithms.taggers import concepts, panel
from linkify_algorithms.taggers.corpus import TAGGED
from linkify_algorithms.taggers.linear import Linear
from linkify_algorithms.taggers.reading import NO_FOLD, read_task
from testkit import servers
from testkit.servers import ADMIN_KEY, Process, eventually


def run(course, *names, client=None, **options):
    taggers = panel.named(*names) if names else panel.BUILT_IN
    return panel.tag(client or course.admin, course.name, taggers, **options)


def tags(course, actor, scope=None):
    found = panel.tags_of(course.admin.scopes.tensor(scope or course.scope), actor)
    return {url: set(scores) for url, scores in found.items()}


def live_keys(course, actor):
    return [key for key in course.admin.keys.list(actor) if not key.revoked_at]


def test_the_panel_tags_a_course_and_a_rerun_changes_nothing(course):
    printed = course.cli("tag", *panel.BUILT_IN).stdout
    assert "Consensus: 4 accepted" in printed
    assert {
        url: {link.node.key for link in course.admin.related(url)} for url in course.truth
    } == course.truth
    version = course.admin.scopes.get(course.scope).version
    run(course)
    assert course.admin.scopes.get(course.scope).version == version
    actor = course.admin.actors.get("linear")
    assert (actor.kind, actor.owner, live_keys(course, "linear")) == ("algorithm", "admin", [])
    families = {name: course.admin.actors.get(name).family for name in panel.BUILT_IN}
    assert families == dict.fromkeys(panel.BUILT_IN, "linkify-taggers")


def test_an_existing_tagger_joins_the_family_with_any_key_unless_it_was_given_another(course):
    owner = course.actor("owner")
    own = course.admin.actors.create("linear", "algorithm", owner=owner.name)
    for key in (ADMIN_KEY, owner.key, own.key):
        course.admin.actors.update("linear", family=None)
        with Client(course.admin.session.url, key) as client:
            run(course, "linear", client=client)
        assert course.admin.actors.get("linear").family == "linkify-taggers"
    course.admin.actors.update("linear", family="chosen")
    run(course, "linear")
    assert course.admin.actors.get("linear").family == "chosen"


def test_another_packages_tagger_has_only_the_family_that_it_names(course):
    class Plain(Linear):
        pass

    class Named(Linear):
        family = "words"

    panel.tag(course.admin, course.name, {"plain": Plain, "named": Named})
    assert [course.admin.actors.get(name).family for name in ("plain", "named")] == [None, "words"]


def test_an_owners_key_and_the_taggers_own_work_and_a_strangers_does_not(course):
    owner, stranger, url = course.actor("owner"), course.actor("stranger"), course.admin.session.url
    with Client(url, owner.key) as client, pytest.raises(InputError, match="once with an admin's key"):
        run(course, "linear", client=client)
    own = course.admin.actors.create("linear", "algorithm", owner=owner.name)
    for key in (owner.key, own.key):
        with Client(url, key) as client:
            assert run(course, "linear", client=client)[0].tagged == 4
    with Client(url, stranger.key) as client, pytest.raises(InputError, match="its owner's"):
        run(course, "linear", client=client)
    assert len(live_keys(course, "linear")) == 1


def test_someone_elses_actor_of_the_same_name_keeps_its_votes(course):
    course.admin.upload([("lda", course.site + "echo", "heat", 1)], course.name, create=True)
    with pytest.raises(InputError, match="made by someone else"):
        run(course)
    assert tags(course, "lda") == {course.site + "echo": {"heat"}}
    assert live_keys(course, "lexical") == []


def test_taggers_learn_from_people_alone_and_experts_first(course):
    echo, prism, kettle, compass = (course.site + name for name in ("echo", "prism", "kettle", "compass"))
    expert, ann, bob, muted = (course.actor(name, expert=name == "e").name for name in "eabm")
    robot = course.actor("robot", "algorithm").name
    course.admin.actors.update(muted, muted=True)
    said = [(expert, echo, "sound"), (ann, echo, "heat"), (bob, echo, "heat"), (ann, prism, "light")]
    said += [(robot, kettle, "heat"), (muted, compass, "magnets")]
    course.admin.upload([(*vote, None) for vote in said], course.name, wait=True)
    task = read_task(course.admin, course.name)
    tagged, urls = task.examples[task.examples.sort == TAGGED], {at: url for url, at in task.wanted.items()}
    learnt = zip(tagged.rows, tagged.labels.indices, strict=True)
    assert {urls[row]: task.corpus.concepts[at].key for row, at in learnt} == {echo: "sound", prism: "light"}
    assert {url for url, at in task.wanted.items() if task.fold[at] != NO_FOLD} == {echo, prism}


def test_no_tagger_votes_from_memory(course):
    odd = course.add("odd", "Zork quux blorb")
    course.admin.reviews.give(course.scope, odd, ["heat"])
    run(course)
    assert [name for name in panel.BUILT_IN if odd in tags(course, name)] == []
    lesson = course.add("odd-lesson", "Frob glarp", "lesson")
    course.admin.links.create(lesson, "light", relation="teaches", vocabulary=course.name)
    assert {(one.tagged, one.abstained) for one in run(course, "linear", "lda", kinds=["Lesson"])} == {(4, 1)}


def test_a_tagger_takes_back_a_vote_that_it_no_longer_has_grounds_for(course):
    video = course.add("video", "A compass needle", "video")
    run(course, "linear")
    echo = next(course.admin.resources.list(url=course.site + "echo"))
    course.admin.resources.update(echo.id, text="Zork")
    assert run(course, "linear", kinds=["exercise"])[0].abstained == 1
    assert tags(course, "linear").keys() == {video, *course.truth} - {echo.url}
    assert len(course.admin.scopes.tensor(course.scope).coverage) == 4


def test_a_place_narrows_the_choice_and_same_as_carries_tags_once_a_person_agrees(course):
    admin, other = course.admin, course.name + "-standard"
    placed = course.add("placed", "Does iron give an echo?")
    admin.links.create(placed, course.site + "sound", relation="part_of")
    run(course, "graph", "linear")
    assert tags(course, "graph")[placed] == tags(course, "linear")[placed] == {"sound"}

    admin.vocabularies.create(name=other)
    for key, label in (("S1", "Poles and the field of a magnet"), ("S2", "Poetry")):
        admin.concepts.create(vocabulary=other, key=key, label=label)
    admin.reviews.give(course.scope, course.site + "compass", ["magnets"])
    printed = servers.linkify("align", course.name, other, url=admin.session.url).stdout
    assert re.findall(r"^0\.\d+ +(\S+) +(\S+)$", printed, re.M) == [("magnets", "S1")]
    assert panel.tag(admin, other, panel.named("graph"))[0].tagged == 0
    (proposal,) = admin.actors.links(concepts.ALIGNER)
    admin.links.agree(proposal.link)
    panel.tag(admin, other, panel.named("graph"))
    assert tags(course, "graph", f"about:{other}") == {course.site + "compass": {"S1"}}
    concepts.propose(admin, course.name, other, [])
    assert [vote.actor for vote in admin.links.votes(proposal.link) if vote.actor != "consensus"] == ["admin"]


def test_suggestions_store_nothing(course):
    assert course.admin.suggest("Which pole does the needle point to?", course.name)[0][0].key == "magnets"
    assert course.admin.suggest("", course.name) == []
    (item,) = json.loads(course.cli("suggest", "an echo", "--json", "--limit", 1).stdout)["items"]
    assert item["concept"]["key"] == "sound"
    assert course.scope not in [scope.name for scope in course.admin.scopes.list()]


def test_keywords_describe_only_unnamed_concepts_and_teach_no_tagger(course):
    heat = next(one for one in course.admin.concepts.list(vocabulary=course.name) if one.key == "heat")
    course.admin.concepts.update(heat.id, description="Ours")
    run(course)
    before = read_task(course.admin, course.name).digest()
    assert re.search(r"sound +.*echo", course.cli("keywords", "--write").stdout)
    written = {one.key: one.description for one in course.admin.concepts.list(vocabulary=course.name)}
    assert (written["heat"], "compass" in written["magnets"]) == ("Ours", True)
    assert read_task(course.admin, course.name).digest() == before


def test_watching_follows_new_resources_and_gives_its_key_back(course, tmp_path):
    arguments = "tag", "linear", "--vocabulary", course.name, "--watch", "--every", 0.1
    access = {"url": course.admin.session.url, "api_key": ADMIN_KEY}
    with closing(Process(*arguments, log=tmp_path / "log", **access)) as watcher:
        eventually(lambda: "Watching" in watcher.log.read_text())
        new = course.add("new", "The image in a mirror")
        assert eventually(lambda: tags(course, "linear").get(new)) == {"light"}
        watcher.process.send_signal(signal.SIGTERM)
        assert watcher.process.wait(30) == 0
    assert live_keys(course, "linear") == []


def test_the_manuals_tagger_plugs_in_by_an_entry_point(course, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/how-to/taggers.md").read_text()
    (tmp_path / "initials.py").write_text(re.search(r"```python\n(# initials.py.*?)```", manual, re.S)[1])
    (info := tmp_path / "initials-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: initials\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[linkify.taggers]\ninitials = initials:Initials\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "initials" in panel.named("all")
    run(course, "initials")
    assert tags(course, "initials") == course.truth


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["svm"], "choose from all, lexical"),
        (["linear", "--show"], "`rules` alone"),
        (["linear", "--kind", "film"], "no resource to tag"),
        (["linear", "--relation", "abuot"], "abuot"),
        (
            ["linear", "--relation", "same_as"],
            "'same_as' does not tag a resource with a concept; choose from about",
        ),
        (["linear", "--relation", "part_of"], "'part_of' does not tag"),
    ],
)
def test_a_wrong_command_makes_no_actor(course, arguments, cause):
    assert cause in course.cli("tag", *arguments, check=False).stderr
    assert [actor.name for actor in course.admin.actors.list(kind="algorithm")] == ["consensus"]


def test_a_relation_of_ones_own_tags_if_its_ends_allow(course):
    course.admin.relations.create(name="mentions")
    course.admin.relations.create(name="translates", source="resource", target="resource")
    assert read_task(course.admin, course.name, "mentions").scope == f"mentions:{course.name}"
    with pytest.raises(InputError, match="choose from about, assesses, mentions, requires, teaches"):
        read_task(course.admin, course.name, "translates")


@pytest.mark.parametrize("command", [("tag", "all", "--vocabulary", "v"), ("demo",)])
def test_without_the_extra_a_command_says_how_to_install_it(command, tmp_path):
    code = "import sys; sys.modules['sklearn'] = None; from linkify_cli.main import main; main()"
    with closing(Process(*command, log=tmp_path / "log", program=(sys.executable, "-c", code))) as process:
        assert process.process.wait(30) == 1
    assert "pip install '.[algorithms]'" in process.log.read_text()


def test_a_run_that_abstains_keeps_what_another_run_uploads_meanwhile(course, monkeypatch):
    run(course, "lexical")
    abstained, outside, *others = sorted(course.truth)
    whole = read_task(course.admin, course.name)
    task = replace(whole, wanted={url: at for url, at in whole.wanted.items() if url != outside})
    before = course.admin.scopes.tensor(course.scope)
    votes = (before.votes.resource == before.resources.index(abstained)).sum()
    guesses, upload = panel.guesses, panel._upload
    meanwhile = course.truth[abstained] | course.truth[outside] | course.truth[others[0]]

    def upload_second(own, *arguments):
        own.upload([(outside, key) for key in meanwhile], course.name)
        return upload(own, *arguments)

    def abstaining(tagger, task):
        wanted = {url: at for url, at in task.wanted.items() if url != abstained}
        return guesses(tagger, replace(task, wanted=wanted))

    monkeypatch.setattr(panel, "guesses", abstaining)
    monkeypatch.setattr(panel, "_upload", upload_second)
    with panel.Run(course.admin, panel.named("lexical")) as tagging:
        [outcome] = tagging.tag(task)
    assert meanwhile != course.truth[outside]
    assert tags(course, "lexical") == {url: course.truth[url] for url in others} | {outside: meanwhile}
    assert (outcome.abstained, outcome.votes.removed) == (1, votes)
    tensor = course.admin.scopes.tensor(course.scope)
    assert {tensor.resources[at] for at in tensor.coverage.resource} == {outside, *others}

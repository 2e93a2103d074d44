"""`want=practice`, from the linker's proposals and from tags."""

from collections import defaultdict
from dataclasses import replace

import pytest

from linkify.names.copies import are_copies, fingerprint
from linkify_algorithms.linkers import alike
from linkify_algorithms.linkers.library import Library
from linkify_algorithms.linkers.reading import read_library
from linkify_algorithms.linkers.running import link
from tests.harness.live import SITE

FRACTIONS = [f"Add the fractions: 1/{n}+2/{n + 4}" for n in range(3, 12)]
SLOPES = [f"Find the slope of the line through ({n},1) and (0,{n + 2})." for n in range(3, 12)]


def add(api, tmp_path, collection, texts):
    rows = [
        f'{SITE}{key},{key},{key},{"exercise" if key[-1].isdigit() else "section"},"{text}"'
        for key, text in texts.items()
    ]
    (file := tmp_path / f"{collection}.csv").write_text("\n".join(["url,key,title,kind,text", *rows]))
    api.admin.import_file(file, collection=collection, wait=True)


def numbered(prefix, texts):
    return {f"{prefix}{at}": text for at, text in enumerate(texts)}


def run_linker(api, monkeypatch):
    monkeypatch.setattr(api.admin.scopes, "wait_for", lambda versions: api.combine())
    link(api.admin, linkers=[alike.LINKER])


def keys(api, key, **filters):
    return [one.node.key for one in api.admin.recommendations(key, **filters)]


def say(api, *links, vote=True):
    for source, relation, target in links:
        api.admin.links.create(source=source, target=target, relation=relation, vote=vote)
    api.combine()


def test_linked_practice_crosses_collections_without_copies_and_yields_to_people(api, tmp_path, monkeypatch):
    lesson = {"lesson": "The slope of a line through two points is its rise over its run."}
    add(api, tmp_path, "first", lesson | numbered("f", FRACTIONS[:6]) | numbered("s", SLOPES[:6]))
    add(api, tmp_path, "second", numbered("g", FRACTIONS) | numbered("t", SLOPES))
    run_linker(api, monkeypatch)

    across = keys(api, "f0", collection="second")
    assert [key[0] for key in across] == ["g"] * 5
    assert "g0" not in across
    everywhere = keys(api, "f0", limit=8)
    assert {key[0] for key in everywhere} == {"f", "g"}
    assert sorted(key[1] for key in everywhere) == sorted({key[1] for key in everywhere} - {"0"})
    scores = [one.score for one in api.admin.recommendations("f0", collection="second")]
    assert scores == sorted(set(scores), reverse=True)
    assert [key[0] for key in keys(api, "lesson", collection="second")] == ["t"] * 5
    assert "lesson" not in keys(api, "s0", limit=50)

    api.admin.actors.update(api.admin.me().name, expert=True)
    say(api, ("f0", "practised_by", across[0]), vote=False)
    assert keys(api, "f0", collection="second")[:4] == across[1:]


def test_a_tests_question_gets_a_lessons_exercises_on_its_own_topic(api, tmp_path):
    add(api, tmp_path, "book", numbered("f", FRACTIONS) | numbered("s", SLOPES))
    library = read_library(api.admin)
    keys_by_id = {id: one.key for id, one in library.resources.items()}
    test = {"type": "practice-test", "group": "one instruction"}
    on_test = {"f7", "f8", "s0", "s1"}
    resources = {
        id: one.model_copy(update={"details": test}) if one.key in on_test else one
        for id, one in library.resources.items()
    }
    offered = defaultdict(list)
    for one in alike.propose(replace(library, resources=resources)):
        offered[keys_by_id[one.source]].append(keys_by_id[one.target])
    assert on_test.isdisjoint(key for some in offered.values() for key in some)
    for question in on_test:
        assert [key[0] for key in offered[question][:5]] == [question[0]] * 5


def test_tags_alone_give_practice_through_same_as_and_lists_differ(api):
    names = [f"r{at}" for at in range(12)]
    api.course(resources=" ".join([*names, "far", "other"]), concepts="a b")
    api.course(resources="", concepts="twin", vocabulary="more")
    tags = [(name, "about", "/concepts/topics/a") for name in names]
    say(api, *tags, ("far", "about", "/concepts/more/twin"), ("other", "about", "/concepts/topics/b"))
    assert len({tuple(keys(api, name)) for name in names}) == len(names)
    assert sorted(keys(api, "r0", limit=50)) == sorted(names[1:])
    assert api.admin.recommendations("r0")[0].reason == "More practice on “a”."
    assert keys(api, "far") == []

    say(api, ("/concepts/topics/a", "same_as", "/concepts/more/twin"))
    assert sorted(keys(api, "far", limit=50)) == sorted(names)
    assert "far" in keys(api, "r0", limit=50)
    assert sorted(keys(api, "/concepts/topics/a", limit=50)) == sorted([*names, "far"])


def test_easier_comes_first_also_by_a_chain_outside_the_list(api):
    api.course(resources="asked r1 r2 r3 between")
    say(api, *((name, "about", "/concepts/topics/a") for name in ("asked", "r1", "r2", "r3")))
    first, second, third = keys(api, "asked")
    say(
        api,
        (third, "easier_than", "between"),
        ("between", "easier_than", second),
        (second, "easier_than", first),
    )
    assert keys(api, "asked") == [third, second, first]


def test_the_linker_takes_an_empty_library_and_resources_without_text(api, monkeypatch):
    assert list(alike.propose(Library({}, {}, {}, {}))) == []
    api.course(resources="1 2 3")
    say(api, *((SITE + name, "about", "/concepts/topics/a") for name in "12"))
    run_linker(api, monkeypatch)
    assert keys(api, SITE + "1") == ["2"]
    assert keys(api, SITE + "3") == []


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("In the following exercises, simplify.\n3x + 5 − 2", "Simplify: 3y+5-2.", True),
        ("Simplify: 3x+5", "Simplify: 3x-5", False),
        ("What is kinetic energy?", "what is  kinetic energy", True),
        ("What is kinetic energy?", "What is potential energy?", False),
        (
            "Why does ice, solid H2O, float on a lake at 0 degrees?",
            "Which bonds hold H2O together when it cools to 0 Celsius?",
            False,
        ),
        ("", "", False),
    ],
)
def test_copies(first, second, same):
    assert are_copies(fingerprint(first), fingerprint(second)) is same

"""What is tagged with what when a course is aligned to a standard."""

import os
import pty
import subprocess
import sys
from itertools import count

import pytest

from linkify.errors import ApiError
from linkify_algorithms.taggers import panel
from linkify_algorithms.taggers.reading import read_task
from testkit import servers

CONCEPTS = """key,description,parent
6.RP,Ratios,
6.RP.A,Reason about ratios and rates,6.RP
6.RP.A.1,Describe a ratio between two quantities,6.RP.A
6.RP.A.3,Solve problems with rates,6.RP.A
6.RP.A.3a,Find a unit price or a constant speed,6.RP.A.3
6.RP.A.3b,Find a percent of a quantity,6.RP.A.3
7.G,Geometry,
7.G.B,Measure figures,7.G
7.G.B.4,Find the area and circumference of a circle,7.G.B
7.G.B.6,Find the volume of a prism,7.G.B
K.CC.A.1,Count to one hundred,
"""
RESOURCES = """url,kind,text
https://maths.example/speed,exercise,A train keeps a constant speed. Find the unit price of a ticket.
https://maths.example/circle,exercise,What is the area of a circle of this circumference?
https://maths.example/percent,section,A percent is a part of a hundred. We find a percent of a quantity.
"""
SPEED, CIRCLE, PERCENT = (f"https://maths.example/{name}" for name in ("speed", "circle", "percent"))
SIXTH = ["6.RP.A.1", "6.RP.A.3a", "6.RP.A.3b"]
numbers = count()


@pytest.fixture
def admin(course):
    return course.admin


@pytest.fixture
def name(admin, tmp_path):
    """Of both a standard and a collection."""
    name = f"maths{next(numbers)}"
    rows = [line.split(",") for line in CONCEPTS.splitlines()[1:]]
    links = "source,relation,target\n" + "".join(f"{key},part_of,{up}\n" for key, _, up in rows if up)
    for file, text in (("concepts.csv", CONCEPTS), ("links.csv", links), ("resources.csv", RESOURCES)):
        (tmp_path / file).write_text(text)
    admin.import_file(tmp_path / "concepts.csv", name)
    admin.import_file(tmp_path / "links.csv", name, wait=True)
    admin.import_file(tmp_path / "resources.csv", collection=name)
    return name


def keys(admin, name, *within, **options):
    return [one.key for one in read_task(admin, name, within=within, **options).corpus.concepts]


def tag(admin, name, *options):
    arguments = ("tag", "lexical", "--vocabulary", name, "--collection", name, *options)
    return servers.linkify(*arguments, url=admin.session.url)


def test_headings_are_context_and_come_back_on_request(admin, name):
    corpus = read_task(admin, name, within=["7"]).corpus
    assert [one.key for one in corpus.concepts] == ["7.G.B.4", "7.G.B.6"]
    assert corpus.context[0] == ["7.G.B\nMeasure figures", "7.G\nGeometry"]
    assert keys(admin, name, "7", headings=True) == ["7.G", "7.G.B", "7.G.B.4", "7.G.B.6"]


def test_peoples_tags_make_a_standard_with_parts_taggable_but_never_a_cluster(admin, name):
    admin.upload([(SPEED, "6.RP.A.3"), (CIRCLE, "6.RP.A")], name)
    assert keys(admin, name, "6") == sorted([*SIXTH, "6.RP.A.3"])


def test_a_broader_concept_that_something_teaches_stays_taggable(course):
    course.admin.concepts.create(vocabulary=course.name, key="physics")
    for part, whole in (("sound", "light"), ("light", "physics")):
        course.admin.links.create(part, whole, relation="part_of", vocabulary=course.name)
    assert keys(course.admin, course.name) == ["heat", "light", "magnets", "sound"]


def test_within_takes_what_teachers_type(admin, name):
    for typed in (["6"], ["06"], ["grade 6"], ["Grade", "6"], ["6th grade"], ["6.rp"], ["6.RP.A."], ["5-6"]):
        assert keys(admin, name, *typed) == SIXTH, typed
    for typed in (["K", "6"], ["k,6"], ["K,", "6"], ["kindergarten", "6.RP"], ["K.CC", "6"]):
        assert keys(admin, name, *typed) == [*SIXTH, "K.CC.A.1"], typed
    with pytest.raises(ApiError, match=r"did you mean '6\.RP'.*it has K, 6, 7"):
        keys(admin, name, "6.PR")


def test_a_narrower_run_retracts_guesses_and_coverage_outside_it(admin, name):
    panel.tag(admin, name, "lexical", collection=name, headings=True)
    scope = admin.scopes.name(name)
    assert "7.G.B.4" in panel.tags_of(admin.scopes.tensor(scope), "lexical")[CIRCLE]
    tag(admin, name, "--within", "grade", "6", "K")
    tensor = admin.scopes.tensor(scope)
    assert "6.RP.A.3a" in panel.tags_of(tensor, "lexical")[SPEED]
    assert {tensor.concepts[at] for at in tensor.votes.concept} <= {*SIXTH, "K.CC.A.1"}
    assert {tensor.concepts[at] for span in tensor.spans for at in span} == {*SIXTH, "K.CC.A.1"}


def test_lessons_teach_and_exercises_assess_within_the_stored_limits(admin, name):
    assert "has K, 6, 7" in tag(admin, name).stderr
    assert admin.scopes.name(name) == f"assesses:{name}"
    admin.collections.align(name, name, ["6"])
    assert "aligned within 6" in tag(admin, name, "--job").stderr
    taught, assessed = (
        panel.tags_of(admin.scopes.tensor(f"{relation}:{name}"), "lexical")
        for relation in ("teaches", "assesses")
    )
    assert list(taught) == [PERCENT]
    assert "6.RP.A.3b" in taught[PERCENT]
    assert "6.RP.A.3a" in assessed[SPEED]
    assert PERCENT not in assessed
    assert {key for tags in assessed.values() for key in tags} <= set(SIXTH)


def test_a_terminal_is_asked_for_grades_until_it_names_some(admin, name):
    typing, terminal = pty.openpty()
    os.write(typing, b"nine\n6 7.G\n")
    command = [
        sys.executable,
        "-m",
        "linkify_cli",
        "tag",
        "lexical",
        "--vocabulary",
        name,
        "--collection",
        name,
    ]
    settings = {"LINKIFY_URL": admin.session.url, "LINKIFY_API_KEY": servers.ADMIN_KEY}
    try:
        subprocess.run(
            command, stdin=terminal, stderr=terminal, env=os.environ | settings, check=True, timeout=120
        )
        assert b"no grade, key, code or heading" in os.read(typing, 10_000)
    finally:
        os.close(typing)
        os.close(terminal)
    assert [one.within for one in admin.collections.alignments(name)] == [["6", "7.G"]]

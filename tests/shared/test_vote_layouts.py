"""Votes as people and other tools lay them out."""

import csv
import io

import pandas as pd
import pytest

from linkify.errors import InputError
from linkify.votes.offline import to_tensor
from linkify.votes_file import read_votes, votes_from_frame, votes_from_rows
from linkify_combiner import combine
from tests.shared.test_votes_file import looked, read, said


def tags(ballots):
    return {
        f"{actor} {resource} {concept}".strip() for actor, resource, concept, yes, _ in said(ballots) if yes
    }


TWO_RATERS = {"kim q1 heat", "kim q1 light", "lou q1 heat", "lou q1 light", "lou q2 heat"}


@pytest.mark.parametrize(
    "text",
    [
        "rater,resource,tag\nkim,q1,heat; light\nlou,q1,light; heat\nlou,q2,heat\n",
        'rater,resource,tag\nkim,q1,"heat, light"\nlou,q1,"light, heat"\nlou,q2,heat\n',
        'rater,resource,tags\nkim,q1,"heat, light"\nlou,q1,"heat,light"\nlou,q2,heat\n',
        "rater,resource,tag\nkim,q1,heat#light\nlou,q1,#light #heat\nlou,q2,#heat\n",
        "rater,resource,tag,tag 2,vote\nkim,q1,heat,light,1\nlou,q1,light,heat,1\nlou,q2,heat,,1\n",
        "rater,resource,Skill_1,Skill_2,Skill_3\nkim,q1,heat,light,\nlou,q1,,light,heat\nlou,q2,heat,n/a,\n",
        "rater,resource,primary topic,secondary topic\nkim,q1,heat,light\nlou,q1,light,heat\nlou,q2,heat,\n",
        "rater,resource,tag 1,vote 1,tag 2,vote 2\nkim,q1,heat,1,light,1\nlou,q1,light,1,heat,1\nlou,q2,heat,1,x,0\n",
        "resource,kim,lou,notes\nq1,heat;light,light;heat,\nq2,,heat,hard\n",
        "id,kim,lou\nq1,heat;light,light;heat\nq2,,heat\n",
        "resource,concept,kim,lou\nq1,heat,1,yes\nq1,light,1,1\nq2,heat,,1\nq2,light,0,0\n",
    ],
)
def test_layouts_give_the_same_tags_from_a_file_rows_and_a_frame(text):
    assert tags(read(text)) == TWO_RATERS
    assert tags(votes_from_rows(csv.DictReader(io.StringIO(text)))) == TWO_RATERS
    assert tags(votes_from_frame(pd.read_csv(io.StringIO(text)))) == TWO_RATERS


def test_lists_of_python_and_json_are_taken_as_they_are():
    rows = [{"resource": "q1", "tags": ["a; b", 7]}, {"resource": "q2", "tags": []}]
    for ballots in votes_from_rows(rows), votes_from_frame(pd.DataFrame(rows)):
        assert tags(ballots) == {"q1 a; b", "q1 7"}
        assert len(looked(ballots)) == 2


def test_each_tag_keeps_its_score_reason_and_line():
    ballots = read("resource,tag 1,score 1,tag 2,score 2,reason\nq0,,,,,\nq1,a;b,0.9,c,0.4,why\n")
    assert {vote[2:] for vote in said(ballots)} == {("a", True, 0.9), ("b", True, 0.9), ("c", True, 0.4)}
    assert ballots.reasons.text.tolist() == ["why"] * 3
    assert ballots.lines["concepts"].tolist() == [3] * 3
    assert len(looked(ballots)) == 2


def test_a_repeated_heading_is_another_tag():
    assert tags(read("resource,tag,tag\nq1,a,b\n")) == {"q1 a", "q1 b"}


def test_several_labels_are_not_one_of():
    assert not read("worker,task,label\nw,t,a;b\n").one_of


def test_what_was_split_or_kept_whole_is_said():
    assert "'a; b' on line 3" in read("resource,tag\nq1,a\nq2,a; b\n").notes[0]
    assert "'Paris, France' as one concept" in read('resource,tag\nq1,"Paris, France"\n').notes[0]
    assert not read('resource,tags\nq1,"Work, energy and power"\nq2,C#\n').notes


def test_known_names_and_exported_tags_stay_whole():
    file = io.BytesIO(b"resource,tags\nq1,a; b\nq2,-1\n")
    assert tags(read_votes(file, known=lambda: ["A; B"])) == {"q1 a; b", "q2 -1"}
    assert tags(read("resource,concept,probability,accepted\nq1,a; b,0.9,1\n")) == {"q1 a; b"}


@pytest.mark.parametrize(
    ("labels", "concepts"),
    [
        ("-1 0 1", "0 1"),
        ("-1.0 2.0 NaN", "2.0"),
        ("NA 3", "3"),
        ("-99 0 -999.0 1", "0 1"),
        ("-9 -3 4", "-9 -3 4"),
        ("heat #REF! #VALUE! (blank) n.a.", "heat"),
        ("heat N/A - ?", "heat"),
        ("-1 1", "-1 1"),
        ("-1 0 +1", "-1 0 +1"),
        ("-2 -1 0 1", "-2 -1 0 1"),
        ("NA K null", "NA K null"),
        ("+ - *", "+ - *"),
    ],
)
def test_marks_for_no_answer_are_neither_votes_nor_coverage(labels, concepts):
    ballots = read(
        "worker,task,label\n" + "".join(f"w{at},t,{one}\n" for at, one in enumerate(labels.split()))
    )
    assert ballots.concepts == concepts.split()
    assert len(looked(ballots)) == len(ballots.concepts)
    assert any("means no answer." in note for note in ballots.notes) == (labels != concepts)


def test_abstentions_do_not_outvote_an_answer():
    result = combine(read("worker,task,label\na,t,-1\nb,t,-1\nc,t,2\na,u,0\nb,u,0\nc,u,-1\n"))
    tensor, pairs = result.tensor, result.pairs[result.pairs.accepted]
    accepted = {
        tensor.resources[r]: tensor.concepts[c] for r, c in zip(pairs.resource, pairs.concept, strict=True)
    }
    assert accepted == {"t": "2", "u": "0"}


def test_only_the_bare_na_of_r_is_no_answer():
    ballots = read(
        '"","rater","item","tag","score"\n"1","a","q",NA,NA\n"2","b","q","NA",NA\n"3","c","q","x,NA,y and z",1\n'
    )
    assert tags(ballots) == {"b q NA", "c q x,NA,y and z"}
    assert {actor for actor, _ in looked(ballots)} == {"b", "c"}


def test_a_rater_with_an_empty_cell_did_not_look():
    ballots = read('Ratings\n\n"","kim","Ode, Lou"\n"q1","a","a"\n"q2",NA,"b"\n"q3","b",\n')
    assert looked(ballots) == {("kim", "q1"), ("kim", "q3"), ("Ode, Lou", "q1"), ("Ode, Lou", "q2")}


def test_columns_that_say_they_are_raters_may_hold_zeros_and_ones():
    ballots = read("item,rater1,rater2,gold\nq1,0,1,1\n")
    assert tags(ballots) == {"rater1 q1 0", "rater2 q1 1"}
    assert ballots.notes[0] == "Left out the column 'gold'."


def test_numbered_labels_that_repeat_are_raters():
    assert tags(read("item,label1,label2\nq1,a,a\nq2,a,b\n")) == {
        *("label1 q1 a", "label2 q1 a", "label1 q2 a", "label2 q2 b")
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,heat,light\nq1,1,0\nq2,0,1\n", "could be a concept or a rater"),
        ("item,heat,light\nq1,x,\nq2,x,x\n", "could be a concept or a rater"),
        ("item,skill1,skill2\nq1,1,0\nq2,0,1\n", "could be a concept or a rater"),
        ("item,grader,subject\nq1,kim,heat\n", "expected a header with 'resource' and 'concept'"),
        ("item,kim,lou,unit\n" + "q1,a,a,u\n" * 5, "'unit' shares no concept"),
        ("item,kim,kim\nq1,a,a\n", "two columns are headed 'kim'"),
        ("item,tag,grader,unit\nq1,a,kim,u\n", "'grader' is unknown"),
    ],
)
def test_columns_that_may_not_be_raters_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_an_actor_is_one_in_any_case_and_order():
    rows = ["Émile,q1,a", "ÉMILE,q1,a", '"Ode, Lou",q1,b']
    for some in rows, rows[::-1]:
        tensor = to_tensor(read("\n".join(["rater,resource,tag", *some])))
        assert [voter.name for voter in tensor.actors] == ["Ode, Lou", "ÉMILE"]
        assert len(tensor.votes) == 2
        assert tensor.notes == ["Read 'Émile' as the actor 'ÉMILE'."]


def test_a_class_number_is_one_with_and_without_its_point():
    assert read("task,rater 1,rater 2\nt1,1,1.0\nt2,2,\nt3,0,-1.0\n").concepts == ["1", "2", "0"]
    assert read("resource,tag\nq1,1\nq2,1.0\nq3,1.1\n").concepts == ["1", "1.0", "1.1"]


@pytest.mark.parametrize("name", ["None", "skip", "heat / light", "light + heat"])
def test_a_name_that_may_be_no_concept_gets_a_note(name):
    ballots = read(f"resource,tag\nq1,heat\nq2,{name}\n")
    assert ballots.concepts == ["heat", name]
    assert ballots.notes[0].startswith(f"Read {name!r} as ")


@pytest.mark.parametrize("heading", ["Consensus", "Majority vote", "Final"])
def test_the_outcome_of_the_raters_columns_is_no_rater(heading):
    ballots = read(f"item,kim,lou,{heading}\nq1,heat,heat,heat\n")
    assert ballots.actors == ["kim", "lou"]
    assert ballots.notes[0] == f"Left out the column {heading!r}."

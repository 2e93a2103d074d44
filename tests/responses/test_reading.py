import io

import pytest

from linkify import InputError
from linkify.tables import write_table
from linkify_algorithms.responses import read_answers, read_tags
from linkify_algorithms.responses.reading import read_questions, read_tag_sets

CLEAN = [("007", "q1", True), ("007", "q2", False), ("NA", "q2", True)]


def file(text):
    return io.BytesIO(text.encode())


def rows(answers):
    cells = zip(answers.student, answers.resource, answers.correct.tolist(), strict=True)
    return [(answers.students[who], answers.resources[what], right) for who, what, right in cells]


@pytest.mark.parametrize(
    "text",
    [
        "student,resource,correct\n007,q1,1\n007,q2,0\nNA,q1,\nNA,q2,1\n",
        "Quiz 3\n\nProblem ID;User ID;Is Correct;Time\r\nq1;007;TRUE;9\r\nq2;007;wrong;9\r\n;;;\r\nq2;NA;1,0;9\r\n",
        "student,q1,q2\n007,1,0\nNA,,1\nabsent,,\n",
        "Name\tStudent ID\tq1\tq2\tTotal\tNotes\nA\t007\tyes\tno\t1\tlate\n"
        "B\tNA\tn/a\t100%\t1\t\n\tAverage\t1\t0.5\t1\t\n",
        '{"student": "007", "q1": true, "q2": 0}\n{"student": "NA", "q2": 1}\n',
    ],
)
def test_answers_read_the_same_however_they_were_saved(text):
    answers = read_answers(file(text))
    assert (rows(answers), answers.shape) == (CLEAN, (2, 2))


def test_a_gradebook_may_be_a_workbook():
    write_table(out := io.BytesIO(), {"Student": ["007", "NA"], "q1": [1, None], "q2": [0.0, 1.0]}, "xlsx")
    assert rows(read_answers(out)) == CLEAN


def test_attempts_follow_their_numbers_or_else_the_file():
    plain = read_answers(file("student,resource,correct\na,q,0\na,q,0\na,q,1\n"))
    numbered = read_answers(file("student,resource,correct,attempt\na,q,1,10\na,q,0,1\na,q,0,2\n"))
    timed = read_answers(
        file("student,resource,correct,timestamp\na,q,1,2026-03-01\na,q,0,2026-02-01\na,q,0,2026-01-01\n")
    )
    gappy = read_answers(file("student,resource,correct,attempt\na,q,0,1\na,q,0,2\na,q,1,\n"))
    for answers in (plain, numbered, timed, gappy):
        assert [answers.keeping(which).correct.tolist() for which in ("first", "last", "all")] == [
            [0],
            [1],
            [0, 0, 1],
        ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("student,resource,correct\na,q,1\na,r,0.5\n", "line 3: expected 1, 0 or a blank, found '0.5'"),
        ("student,resource,correct\na,q,-1\n", "line 2: expected 1, 0"),
        ("student,resource,correct\n,q,1\n", "line 2: the student is empty"),
        ("student,resource\na,1\n", "line 1: expected a header with .*'correct'"),
        ("student,thing,correct\na,1,1\n", "line 1: expected a header with .*'resource'"),
        ("student,q1,age\na,1,14\n", "line 2: under 'age'"),
        ("student,q1,q1\na,1,0\n", "line 1: the column 'q1' is given twice"),
        ("student,q1\na,\n", "no answers"),
        ("Student,ID,q1\na,1,1\na,2,0\n", "line 3: two rows of 'a' differ under 'ID'"),
    ],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        read_answers(file(text))


def test_questions_keep_their_columns_and_are_not_judged():
    asked = read_questions(file("Item,Student,correct,room\nq1,a,?,7\nq1,a,,8\n"))
    assert asked.columns == {
        "Item": ["q1", "q1"],
        "Student": ["a", "a"],
        "correct": ["?", ""],
        "room": ["7", "8"],
    }
    assert (asked.students, asked.resources) == (["a", "a"], ["q1", "q1"])


@pytest.mark.parametrize(
    "text",
    [
        "resource,concept\nq1,a\nq2,a\nq2,b\nq3,\n",
        "resource,concept,probability,accepted\nq1,a,0.9,1\nq1,b,0.1,0\nq2,a,1,1\nq2,b,0.6,1\n",
        "Item;a;b\nq1;1;0\nq2;1;1\nq3;;\n",
    ],
)
def test_tags_come_from_votes_exports_and_q_matrices(text):
    assert read_tags(file(text)).pairs == (("q1", "a"), ("q2", "a"), ("q2", "b"))


def test_several_actors_are_kept_apart():
    text = "actor,resource,concept\nx,q1,a\ny,q1,b\n"
    assert {name: tags.pairs for name, tags in read_tag_sets(file(text)).items()} == {
        "x": (("q1", "a"),),
        "y": (("q1", "b"),),
    }
    with pytest.raises(InputError, match="several actors"):
        read_tags(file(text))

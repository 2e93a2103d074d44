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
        "student,gender,q1,q2,is_ELL,Sex (1 = girl),age\n007,1,1,0,0,1,14\nNA,0,,1,1,0,15\n",
        "email,question,correct\n007,q1,1\n007,q2,0\nNA,q2,1\n",
        "ID,Name,E-mail,Item,Score\n1,Al,007,q1,1\n2,Al,007,q2,0\n3,Al,NA,q2,1\n",
        "id,item,score\n007,q1,1\n007,q2,0\nNA,q2,1\n",
        "student,question,response,score\n007,q1,false,1\n007,q2,true,0\nNA,q2,B,1\n",
        "student,question,score,is correct\n007,q1,5,yes\n007,q2,2,no\nNA,q2,5,yes\n",
        "student,question,score,result\n007,q1,1,right\n007,q2,0,wrong\nNA,q1,,\nNA,q2,1,right\n",
        "student,question,score\n007,q1,1\n007,q2,0\nNA,q2,1\n,,2\nAverage,,0.67\n",
        "student,q1,q2,total\n007,1,0,1\nNA,,1,1\n,1,0.5,1\n,50%,50%,\n,100,50,\n,1,2,\n,,,2\n",
        "name,id,q1,q2\nPoints possible,,1,1\nAl,007,1,0\nBo,NA,,1\nTotals,,1,1\n",
    ],
)
def test_answers_read_the_same_however_they_were_saved(text):
    answers = read_answers(file(text))
    assert (rows(answers), answers.shape) == (CLEAN, (2, 2))


def test_a_gradebook_may_be_a_workbook():
    write_table(out := io.BytesIO(), {"Student": ["007", "NA"], "q1": [1, None], "q2": [0.0, 1.0]}, "xlsx")
    assert rows(read_answers(out)) == CLEAN


def test_a_row_of_sums_needs_no_name():
    answers = read_answers(file("student,q1,q2\na,1,0\nb,1,1\n,2,1\n"))
    assert rows(answers) == [("a", "q1", True), ("a", "q2", False), ("b", "q1", True), ("b", "q2", True)]


def test_among_questions_named_by_words_a_trait_is_told_by_its_cells():
    answers = read_answers(file("student,gender,force,age,energy\na,F,1,14,0\nb,M,,15,1\n"))
    assert rows(answers) == [("a", "force", True), ("a", "energy", False), ("b", "energy", True)]
    assert answers.notes == ["Questions: 'force', 'energy'.", "Left out the columns 'gender', 'age'."]


def test_any_heading_may_be_declared_a_question():
    text = "student,q1,q2,q3,bonus,gender,group\na,1,0,1,1,0,1\n"
    assert read_answers(file(text), ["bonus", "group"]).resources == ["q1", "q2", "q3", "bonus", "group"]
    assert read_answers(file("student,tense,gender\na,1,0\n"), ["gender"]).resources == ["tense", "gender"]
    with pytest.raises(InputError, match="no column is headed 'bonsu'"):
        read_answers(file(text), ["bonsu"])


def test_questions_to_predict_may_be_keyed_by_email():
    assert read_questions(file("id,email,item\n1,a@example.org,q1\n")).students == ["a@example.org"]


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
    ("later", "earlier"),
    [
        ("01/03/2026", "13/02/2026"),
        ("3/1/26 9:00", "2/13/26 10:00"),
        ("01.03.2026 09:00:30", "01.03.2026 09:00:05"),
        ("2026/03/01 1:05 PM", "2026/03/01 11:30 AM"),
        ("2026-03-01 1:05 am", "2026-03-01 12:30 am"),
        ("1 Apr 2026", "March 2, 2026"),
        ("Sunday, 1 March 2026, 9:00 AM", "2026-02-13T10:00"),
        ("46082,5", "46082,25"),
        ("2026年3月14日 13:00", "2026年3月14日 11:00"),
        ("99/01/02", "98/12/31"),
    ],
)
def test_timestamps_order_attempts_however_they_are_written(later, earlier):
    answers = read_answers(file(f"student;item;score;timestamp\na;q;1;{later}\na;q;0;{earlier}\n"))
    assert answers.correct.tolist() == [False, True]


@pytest.mark.parametrize(
    "times",
    [
        ("01/02/2026", "02/01/2026"),
        ("Monday", "Tuesday"),
        ("2026/3/14 上午 11:00", "2026/3/14 下午 1:00"),
        ("26/03/31", "26/04/01"),
        ("2026-03-14 09:00", "46100.5"),
    ],
)
def test_doubtful_timestamps_are_refused_only_where_they_order_attempts(times):
    text = "student,item,score,timestamp\na,q,1,{}\na,{},0,{}\n"
    assert len(read_answers(file(text.format(times[0], "r", times[1])))) == 2
    with pytest.raises(InputError, match="write times as 2026-03-14"):
        read_answers(file(text.format(times[0], "q", times[1])))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "student,resource,correct\na,q,1\na,r,2\n",
            "line 3: expected a mark from 0 to 1, found '2' .--out-of",
        ),
        ("student,resource,correct\na,q,-1\n", "line 2: expected a mark from 0 to 1"),
        ("student,resource,correct\n,q,1\n", "line 2: the student is empty"),
        ("student,resource\na,1\n", "line 1: expected a header with .*'correct'"),
        ("student,thing,correct\na,1,1\n", "line 1: expected a header with .*'resource'"),
        ("student,q1,height\na,1,140\n", "line 2: under 'height'"),
        (
            "student,q1,q2,lefty\na,1,0,1\n",
            "line 1: .* under 'lefty' .* --question 'lefty' or --ignore 'lefty'",
        ),
        ("student,tense,plural,gender\na,1,0,1\n", "line 1: the cells under 'gender'"),
        ("student,q1,q2\na,1,0\nb,0,1\n,1,1\n", "line 4: the student is empty; fill it in, or write 'Total'"),
        ("student,q1,q2\na,1,0\nb,1,0\n,1,0.5\n", "line 4: the student is empty"),
        ("name,id,q1\na,1,1\nb,2,1\nc,,2\n", "line 4: the student is empty"),
        ("student,item,score,result\na,q,1,1\na,r,1,0\n", "line 3: 'score' has '1' and 'result' has '0'"),
        ("id,item,score\n1,q,1\n2,q,0\n", "line 1: no two rows share their 'id'"),
        ("student,email,item,score\na,x,q,1\na,y,q,0\n", "line 3: two rows of 'a' differ under 'email'"),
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
        "Item,a,b,Total\nq1,1,0,1\nq2,1,1,2\n,2,1,3\n",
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


@pytest.mark.parametrize(
    ("heading", "later", "earlier"), [("Attempt", 2, 1), ("Timestamp", "1 Apr 2026", "2 Mar 2026")]
)
def test_a_gradebooks_rows_of_one_student_are_in_the_order_of_attempts(heading, later, earlier):
    text = f"student,email,{heading},q1\na,A@x.org,{later},1\nb,,{later},1\na,a@x.org,{earlier},0\n"
    answers = read_answers(file(text))
    assert answers.correct[answers.student == answers.students.index("a")].tolist() == [False, True]


def test_attempts_are_ordered_across_spellings_of_a_student():
    assert read_answers(file("student,attempt,q1\nZo\xeb,2,1\nZoe\u0308,1,0\n")).correct.tolist() == [
        False,
        True,
    ]
    with pytest.raises(InputError, match="write times as"):
        read_answers(file("student,item,score,timestamp\nZo\xeb,q,1,01/02/2026\nZoe\u0308,q,0,02/01/2026\n"))


def test_a_concept_may_have_the_word_notes_in_its_name():
    tags = read_tags(file("resource,loops,musical notes,Notes\nq1,1,1,too easy\n"))
    assert tags == read_tags(file("resource,concept\nq1,loops\nq1,musical notes\n"))

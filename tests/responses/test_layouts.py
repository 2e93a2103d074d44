import pytest

from linkify import InputError
from linkify_algorithms.responses import Columns, read_answers, read_tags
from linkify_algorithms.responses.reading import read_questions
from tests.responses.test_reading import file, rows


def marks(text, **columns):
    """Each student's credits by question, at the first attempt."""
    found = {}
    for student, question, credit in rows(
        read_answers(file(text), columns=Columns(**columns)).keeping("first")
    ):
        found.setdefault(student, {})[question] = credit
    return found


MOODLE = """\
Last name,First name,Email address,Status,Started,Completed,Duration,Grade/7.00,Q. 1 /2.00,Q. 2 /4.00,Q. 3 /1.00
Oak,Uma,u@example.org,Finished,9 May 2026  2:00 PM,9 May 2026  2:09 PM,9 mins,7.00,2.00,4.00,1.00
Oak,Uma,u@example.org,Finished,8 May 2026  2:00 PM,8 May 2026  2:09 PM,9 mins,3.00,2.00,1.00,0.00
Elm,Vic,v@example.org,Finished,8 May 2026  2:00 PM,8 May 2026  2:05 PM,5 mins,Not yet graded,-0.50,Requires grading,-
Overall average,,,,,,,5.00,1.17 (3),2.50 (2),0.50 (2)
"""


def test_moodle_marks_are_read_against_the_maxima_in_their_headings():
    assert marks(MOODLE) == {
        "u@example.org": {"Q. 1": 1, "Q. 2": 0.25, "Q. 3": 0},
        "v@example.org": {"Q. 1": 0},
    }
    notes = " ".join(read_answers(file(MOODLE)).notes)
    assert "the row 'Overall average'" in notes
    assert "'Grade/7.00'" in notes


def test_moodle_is_recognised_in_another_language_and_without_addresses():
    text = (
        "Nachname;Vorname;Status;Begonnen;Bewertung/3,00;F 1 /2,00;F 2 /1,00\n"
        "Oak;Uma;Beendet;x;1,50;1,50;Bewertung notwendig\nOak;Vic;Beendet;x;1,00;0,00;1,00\n"
        "Gesamtdurchschnitt;;;;1,25;0,75;1,00\n"
    )
    assert marks(text) == {"Oak, Uma": {"F 1": 0.75}, "Oak, Vic": {"F 1": 0, "F 2": 1}}


CANVAS = """\
Student,ID,SIS Login ID,Section,Lab (41),Quiz (42),Survey (43),Labs Current Points,Final Score
,,,,Manual Posting,,,,
    Points Possible,,,,10.00,2.00,0.00,(read only),(read only)
"Oak, Uma",5,uma,A,5.00,3.00,0.00,8.00,66.67
"Elm, Vic",6,vic,A,EX,0.00,,0.00,0.00
"Student, Test",9,f00,A,10.00,2.00,,12.00,100.00
"""


def test_a_canvas_gradebook_is_read_against_its_points_possible():
    assert marks(CANVAS) == {"Oak, Uma": {"Lab (41)": 0.5, "Quiz (42)": 1}, "Elm, Vic": {"Quiz (42)": 0}}
    notes = " ".join(read_answers(file(CANVAS)).notes)
    assert all(name in notes for name in ("'Student, Test'", "'Survey (43)'", "'Final Score'"))
    assert list(marks(CANVAS.replace("Elm, Vic", "Oak, Uma"))) == ["5", "6"]
    assert marks(CANVAS, ignore=["Lab*"], student="SIS Login ID") == {
        "uma": {"Quiz (42)": 1},
        "vic": {"Quiz (42)": 0},
    }


@pytest.mark.parametrize("lines", [1, 80])
def test_a_canvas_quiz_may_have_headings_of_many_lines(lines):
    text = (
        'name,id,section,attempt,"7: Pick'
        + "\n" * lines
        + 'one",2.0,8: Why?,2.0,n correct,n incorrect,score\n'
        "Uma,5,A,2,b,2.0,so,2.0,2,0,4.0\nUma,5,A,1,a,0.0,so,1.0,0,2,1.0\nVic,6,A,1,b,2.0,,,1,0,2.0\n"
    )
    assert marks(text) == {"Uma": {"7: Pick one": 0, "8: Why?": 0.5}, "Vic": {"7: Pick one": 1}}
    with pytest.raises(InputError, match=f"line {lines + 4}: under '2.0', expected a mark"):
        marks(text.replace("Vic,6,A,1,b,2.0", "Vic,6,A,1,b,two"))


@pytest.mark.parametrize(("score", "feedback"), [("Score", "Feedback"), ("Punktzahl", "Kommentar")])
def test_google_forms_marks_are_in_the_score_columns(score, feedback):
    header = ",".join(f"{title},{title} [{score}],{title} [{feedback}]" for title in ("Name", "Why?", "Why?"))
    text = (
        f"Timestamp,Total score,{header}\n2026/05/08 2:00:00 PM EST,2.00 / 5,Uma,-- / 0,,True,0.00 / 1,,so,2.00 / 4,\n"
        "2026/05/08 2:01:00 PM EST,1.00 / 5,Vic,-- / 0,,False,1.00 / 1,,so,-- / 4,\n"
    )
    assert marks(text) == {"Uma": {"Why?": 0, "Why? (2)": 0.5}, "Vic": {"Why?": 1}}
    assert list(marks(text.replace("Name", "Town"))) == ["1", "2"]


FORM = "Timestamp,Email Address,Score,Ice sinks,Air has mass\n"


@pytest.mark.parametrize(("no", "yes"), [("False", "True"), ("never", "always"), ("2", "3")])
def test_chosen_options_are_marked_by_the_key_that_gives_every_total(no, yes):
    text = f"{FORM}5/8/2026,u,1 / 2,{yes},{yes}\n5/8/2026,v,2 / 2,{no},{yes}\n5/8/2026,w,0 / 2,{yes},{no}\n"
    assert {name: list(own.values()) for name, own in marks(text).items()} == {
        "u": [0, 1],
        "v": [1, 1],
        "w": [0, 0],
    }


def test_chosen_options_without_a_key_are_refused():
    with pytest.raises(InputError, match=r"do not add up to 'Score'.*download the responses"):
        marks(f"{FORM}5/8/2026,u,1 / 2,True,True\n5/8/2026,w,0 / 2,True,False\n")


def test_one_false_statement_among_many_true_ones_is_found_by_the_total():
    lines = [f"s{n},{n + (n > 2)},{n <= 2},{','.join(str(q < n) for q in range(8))}\n" for n in range(9)]
    found = marks("student,score," + ",".join(f"q{q}" for q in range(9)) + "\n" + "".join(lines))
    assert (found["s8"]["q0"], found["s0"]["q0"]) == (1, 0)


def test_a_teachers_edits_to_an_export_change_nothing():
    assert (
        marks(CANVAS + "Total,,,,15,5,,,\n")
        == marks(CANVAS.replace("Points Possible", "Punkte"))
        == marks(CANVAS)
    )
    assert marks("\n".join(",".join(line.split(",")[::-1]) for line in MOODLE.splitlines())) == marks(MOODLE)


def test_moodles_report_of_responses_holds_options():
    text = "Email address,Grade/2.00,Response 1,Response 2\nu,2.00,False,True\nv,1.00,True,True\n"
    assert marks(text)["v"] == {"Response 1": 0, "Response 2": 1}


def test_true_and_false_that_follow_the_total_are_marks():
    text = "student,q1,q2,total\nu,true,true,5\nv,false,true,3\nw,false,false,0\n"
    assert marks(text)["v"] == {"q1": 0, "q2": 1}


@pytest.mark.parametrize(
    ("heading", "right", "wrong"),
    [
        ("Correct First Attempt", "1", "0"),
        ("First Attempt", "correct", "hint"),
        ("Outcome", "CORRECT", "INCORRECT"),
    ],
)
def test_datashop_marks_steps(heading, right, wrong):
    text = (
        f"Row\tAnon Student Id\tProblem Name\tStep Name\tFirst Transaction Time\t{heading}\n"
        f"1\tu\tA\tx\t2026-05-09 10:00:00\t{right}\n2\tu\tA\ty\t2026-05-08 10:00:00\t{right}\n"
        f"3\tu\tB\tx\t2026-05-08 10:00:00\t{right}\n4\tu\tA\tx\t2026-05-08 10:00:00\t{wrong}\n"
    )
    assert marks(text) == {"u": {"A / x": 0, "A / y": 1, "B": 1}}
    assert read_questions(file(text), known=["A / x", "B"]).resources == ["A / x", "A / y", "B", "A / x"]
    assert list(marks(text, resource="Problem Name")["u"]) == ["A", "B"]


def test_the_row_names_that_r_writes_are_students_or_resources():
    assert marks('"","V1","V2"\n"1",1,NA\n"2",0,1\n') == {"1": {"V1": 1}, "2": {"V1": 0, "V2": 1}}
    assert marks('"","student","V1"\n"1","u",1\n') == {"u": {"V1": 1}}
    assert read_tags(file('"","a","b"\n"V1",1,0\n')).pairs == (("V1", "a"),)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("student,q1,q2\nu,0.5,100%\n", {}),
        ("student,q1,q2\nu,2 / 4,3/3\n", {}),
        ("student,q1,q2\nMax points,4,3\nu,2,3\n", {}),
        ("student,q1 (4 points),q2 /3\nu,2,3\n", {}),
        ("student,q1 /4,q2 /3,Total /7,Grade/7\nu,2,3,5,5\n", {}),
        (",Part A,Part B\n\nstudent,q1,q2\nu,0.5,1\n", {}),
        (",Part A,Part B\nstudent,q1,q2\nu,0.5,1\n", {}),
        ("Timestamp,student,score,q1,q2\n1,u,3.5,0.5,1\n1,v,1,1,0\n1,w,0,0,0\n", {}),
        ("student,q1,q2\nu,2,4\n", {"out_of": 4}),
        ("student,item,score,max score\nu,q1,2,4\nu,q2,3,3\n", {}),
        (
            "Kind,Aufgabe,Punkte,von\nu,q1,2,4\nu,q2,3,3\n",
            {"student": "Kind", "resource": "Aufgabe", "mark": "Punkte", "out_of": "von"},
        ),
        ("student,item,score,n\nu,q1,1,2\nu,q1,0.5,1\nu,q2,1,1\n", {"order": "n"}),
        ("Kind,lefty,a,b\nu,1,0.5,1\n", {"student": "Kind", "ignore": ["lefty"]}),
    ],
)
def test_a_mark_is_read_against_its_maximum_in_the_columns_named(text, columns):
    assert list(marks(text, **columns)["u"].values()) == [0.5, 1]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("student,q1,q2,q3,Section 504\nu,1,0,1,1\n", {}, "--question 'Section 504' or --ignore"),
        ("student,q1 /2\nu,3\n", {}, "line 2: under 'q1 /2', expected a mark from 0 to 2"),
        ("student,q1\nu,1\n", {"ignore": ["q2"]}, "no column is headed 'q2', as --ignore says"),
        ("student,q1\nu,1\n", {"out_of": "q1"}, "--out-of takes a number"),
        ("Timestamp,Email Address,Ice sinks\n5/8/2026,u,True\n", {}, "no score.*--ignore 'Timestamp'"),
        ("Kind,q1\nu,1\n", {}, "--student-column"),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(text, columns, message):
    with pytest.raises(InputError, match=message):
        marks(text, **columns)


@pytest.mark.parametrize(
    "text",
    [
        "Name,q1,q2\nKEY,False,True\nu,false,False\n",
        "Name,q1,q2,Total\nu,B,A,1\nAnswer key,B,C,2\n",
        "student,question,response,correct answer\nu,q1,False,False\nu,q2,True,False\n",
        "student,question,response,key\nu,q1,0,0\nu,q2,1,0\n",
    ],
)
def test_chosen_options_are_marked_against_a_key_in_the_file(text):
    assert marks(text) == {"u": {"q1": 1, "q2": 0}}


def test_a_student_may_be_named_key():
    assert marks("Name,q1\nKey,0\nu,1\n") == {"Key": {"q1": 0}, "u": {"q1": 1}}


def test_true_and_false_are_not_taken_for_marks_in_silence():
    text = "student,question,response\nu,q1,True\n"
    with pytest.raises(InputError, match="--mark-column 'response'"):
        marks(text)
    assert marks(text, mark="response") == {"u": {"q1": 1}}
    assert any("'Answer key'" in note for note in read_answers(file("Name,q1\nu,True\n")).notes)


@pytest.mark.parametrize(
    "text",
    [
        "Student,ID,Section,Quiz (1),Roll Call Attendance (2)\nPoints Possible,,,2,100\nu,7,A,1,100\n",
        "Email address,Department,Quiz (Real),Course total (Real),Last downloaded from this course\n"
        "u,,0.50,0.50,1800000000\n",
    ],
)
def test_attendance_and_course_totals_are_no_questions(text):
    assert list(marks(text)["u"].values()) == [0.5]

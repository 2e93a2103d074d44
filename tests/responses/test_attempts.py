"""The order of attempts, and answers that are written once for each skill."""

import io
from dataclasses import replace

import numpy as np
import pytest

from linkify import InputError
from linkify.tables.table import CHUNK_ROWS
from linkify_algorithms import responses
from linkify_algorithms.responses import Tags
from linkify_algorithms.responses.answers import Answers
from linkify_algorithms.responses.conjunctive import fit_conjunctive
from linkify_algorithms.responses.validation import late_folds
from testkit.generated import irt_answers

TAGS = Tags.of([("q0", "sums"), ("q0", "signs"), ("q1", "sums")])


def read(*lines):
    return responses.read_answers(io.BytesIO("\n".join(lines).encode()))


@pytest.mark.parametrize(
    ("heading", "later", "earlier"),
    [
        ("Date", "2026-02-01", "2026-01-01"),
        ("DateAnswered", "2019-10-02 09:00:00.000", "2019-09-30 15:41:00.000"),
        ("Abgabe", "14.03.2026 08:00", "13.03.2026 09:00"),
        ("submitted", "2026-03-14 09:00:00 -0500", "2026-03-14 10:00:00 UTC"),
        ("Sent", "2026/03/14 1:05:00 PM GMT-5", "2026/03/14 11:30:00 AM GMT-5"),
        ("Sent", "2026/03/14 1:05:00 PM EST", "2026/03/14 11:30:00 AM EST"),
        ("created_at", "1772355600000", "1772355500000"),
        ("time", "1772355600", "1772355500"),
        ("Time", "1:05 PM", "11:30 AM"),
        ("Date", "46082", "46081"),
        ("Week", "10", "9"),
        ("order_id", "100", "99"),
        ("Sequence", "10", "9"),
        ("Attempt #", "10", "9"),
        ("Date,Time", "2026-01-02,00:10", "2026-01-01,09:00"),
        ("Time,Date", "10:00,2026-01-01", "00:30,2026-01-01"),
        ("Due date,Date", "2026-01-05,2026-02-01", "2026-03-05,2026-01-01"),
        ("attempt,Date", "1,2026-02-01", "1,2026-01-01"),
        ("timemodified", "1772355600", "1772355500"),
        ("updated_at,Date", "2026-02-01,2026-02-01", "2026-03-01,2026-01-01"),
        ("Answer,Date", "1789-07-14,2026-02-01", "1914-07-28,2026-01-01"),
        ("order,Date", "1,2026-02-01", "2,2026-01-01"),
    ],
)
def test_attempts_are_ordered_by_whichever_column_tells(heading, later, earlier):
    answers = read(f"student,item,correct,{heading}", f"a,q,1,{later}", f"a,q,0,{earlier}")
    assert answers.correct.tolist() == [0, 1]
    assert any(note.startswith("Attempts are ordered by") for note in answers.notes)


@pytest.mark.parametrize(
    "heading", ["time", "Time taken", "ms_first_response", "attempt_count", "sequence_id", "Response time"]
)
@pytest.mark.parametrize("cells", [("40", "12"), ("0:40", "0:12")])
def test_durations_and_counts_do_not_order_attempts(heading, cells):
    answers = read(f"student,item,correct,{heading}", f"a,q,0,{cells[0]}", f"a,q,1,{cells[1]}")
    assert answers.correct.tolist() == [0, 1]
    assert "Repeated attempts that are taken in the file's order: 1." in answers.notes


def test_a_missing_date_affects_only_its_own_student_and_question():
    rows = ["b,q,0,NA", "b,q,1,2026-01-01", "a,q,1,2026-02-01", "a,q,0,2026-01-01"]
    assert read("student,item,correct,Date", *rows).correct.tolist() == [0, 1, 0, 1]


def test_attempt_numbers_that_start_again_give_way_to_dates():
    rows = ["a,q,1,1,2026-02-01", "a,q,0,2,2026-01-01", "a,q,1,1,2026-01-01"]
    assert read("student,item,correct,attempt,Date", *rows).correct.tolist() == [1, 0, 1]


def test_a_column_of_dates_may_start_late():
    blank = [f"s{at},q,1," for at in range(CHUNK_ROWS + 5)]
    answers = read("student,item,correct,Fecha", *blank, "a,q,1,2026-02-01", "a,q,0,2026-01-01")
    assert answers.correct[-2:].tolist() == [0, 1]


def test_dates_that_leave_the_order_in_doubt_are_refused_by_their_heading():
    with pytest.raises(InputError, match="under 'Date', the order of attempts depends on"):
        read("student,item,correct,Date", "a,q,1,01/02/2026", "a,q,0,02/01/2026")


def test_the_question_that_everyone_first_got_wrong_is_the_hardest():
    tries = ["q0,2026-05-09,1", "q0,2026-05-02,0", "q1,2026-05-02,1"]
    answers = read(
        "StudentId,QuestionId,Date,IsCorrect", *(f"s{at},{one}" for at in range(6) for one in tries)
    )
    hard, easy = responses.fit_irt(answers.keeping("first")).difficulty
    assert hard > 1 > -1 > easy


@pytest.mark.parametrize(
    ("heading", "rows", "marks"),
    [
        ("order_id,skill_id", ["1,8,x", "0,7,x", "0,7,y", "1,8,y"], [0, 1]),
        ("order_id,skill_id", ["1,7,x", "1,8,y"], [1, 1]),
        ("order_id,skill_id", ["1,,x", "1,,x", "1,,y"], [1, 1]),
        ("answer_id", ["1,b7", "1,b7", "1,c2"], [1, 1]),
        ("Skill", ["0,x", "0,y", "0,x", "0,y", "1,x", "1,y"], [0, 0, 1]),
        ("KC (Default),Date", ["1,x,2026-01-01", "1,y,2026-01-01", "1,z,2026-01-02"], [1, 1]),
        ("room", ["1,x", "1,y"], [1, 1]),
    ],
)
def test_an_answer_counts_once_for_all_its_skills(heading, rows, marks):
    answers = read(f"student,item,correct,{heading}", *(f"a,q,{row}" for row in rows))
    assert answers.correct.tolist() == marks
    assert any("one answer" in note for note in answers.notes) == (len(marks) < len(rows))


def test_other_fields_of_json_may_hold_lists():
    assert len(read('{"student": "a", "item": "q", "correct": 1, "skills": ["x", "y"]}')) == 1


def copied(students):
    rows = [f"s{at},{one},{at % 2}" for at in range(students) for one in ("q0", "q0", "q1")]
    return ["student,item,correct", *rows]


def test_copies_with_no_column_to_tell_them_are_told_by_the_tags():
    answers = read(*copied(12))
    found, once = (responses.estimate_mastery(one, TAGS) for one in (answers, answers.keeping("first")))
    assert found.answered[0].tolist() == [1, 2]
    assert found.chance == pytest.approx(once.chance)


@pytest.mark.parametrize("lines", [copied(3), [*copied(12), "z,q0,1"]])
def test_repeats_that_may_be_attempts_are_kept(lines):
    assert len(read(*lines).without_copies(TAGS)) == len(lines) - 1


def test_partial_credit_counts_for_its_share():
    answers = irt_answers(200, 6)[0]
    shares = np.array([0.25, 0.75])
    answers = replace(answers, correct=np.r_[shares, [0.5] * 4][answers.resource])
    for model in ("irt", "sparfa", "ensemble"):
        chances = responses.fit_predictor(answers, model).predict(["pupil-0"] * 2, ["q0", "q1"])
        assert chances == pytest.approx(shares, abs=0.04)
    conjunctive = fit_conjunctive(answers, TAGS.on(answers)[0])
    assert conjunctive(np.array([0, 0]), np.array([0, 1])) == pytest.approx(shares, abs=0.04)


def test_a_log_of_practice_is_checked_on_each_students_last_answers():
    turn, student = np.divmod(np.arange(20 * 60), 60)
    names = list(map(str, range(60)))
    log = Answers(names, names, student, turn // 2, np.ones(len(turn)))
    assert np.array_equal(late_folds(log), np.where(turn >= 15, student % 3, -1))
    assert late_folds(log[student < 30]) is None
    assert late_folds(Answers(names, names, student, turn, log.correct)) is None

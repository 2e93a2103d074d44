import math

import pytest

from linkify.errors import InputError
from linkify.formats.label_studio import is_export, read_export
from linkify.votes.ballots import CALLER


def result(*choices, control="topic", kind="choices", **more):
    return {"from_name": control, "to_name": "text", "type": kind, "value": {kind: list(choices)}, **more}


def annotation(who, *results, **more):
    return {"id": 1, "completed_by": who, "result": list(results), "was_cancelled": False, **more}


def task(*annotations, data=None, **more):
    return {"id": 5, "data": data or {"key": "e1", "text": "2+2"}, "annotations": list(annotations), **more}


def votes(tasks, **options):
    ballots = read_export(tasks, "export.json", **options)
    rows = zip(ballots.votes.actor, ballots.votes.resource, ballots.votes.concept, strict=True)
    return {(ballots.actors[a], ballots.resources[r], ballots.concepts[c]) for a, r, c in rows}


def test_both_shapes_are_recognised_and_agree():
    full = [
        task(
            annotation(1, result("sums"), result(["Level", "easy"], control="level", kind="taxonomy")),
            annotation(2, result("sums", "twins")),
        )
    ]
    data, kept = {"key": "e1", "source": "quiz", "id": 5}, {"annotation_id": 1, "created_at": "2024-01-01"}
    flat = [
        {**data, "topic": "sums", "level": [{"taxonomy": [["Level", "easy"]]}], "annotator": 1, **kept},
        {**data, "topic": {"choices": ["sums", "twins"]}, "annotator": 2, **kept},
    ]
    assert is_export(full)
    assert is_export(flat)
    assert not any(map(is_export, ([], {}, [1], [{"resource": "a", "concept": "b", "annotator": "c"}])))
    expected = {("1", "e1", "sums"), ("1", "e1", "easy"), ("2", "e1", "sums"), ("2", "e1", "twins")}
    assert votes(full) == votes(flat) == expected


def test_an_empty_answer_is_coverage_and_a_cancelled_one_is_nothing():
    cancelled = annotation(3, result("twins"), was_cancelled=True)
    ballots = read_export([task(annotation(1, result("sums")), annotation(2), cancelled), task()], "x")
    assert (ballots.actors, ballots.concepts, len(ballots.coverage.actor)) == (["1", "2"], ["sums"], 2)


def test_an_annotators_latest_answer_counts():
    new, old = (
        annotation(1, result("new"), updated_at="2024-02"),
        annotation(1, result("old"), updated_at="2024-01"),
    )
    assert votes([task(new, old)]) == {("1", "e1", "new")}


@pytest.mark.parametrize(
    ("who", "actor"),
    [({"id": 3, "email": "a@example.org"}, "a@example.org"), ({"id": 3}, "3"), (None, CALLER)],
)
def test_annotators_are_named_by_address_or_id(who, actor):
    assert votes([task(annotation(who, result("sums")))]) == {(actor, "e1", "sums")}


def test_predictions_are_votes_of_their_model_with_scores():
    predictions = [
        {"model_version": "lab/tagger", "score": 0.5, "result": [result("sums", score=0.75)]},
        {"model_version": "1", "score": 12, "result": [result("sums")]},
        17,
    ]
    ballots = read_export([task(predictions=predictions)], "x")
    assert ballots.actors == ["lab-tagger", "model-1"]
    assert ballots.votes.score[0] == 0.75
    assert math.isnan(ballots.votes.score[1])


@pytest.mark.parametrize(
    ("data", "resource"),
    [
        ({"id": 7, "URL": "https://example.org/a"}, "https://example.org/a"),
        ({"id": "007", "image": "https://example.org/a.png"}, "007"),
        ({"image": "https://example.org/a.png"}, "https://example.org/a.png"),
        ({"text": "2+2"}, "5"),
    ],
)
def test_the_resource_comes_from_the_tasks_data(data, resource):
    assert votes([task(annotation(1, result("sums")), data=data)]) == {("1", resource, "sums")}


def test_controls_that_share_a_choice_are_kept_apart_or_picked():
    tasks = [task(annotation(1, result("Yes", control="hard"), result("Yes", control="clear")))]
    assert {vote[2] for vote in votes(tasks)} == {"hard:Yes", "clear:Yes"}
    assert votes(tasks, control="hard") == {("1", "e1", "Yes")}


def test_json_min_that_hides_where_the_data_ends_is_read_only_if_it_is_clear():
    row = {"id": 5, "text": "2+2", "topic": "sums", "annotator": 1, "annotation_id": 1}
    assert votes([row]) == votes([row | {"source": "quiz"}], control="topic") == {("1", "5", "sums")}
    with pytest.raises(InputError, match="which of 'source', 'topic' hold choices"):
        votes([row | {"source": "quiz"}])


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ([task(annotation(1, result("x", kind="labels")))], "no task has a choice"),
        ([task(), "x"], "task 2 of the list: expected an object"),
        ([task(), task(), task(annotation(1, result("x" * 600)))], "task 3 of the list: the concept"),
        ([task(annotation(1, result({"a": 1})))], "task 1 of the list: expected text"),
        (
            [task(annotation(1, result("x")), data={"text": "?"}, id=None)],
            "task 1 of the list: nothing names",
        ),
    ],
)
def test_a_bad_export_is_refused_naming_the_task(tasks, message):
    with pytest.raises(InputError, match=f"^export.json: {message}"):
        votes(tasks)

import csv
import io
import json
import math

import pytest

from linkify.errors import InputError
from linkify.formats.label_studio import is_export, read_export
from linkify.formats.registry import read_file
from linkify.schemas.uploads import ImportOptions
from linkify.votes.ballots import CALLER
from linkify.votes_file import read_votes


def result(*choices, control="topic", kind="choices", **more):
    return {"from_name": control, "to_name": "text", "type": kind, "value": {kind: list(choices)}, **more}


def annotation(who, *results, **more):
    return {"id": 1, "completed_by": who, "result": list(results), "was_cancelled": False, **more}


def task(*annotations, data=None, **more):
    return {"id": 5, "data": data or {"key": "e1", "text": "2+2"}, "annotations": list(annotations), **more}


def votes(tasks, **options):
    return named(read_export(tasks, "export.json", **options))


def named(ballots):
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
    [
        ({"id": 3, "email": "a@example.org"}, "a@example.org"),
        ({"id": 3}, "3"),
        ("Ode, Lou", "Ode, Lou"),
        (None, CALLER),
    ],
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


def path(*steps, control="topic"):
    return result(list(steps), kind="taxonomy", control=control)


def test_leaves_that_share_a_name_are_named_by_their_paths():
    tasks = [
        task(annotation(1, path("Algebra", "Roots", "Misc"), path("Algebra", "Lines"))),
        task(annotation(1, path("Geometry", "Misc")), data={"key": "e2"}),
    ]
    assert votes(tasks) == {
        ("1", "e1", "Algebra/Roots/Misc"),
        ("1", "e1", "Lines"),
        ("1", "e2", "Geometry/Misc"),
    }


@pytest.mark.parametrize("choice", ["sums; twins", "sums, twins", "#sums #twins", "NA", "-1"])
def test_a_choice_is_one_concept_whatever_its_text(choice):
    tasks = [task(annotation(1, result(choice)), annotation(2, result("0")), annotation(3, result("1")))]
    assert votes(tasks) == {("1", "e1", choice), ("2", "e1", "0"), ("3", "e1", "1")}


def test_an_answer_of_other_controls_alone_is_not_a_no_and_all_that_is_left_out_is_named():
    comment = result("unsure", kind="text", control="why")
    given = [
        annotation(1, result("sums"), comment),
        annotation(2, comment),
        annotation(3, result(), comment),
        annotation(4, was_cancelled=True),
    ]
    spans = {"model_version": "ner", "result": [result("x", kind="labels", control="span")]}
    ballots = read_export([task(*given, predictions=[spans, 9], drafts=[{}]), task()], "x")
    assert ballots.actors == ["1", "3"]
    assert set(ballots.notes) == {
        "controls left out: 'span', 'why'",
        "answers left out because they hold only other controls: 2",
        "cancelled annotations left out: 1",
        "predictions left out because the export has only their ids: 1",
        "drafts left out: 1",
        "tasks left out because nobody annotated them: 1",
    }


def test_an_answer_to_another_control_than_the_one_asked_for_is_not_a_no():
    tasks = [task(annotation(1, result("sums")), annotation(2, result("hard", control="level")))]
    assert read_export(tasks, "x", control="topic").actors == ["1"]


def flat_export(shape, rows):
    """Rows of (task, annotator, answers) as Label Studio writes them."""
    records = [
        {"text": f"Question {number}", "source": "quiz", "id": number, **answers}
        | {"annotator": who, "annotation_id": who and at, "lead_time": who and 2.5}
        for at, (number, who, answers) in enumerate(rows, 1)
    ]
    if shape == "json":
        return json.dumps(records).encode()
    out = io.StringIO()
    writer = csv.DictWriter(out, sorted(set().union(*records)), delimiter="\t" if shape == "tsv" else ",")
    writer.writeheader()
    for record in records:
        writer.writerow({k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in record.items()})
    return out.getvalue().encode()


def imported(content, **options):
    return read_file(io.BytesIO(content), ImportOptions(filename="export", **options))


def uploaded(content):
    return read_votes(io.BytesIO(content), "export")


@pytest.mark.parametrize("read", [imported, uploaded])
@pytest.mark.parametrize("shape", ["json", "csv", "tsv"])
def test_flat_exports_give_the_same_votes(shape, read):
    rows = [
        (1, 7, {"topic": "sums", "comment": "easy"}),
        (1, 8, {"topic": {"choices": ["sums", "Work, energy"]}}),
        (1, 9, {"comment": "no idea"}),
        (2, 7, {"tree": [{"taxonomy": [["A", "Misc"], ["B", "Misc"]]}]}),
        (2, 8, {}),
        (2, 9, {"stars": [{"rating": 3}]}),
        (3, None, {}),
    ]
    ballots = read(flat_export(shape, rows))
    assert named(ballots) == {
        ("7", "1", "sums"),
        ("8", "1", "sums"),
        ("8", "1", "Work, energy"),
        ("7", "2", "A/Misc"),
        ("7", "2", "B/Misc"),
    }
    assert (ballots.actors, len(ballots.coverage.actor)) == (["7", "8"], 4)
    assert "controls left out: 'comment', 'stars'" in ballots.notes


def test_a_tables_control_is_the_only_field_that_can_be_one():
    content = b"annotation_id,annotator,id,kind,text\n1,4,1,sums,Add 2 and 2\n2,5,2,roots,Find a root\n"
    assert named(imported(content)) == named(uploaded(content)) == {("4", "1", "sums"), ("5", "2", "roots")}


def test_a_tables_control_is_the_field_on_which_annotators_differ():
    ballots = imported(flat_export("csv", [(1, 7, {"kind": "sums"}), (1, 8, {"kind": "roots"})]))
    assert named(ballots) == {("7", "1", "sums"), ("8", "1", "roots")}
    assert ballots.notes == ["fields taken for the tasks' data; --control reads one as choices: 'source'"]


def test_a_table_that_does_not_show_its_control_is_refused_until_it_is_named():
    content = flat_export("csv", [(1, 7, {"kind": "sums"})])
    with pytest.raises(InputError, match=r"which of 'kind', 'source' hold choices.*--control"):
        imported(content)
    assert named(imported(content, control="kind")) == {("7", "1", "sums")}


def test_the_data_of_a_project_of_spans_is_not_taken_for_choices():
    with pytest.raises(InputError, match="unclear which of 'source'"):
        imported(flat_export("csv", [(1, 7, {"span": [{"start": 0, "end": 3, "labels": ["name"]}]})]))


def test_the_latest_answer_counts_after_a_spreadsheet_rewrote_the_times():
    content = b"annotation_id,annotator,id,label,updated_at\n10,4,1,new,10/1/2024\n9,4,1,old,9/1/2024\n"
    assert named(imported(content)) == {("4", "1", "new")}


def test_a_votes_file_with_a_vote_column_is_not_label_studios():
    content = b"annotation_id,annotator,resource,concept,vote\n1,ann,e1,sums,no\n"
    assert uploaded(content).votes.yes.tolist() == [False]


def test_ids_that_pandas_wrote_with_a_point_are_whole_numbers():
    assert named(imported(b"annotation_id,annotator,id,label\n1.0,4.0,1.0,2.0\n,,2.0,\n")) == {
        ("4", "1", "2.0")
    }

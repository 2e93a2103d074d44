import io
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from linkify.consensus.result import Pairs
from linkify.errors import InputError
from linkify.formats.tags_file import tag_columns
from linkify.tables import write_table
from linkify.votes.ballots import CALLER, read_blocks
from linkify.votes.offline import to_tensor
from linkify.votes_file import read_votes, votes_from_frame, votes_from_matrix, votes_from_rows


def read(text):
    return read_votes(io.BytesIO(text.encode()), "v.csv")


def said(ballots):
    return {
        (
            ballots.actors[a],
            ballots.resources[r],
            ballots.concepts[c],
            yes,
            None if np.isnan(score) else score,
        )
        for a, r, c, yes, score in zip(*ballots.votes.columns().values(), strict=True)
    }


def looked(ballots):
    pairs = zip(ballots.coverage.actor, ballots.coverage.resource, strict=True)
    return {(ballots.actors[a], ballots.resources[r]) for a, r in pairs}


def test_without_a_vote_column_rows_are_yeses_with_coverage():
    ballots = read("actor,resource,concept,score\na,007,,\na,7,NA,0.1\n\nb,7,x,\n")
    assert said(ballots) == {("a", "7", "NA", True, 0.1), ("b", "7", "x", True, None)}
    assert looked(ballots) == {("a", "007"), ("a", "7"), ("b", "7")}
    assert str(ballots.error("unknown", "concepts", ballots.concepts.index("x"))) == "v.csv, line 5: unknown"
    assert [said(block) for _, block in read_blocks(io.BytesIO(ballots.to_bytes()))] == [said(ballots)]
    assert not ballots.one_of


@pytest.mark.parametrize("heading", ["vote", "Votes", "Vote?", "accepted"])
def test_with_a_vote_column_rows_judge_one_pair(heading):
    ballots = read(f"resource,concept,{heading}\nr,x,Yes\nr,y,0\n")
    assert said(ballots) == {(CALLER, "r", "x", True, None), (CALLER, "r", "y", False, None)}
    assert not looked(ballots)


def test_crowd_kit_columns_mean_one_of():
    assert read("worker,task,label\nw,t,1\n").one_of
    assert votes_from_frame(pd.DataFrame({"task": [1], "worker": [2], "label": [0]})).one_of


@pytest.mark.parametrize("score", ["0,07", "7%", "7,0 %", "7E-2", ".07"])
def test_scores_as_people_write_them(score):
    assert read(f"resource;concept;score\nr;c;{score}\n").votes.score.tolist() == [0.07]


def test_remarks_are_passed_over():
    assert len(read("id,resource,concept,Notes,created_at,WorkTimeInSeconds\n1,r,c,no,,3\n").votes) == 1


def test_names_that_look_the_same_are_one():
    ballots = read("resource,concept\n1,é a\n2,e\u0301 a\n3,é\xa0a\n4,o\u0301\n")
    assert ballots.concepts == ["é a", "o\u0301"]


def test_no_rows_are_valid():
    frame = pd.DataFrame({"resource": [], "concept": []})
    for ballots in read("resource,concept,vote,score\n"), votes_from_rows([]), votes_from_frame(frame):
        assert to_tensor(ballots).shape == (0, 0, 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("resource,concept,voet\nr,c,0", "line 1: the column 'voet' is unknown.*'vote'"),
        ("resource,concept,grader\nr,c,x", "line 1: the column 'grader' is unknown.*'actor'"),
        ("actor,resource,concept,label\na,r,c,0", "line 1: the column 'label' is unknown"),
        ("actor,resource,concept,vote,scor\na,r,c,0,1", "'scor' is unknown; name it 'score'"),
        ("resource,concept,score\nr,c,1\nr,d,85", "line 3: the score '85' is not from 0 to 1"),
        ("resource,concept,score\nr,c,high", "line 2: the score 'high' is not a number"),
        ("resource,concept,vote\nr,c,1\nr,d,", "line 3: the vote is empty"),
        ("resource,concept,vote\nr,c,maybe", "line 2: the vote 'maybe'"),
        ("resource,concept,vote\nr,,0", "line 2: the concept is empty"),
        ("resource,concept,vote\nr,c,0\nr,d,1\nr,c,1", "line 4: this row and line 2 vote both yes and no"),
        ("resource,concept\nr,c\n,c", "line 3: the resource is empty"),
        ("actor,resource,concept\n,r,c", "line 2: the actor is empty"),
        ("actor,resource,concept\na/b,r,c", "line 2: the actor 'a/b' may not hold"),
        ('resource,concept\nr,"c\ns,d"', "line 2: .* is a quote left open"),
        ("resource,concept\nr,c\x00", "line 2: .* control character"),
        ("resource,concept\nr," + "c" * 501, "line 2: .* over the limit of 500"),
        ('{"resource":1,"concept":1}\n{"resource":1,"concept":2,"vote":0}', "line 1: the vote is empty"),
    ],
)
def test_what_could_change_the_meaning_is_refused(text, message):
    with pytest.raises(InputError, match=f"^v.csv, .*{message}"):
        read(text)


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx", "jsonl"])
def test_exported_tags_read_back_as_judgements(format):
    pairs = Pairs(np.array([0, 0]), np.array([1, 0]), np.float32([0.9000001, 0.25]), np.array([True, False]))
    out = io.BytesIO()
    write_table(out, tag_columns(["r"], ["+ve", "-1"], pairs), format)
    assert said(read_votes(out)) == {(CALLER, "r", "-1", True, 0.9), (CALLER, "r", "+ve", False, 0.75)}


def test_rows_and_frames_mean_what_a_file_means():
    file = read("actor,resource,concept,score\na,1,5,0.5\na,2,,\nb,1,6,\n")
    names = ["actor", "resource", "concept", "score"]
    rows = [("a", 1, 5, 0.5), ("a", np.int64(2), None, None), ("b", "1", 6.0, float("nan"))]
    frame = pd.DataFrame(rows, columns=names)
    for ballots in (
        votes_from_rows(iter(rows)),
        votes_from_rows(dict(zip(names, row, strict=True)) for row in rows),
        votes_from_rows(namedtuple("Row", names[::-1])(*row[::-1]) for row in rows),
        votes_from_frame(frame),
        votes_from_frame(frame.convert_dtypes().set_index("resource")),
        votes_from_frame(frame.astype("category")),
        votes_from_frame(frame.reindex(range(5))),
    ):
        assert (said(ballots), looked(ballots)) == (said(file), looked(file))


def test_bad_rows_and_frames_name_the_row():
    with pytest.raises(InputError, match="rows, line 2: expected a mapping"):
        votes_from_rows([("r", "c"), ("actor", "resource", "0")])
    with pytest.raises(InputError, match="DataFrame, line 2: the score '2'"):
        votes_from_frame(pd.DataFrame({"resource": ["r", "s"], "concept": "c", "score": [1, 2]}))
    with pytest.raises(InputError, match="DataFrame, line 2: expected text"):
        votes_from_frame(pd.DataFrame({"resource": ["r", "s"], "concept": ["c", {"d": "e"}]}))


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array, sparse.coo_matrix])
def test_a_matrix_covers_every_row_for_its_own_concepts(kind):
    ballots = votes_from_matrix(kind([[0.5, 0.4, 0], [0, 0, 0]]), ["r", 7], ["x", "y", "z"], actor="svm")
    assert said(ballots) == {("svm", "r", "x", True, 0.5)}
    assert looked(ballots) == {("svm", "r"), ("svm", "7")}
    assert [ballots.concepts[at] for at in ballots.known] == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("matrix", "threshold", "message"),
    [([[1], [1]], 0.5, "shape"), ([[0, np.nan]], 0.5, r"nan at \[0, 1\]"), ([[0, 1]], 0, "threshold")],
)
def test_bad_matrices_are_refused(matrix, threshold, message):
    with pytest.raises(InputError, match=message):
        votes_from_matrix(matrix, ["r"], ["x", "y"], threshold)

import csv
import io
import json
import re

import httpx
import numpy as np
import pytest
from click.testing import CliRunner

from linkify.client.scopes import Scopes
from linkify_cli.main import main
from testkit.generated import sparfa_answers, spoiled, tags_of
from testkit.servers import ADMIN_KEY
from tests.harness.live import SITE, Live

ANSWERS, LOADINGS, _ = sparfa_answers(250, 18, 3)
GIVEN = tags_of(spoiled(LOADINGS > 0, 0))


def run(*words, code=0):
    done = CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done


def table(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def save(name, header, rows):
    with open(name, "w", newline="") as file:  # noqa: PTH123
        csv.writer(file).writerows([header.split(","), *rows])


def save_answers(name, correct, header="student,resource,correct"):
    cells = zip(ANSWERS.student, ANSWERS.resource, correct, strict=True)
    save(name, header, [(f"pupil-{who}", f"q{what}", int(right)) for who, what, right in cells])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_answers("answers.csv", ANSWERS.correct)
    save("tags.csv", "resource,concept", GIVEN.pairs)


@pytest.fixture
def live(tmp_path, monkeypatch):
    with Live(f"sqlite:///{tmp_path / 'linkify.db'}") as live:
        live.course(" ".join(ANSWERS.resources), "c000 c001 c002")
        live.actor("author").upload(GIVEN.pairs, "topics")
        live.combine()
        monkeypatch.setenv("LINKIFY_URL", live.url)
        monkeypatch.setenv("LINKIFY_API_KEY", ADMIN_KEY)
        monkeypatch.setattr(Scopes, "wait", lambda *_: live.combine())
        yield live


def standing(live, actor):
    votes = {vote.link: vote for vote in live.admin.actors.links(actor)}.values()
    return {(vote.source.key, vote.target.key): vote.vote for vote in votes if not vote.retracted}


def test_predict_keeps_the_rows_and_ignores_their_answers():
    pairs = [("pupil-3", "q2"), ("new", "q1"), ("pupil-3", "q2"), ("pupil-1", "new")]
    save("bare.csv", "student,resource", pairs)
    save(
        "marked.csv",
        "student,resource,correct",
        [(*pair, mark) for pair, mark in zip(pairs, "10?0", strict=True)],
    )
    bare, marked = (
        table(run("responses", "predict", "answers.csv", name, "--tags", "tags.csv", "--model", "sparfa"))
        for name in ("bare.csv", "marked.csv")
    )
    assert [(row["student"], row["resource"]) for row in bare] == pairs
    assert [row.pop("correct") for row in marked] == list("10?0")
    assert marked == bare
    assert (
        "overwritten"
        in run("responses", "predict", "answers.csv", "bare.csv", "--out", "bare.csv", code=2).output
    )


def test_a_file_of_several_actors_is_combined_and_urls_meet_ids():
    save(
        "votes.csv",
        "actor,resource,concept",
        [(who, SITE + what, key) for who in "xy" for what, key in GIVEN.pairs],
    )
    combined = run("responses", "sparfa", "answers.csv", "--tags", "votes.csv", "--base-url", SITE)
    assert combined.stdout == run("responses", "sparfa", "answers.csv", "--tags", "tags.csv").stdout


def test_sparfa_casts_derived_votes_that_a_rerun_replaces(live):
    before = live.said()
    rows = table(run("responses", "sparfa", "answers.csv", "--vocabulary", "topics", "--upload"))
    votes = standing(live, "sparfa")
    assert votes == {
        (row["resource"], row["concept"]): row["accepted"] == "1" for row in rows if row["note"] != "open"
    }
    assert set(votes.values()) == {True, False}
    assert live.said() == before
    save("few.csv", "student,q0,q1", [("a", 1, 0)])
    run("responses", "sparfa", "few.csv", "--vocabulary", "topics", "--upload")
    assert standing(live, "sparfa") == {
        pair: yes for pair, yes in votes.items() if pair[0] not in ("q0", "q1")
    }


def test_a_rerun_of_irt_retracts_what_no_longer_holds(live):
    run("responses", "irt", "answers.csv", "--vocabulary", "topics", "--upload", "--report", "curves.html")
    first = standing(live, "irt")
    save_answers("reversed.csv", ~ANSWERS.correct)
    run("responses", "irt", "reversed.csv", "--vocabulary", "topics", "--upload", "--links", "links.csv")
    with open("links.csv") as file:  # noqa: PTH123
        second = {(row["source"], row["target"]) for row in csv.DictReader(file)}
    assert first
    assert standing(live, "irt").keys() == second
    assert second.isdisjoint(first)


def test_unnamed_concepts_are_described_by_keywords(live):
    texts = [" ".join(np.array(["pulley", "circuit", "lens"])[row > 0]) for row in LOADINGS]
    save("texts.csv", "key,title", zip(ANSWERS.resources, texts, strict=True))
    run("responses", "sparfa", "answers.csv", "--concepts", 3, "--texts", "texts.csv", "--into", "found")
    leading = {
        one.description.split(",")[0].split()[-1] for one in live.admin.concepts.list(vocabulary="found")
    }
    assert leading == {"pulley", "circuit", "lens"}
    assert (
        "of its own"
        in run("responses", "sparfa", "answers.csv", "--concepts", 3, "--into", "topics", code=1).output
    )


def test_mastery_is_what_path_takes(live):
    rows = table(run("responses", "mastery", "answers.csv", "--vocabulary", "topics"))
    one = next(row for row in rows if row["known"] == "1")
    run(
        "responses",
        "mastery",
        "answers.csv",
        "--vocabulary",
        "topics",
        "--student",
        one["student"],
        "--out",
        "known.txt",
    )
    path = run(
        "path", "--vocabulary", "topics", "--goal", one["concept"], "--known-file", "known.txt", "--json"
    )
    assert json.loads(path.stdout)["concepts"] == []


def test_no_student_reaches_the_wire(live, monkeypatch):
    sent, send = [], httpx.HTTPTransport.handle_request

    def tapped(transport, request):
        sent.append(str(request.url).encode() + repr(request.headers.raw).encode() + request.read())
        return send(transport, request)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", tapped)
    save_answers("pupil-file.csv", ANSWERS.correct)
    save_answers("swapped.csv", ANSWERS.correct, header="resource,student,correct")
    scope = "--vocabulary", "topics"
    for words in (
        ("irt", *scope, "--upload"),
        ("sparfa", *scope, "--upload"),
        ("sparfa", "--concepts", 3, "--into", "found"),
    ):
        run("responses", *words, "pupil-file.csv")
        run("responses", *words, "swapped.csv", "--base-url", SITE, code=1)
    assert any(re.search(rb'"easier_than".*"source":\[\d', request) for request in sent)
    assert not any(b"pupil" in request for request in sent)
    # One byte for each answer would be more than the largest request.
    assert max(map(len, sent)) < len(ANSWERS)
    sent.clear()
    save(
        "few.csv",
        "student,resource,correct",
        [(f"pupil-{n % 9}", f"q{n % 16}", n % 3 // 2) for n in range(120)],
    )
    assert "author" in run("responses", "evaluate", "few.csv", *scope).stdout
    run("responses", "mastery", "few.csv", *scope, "--student", "pupil-1")
    run("responses", "predict", "few.csv", "few.csv", *scope, "--model", "sparfa")
    assert not any(b"pupil" in request for request in sent)


def test_a_doubtful_column_is_refused_until_it_is_declared_a_question():
    save("book.csv", "student,gender,q1,q2,bonus", [("a", 1, 1, 0, 1), ("b", 0, 1, 1, 0)])
    assert "--question 'bonus'" in run("responses", "irt", "book.csv", code=1).stderr
    found = table(run("responses", "irt", "book.csv", "--question", "bonus"))
    assert [row["resource"] for row in found] == ["q1", "q2", "bonus"]


def test_options_name_the_columns_and_what_is_left_out_is_said():
    answers = [(who, item, points, 4, "A") for who, points in (("a", 1), ("b", 4)) for item in ("q1", "q2")]
    save("marks.csv", "Kind,Aufgabe,Punkte,von,Raum", answers)
    save("matrix.csv", "item,force,Notes", [("q1", 1, "easy"), ("q2", 1, "")])
    named = ["--student-column", "Kind", "--resource-column", "Aufgabe", "--mark-column", "Punkte"]
    result = run("responses", "mastery", "marks.csv", *named, "--out-of", "von", "--tags", "matrix.csv")
    weak, strong = (float(row["mastery"]) for row in table(result))
    assert weak < strong
    assert "Left out the column 'Raum'." in result.stderr
    assert "matrix.csv: Left out the column 'Notes'." in result.stderr


def test_a_named_encoding_applies_to_the_answers_the_tags_and_the_questions(tmp_path):
    texts = {
        "answers.csv": "student,été,hiver\nZoë,1,0\nkim,0,1\n",
        "tags.csv": "resource,concept\nété,énergie\nhiver,énergie\n",
        "next.csv": "student,resource\nZoë,été\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text, "mac_roman")
    options = "--tags", "tags.csv", "--encoding", "mac_roman"
    known = table(run("responses", "mastery", "answers.csv", *options))
    assert {(row["student"], row["concept"]) for row in known} == {("Zoë", "énergie"), ("kim", "énergie")}
    done = run("responses", "predict", "answers.csv", "next.csv", "--model", "irt", *options)
    assert table(done)[0]["resource"] == "été"
    assert "Not in" not in done.stderr

"""Writes `sqlite.zip` and `postgresql.zip` with the code of the first release, commit 27042df.

Each holds one small install: its database, a backup, an exported tensor, the secrets that were handed out, and
what the API answered. To run it, from the root of the repository:

    old=$(mktemp -d) && git archive 27042df | tar -x -C "$old"
    PYTHONPATH=$(printf "$old/%s:" . shared migrations services/{api,combiner,algorithms,cli}) \
        .venv/bin/python tests/upgrade/make_fixtures.py
"""

import io
import json
import subprocess
import tempfile
from contextlib import chdir, closing
from pathlib import Path
from urllib.parse import urlencode
from zipfile import ZIP_DEFLATED, ZipFile

import httpx

from linkify_api.backups.service import back_up
from testkit.servers import Postgres, postgres_folder
from tests.formats.openstax_books import book, exercise, module, zipped
from tests.harness.live import SITE, Live

PUBLIC_URL = "https://linkify.example.org"
PASSWORD = "a long enough pass phrase"
CONCEPTS = """key,label,aliases,description
add,Addition,sums,Putting amounts together
plus,Adding up,,
sub,Subtraction,,Taking one amount from another
frac,Fractions ½,,"Parts of a whole, such as ""a third"" of a cake"
old,Slide rules,,
"""
VOTES = """actor,resource,concept,score
linear,r1,add,0.9
linear,r2,sub,0.8
linear,r3,add,0.55
linear,r4,,
lda,r1,plus,0.7
lda,r2,sub,
lda,r3,frac,0.6
lda,r5,frac,0.65
"""


def tiny_book():
    halves = "<m:math><m:mfrac><m:mn>1</m:mn><m:mn>2</m:mn></m:mfrac></m:math>"
    modules = {
        "m1": module(
            "Counting on",
            "<para>Start at the larger number and count on.</para>" + exercise("e1", "Add 3 pears to 4."),
            objectives=["Add small numbers"],
            glossary=[("sum", "What adding gives")],
        ),
        "m2": module(
            "Sharing a crêpe",
            "<para>Equal shares are fractions.</para>" + exercise("e2", f"What is {halves} of 8?"),
            objectives=["Halve a number", "Name equal shares"],
        ),
    }
    return zipped(book(modules)).getvalue()


def fill(api):
    """Returns the secrets that were handed out."""
    admin = api.admin

    def file(name, content):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name  # The install records it, so it names no folder.

    admin.import_file(file("sums.zip", tiny_book()))
    admin.vocabularies.create(name="topics", title="Arithmetic topics")
    admin.import_file(file("topics.csv", CONCEPTS), "topics")
    for number in range(1, 7):
        key = f"r{number}"
        admin.resources.create(
            url=SITE + key, key=key, title=f"Puzzle {number}", kind="exercise", text="Zählen", minutes=number
        )
    admin.relations.create(name="inspired_by", label="Inspired by", inverse_label="Inspired")

    admin.actors.create("linear", "algorithm", description="Run by Linkify: a linear model")
    keys = {
        "teacher": admin.actors.create("teacher", "person", expert=True).key,
        "student": admin.actors.create("student", "person").key,
    }
    read_only, revoked = admin.keys.create("student", read_only=True), admin.keys.create("teacher")
    admin.keys.revoke(revoked.id)
    for name in keys:
        token = admin.actors.invite(name).url.partition("token=")[2]
        assert httpx.post(f"{api.url}/welcome", data={"token": token, "password": PASSWORD}).is_redirect
    teacher, student = (api.client(key) for key in keys.values())

    admin.upload(file("votes.csv", VOTES), "topics", create=True)
    admin.undo(admin.upload(file("slip.csv", "actor,resource,concept\nlda,r2,frac\n"), "topics").upload)
    admin.merge("plus", "add", vocabulary="topics")
    admin.merge("r5", "r3")
    teacher.reviews.give("about:topics", "r3", ["frac"])
    teacher.reviews.give("about:topics", "r4", [])
    teacher.links.create("add", "sub", relation="prerequisite_of", vocabulary="topics")
    teacher.links.create("r2", "r1", relation="inspired_by")
    student.links.create("r2", "add", vocabulary="topics", vote=False, score=0.75)
    student.links.retract(student.links.create("r1", "sub", vocabulary="topics").id)
    student.session.send("POST", "resources/suggestions", json={"url": SITE + "idea", "title": "An idea"})
    admin.concepts.update(next(admin.concepts.list(vocabulary="topics", key="old")).id, status="retired")
    admin.scopes.configure("about:topics", threshold=0.4)
    admin.upload(file("last.csv", "actor,resource,concept\nlinear,r6,sub\n"), "topics")
    api.combine()
    webhook = admin.webhooks.create(SITE + "hook", "about:topics")  # Last, so that it is never called.
    return {
        "keys": keys,
        "read_only": read_only.key,
        "revoked": revoked.key,
        "password": PASSWORD,
        "webhook": webhook.secret,
        "public_url": PUBLIC_URL,
    }


def answers(api):
    found = {}

    def ask(path, **query):
        path += f"?{urlencode(query)}" if query else ""
        found[path] = api.admin.session.http.get(f"{api.url}/api/v1/{path}").raise_for_status().json()
        return found[path].get("items")

    for path in ("relations", "uploads", "webhooks", "audit"):
        ask(path)
    ask("search", q="zahlen")
    ask("search", q="shar")
    ask("resources", status="proposed")
    ask("concepts", status="retired")
    for vocabulary in ask("vocabularies"):
        ask(f"vocabularies/{vocabulary['name']}/tree")
    for kind in ("resources", "concepts"):
        for node in ask(kind):
            ask(f"{kind}/{node['id']}")
            ask("related", id=node["id"])
    ask("related", url=SITE + "r5")  # Merged into r3.
    ask("related", url="r1", trust="lda")
    for link in ask("links"):
        ask(f"links/{link['id']}/votes")
    for actor in ask("actors"):
        for part in ("keys", "links", "coverage"):
            ask(f"actors/{actor['name']}/{part}")
    for scope in ask("scopes"):
        ask(f"scopes/{scope['name']}/actors")
    return found


def write(name, url, database):
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        ZipFile(Path(__file__).with_name(f"{name}.zip"), "w", ZIP_DEFLATED) as out,
    ):
        with Live(url, public_url=PUBLIC_URL) as api:
            out.writestr("secrets.json", json.dumps(fill(api)))
            out.writestr("tensor.safetensors", api.admin.scopes.export_tensor("about:topics"))
            out.writestr("answers.json", json.dumps(answers(api), indent=1))
            out.writestr("said.json", json.dumps(sorted(api.said().items())))
            api.db.read_now(back_up, backup := io.BytesIO(), lambda *_: None)
            out.writestr("backup", backup.getvalue())
        out.writestr(*database())


def dump(url):
    """Plain SQL, without comments and psql's own commands."""
    command = [postgres_folder() / "pg_dump", "--inserts", "--no-owner", url]
    lines = subprocess.run(command, check=True, capture_output=True).stdout.splitlines(keepends=True)
    return b"".join(line for line in lines if not line.startswith((b"--", b"\\restrict", b"\\unrestrict")))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data:
        stored = Path(data, "linkify.db")
        write("sqlite", f"sqlite:///{stored}", lambda: ("linkify.db", stored.read_bytes()))
    with closing(Postgres()) as server:
        address = server.new_database()
        write("postgresql", address, lambda: ("dump.sql", dump(address)))

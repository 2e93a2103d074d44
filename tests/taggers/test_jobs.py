"""Tagging on the worker that `linkify serve` keeps."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing
from importlib.metadata import EntryPoint

import pytest

from linkify import JobError
from linkify_algorithms import jobs
from testkit import servers
from tests.system.examples import ROOT


def accepted(course):
    return {
        url: {one.node.key for one in course.admin.related(url, relation="about")} for url in course.truth
    }


def test_tag_prints_the_same_as_a_job(course):
    said = course.cli("tag", "lexical", "linear", "--job").stderr
    assert [said.count(step) for step in ("[1/2] lexical", "[2/2] linear")] == [1, 1]
    assert accepted(course) == course.truth
    again = ("tag", "lexical", "linear")
    assert course.cli(*again, "--job").stdout == course.cli(*again).stdout


def test_a_job_may_do_no_more_than_its_creator_and_the_commands_tell_why(course, server):
    def cli(*arguments, **options):
        return servers.linkify("job", *arguments, url=server.url, key=key, **options)

    key = course.actor("ada").key
    job = cli("start", "tag", json.dumps({"vocabulary": course.name, "taggers": ["lexical"]})).stdout.strip()
    assert "admin's key" in cli("show", job, "--wait", check=False).stderr
    assert cli("list").stdout.splitlines()[1].split()[:3] == [job, "tag", "failed"]
    course.cli("tag", "lexical")
    course.admin.actors.update("lexical", owner=f"ada-{course.name}")
    assert json.loads(cli("retry", job, "--wait").stdout)["result"]["outcomes"][0]["tagged"] == 4
    assert "already ended" in cli("cancel", job, check=False).stderr


def test_killing_a_worker_in_the_middle_of_a_job_loses_nothing_and_leaves_no_key(course, server):
    admin = course.admin
    (worker,) = servers.children(server.process.pid, "worker")
    job = admin.jobs.start("tag", vocabulary=course.name).id
    servers.eventually(lambda: admin.jobs.get(job).progress, 120)
    os.kill(worker, signal.SIGKILL)
    done = admin.jobs.wait(job)
    assert done.attempts == 2
    assert accepted(course) == course.truth
    for outcome in done.result["outcomes"]:
        assert [key for key in admin.keys.list(outcome["tagger"]) if not key.revoked_at] == []


def test_a_worker_with_another_key_stops_and_says_which_it_needs(server, redis, tmp_path):
    settings = {"url": server.url, "redis_url": redis.url, "worker_key": servers.ADMIN_KEY}
    with closing(servers.Process("worker", log=tmp_path / "log", **settings)) as worker:
        assert worker.process.wait(120) == 1
    assert "LINKIFY_WORKER_KEY" in worker.log.read_text()


@pytest.mark.parametrize(
    ("kind", "parameters", "cause"),
    [("tga", {}, "no job kind 'tga'; it has .*tag"), ("tag", {"vocabulary": "v", "nuder": ""}, "nuder")],
)
def test_a_wrong_kind_or_parameter_fails_the_job_and_is_named(course, kind, parameters, cause):
    with pytest.raises(JobError, match=cause):
        course.admin.jobs.wait(course.admin.jobs.start(kind, **parameters).id)


def test_a_worker_starts_without_the_extra_and_a_job_says_what_to_install():
    script = (
        "import sys; import linkify_algorithms.worker as worker\n"
        "assert not {'numpy', 'sklearn'} & sys.modules.keys()\n"
        "sys.modules['sklearn'] = None\n"
        "worker.jobs.run('tag', {}, None, print)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "MissingExtraError: this needs Linkify's extra `algorithms`" in done.stderr


def test_the_kind_in_the_docs_works_as_one_file(course, tmp_path, monkeypatch):
    (page,) = (ROOT / "docs").rglob("jobs.md")
    (tmp_path / "short.py").write_text(page.read_text().rpartition("```python\n")[2].partition("```")[0])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(jobs, "entry_points", lambda group: [EntryPoint("short", "short", group)])
    found = jobs.run("short", {"words": 12}, course.admin, print)
    assert set(found["urls"]) == course.truth.keys()

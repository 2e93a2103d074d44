"""Imports and exports as jobs, which the API runs."""

import threading

import pytest
import sqlalchemy as sa

from linkify import JobError
from linkify.schemas.jobs import Job
from linkify_api.backups.service import back_up, restore
from linkify_api.db.tables import job_files, jobs
from linkify_api.jobs import files
from linkify_api.ledger.staging import Staging
from testkit.servers import eventually
from tests.harness.checks import refused
from tests.harness.live import SITE, Live

TABLE = f"url,title\n{SITE}one,One\n".encode()


def start_import(client, content=TABLE):
    return client.session.call(Job, "POST", "jobs/imports", body=lambda: content).id


def stored_chunks(api):
    return api.db.read_now(lambda conn: conn.execute(sa.select(sa.func.count(job_files.c.name))).scalar())


@pytest.fixture
def paused(monkeypatch):
    """The first import stops just before it would show, until `resume` is set."""
    reached, resume, finish = threading.Event(), threading.Event(), Staging.finish

    def late(*args, **kwargs):
        if not reached.is_set():
            reached.set()
            resume.wait(60)
        return finish(*args, **kwargs)

    monkeypatch.setattr(Staging, "finish", late)
    yield reached, resume
    resume.set()


def test_the_client_imports_a_long_file_as_a_job_with_the_same_receipts_and_errors(
    api, tmp_path, monkeypatch
):
    monkeypatch.setattr("linkify.client.files._LONG_IMPORT", 2**20)
    rows = "".join(f"{SITE}{at},Title {at},{'word ' * 2000}\n" for at in range(120))
    (file := tmp_path / "resources.csv").write_text(f"url,title,text\n{rows}")
    assert api.admin.import_file(file, dry_run=True).dry_run
    assert list(api.admin.resources.list()) == []
    with refused(403):
        api.actor("ada", "person").import_file(file)
    receipt = api.admin.import_file(file)
    assert (receipt.counts["resources"].added, receipt.upload) == (120, api.admin.uploads()[0].id)
    file.write_text(f"url,title,text\n{rows}not a URL,Title,Text\n")
    with refused(422, "line 122"):
        api.admin.import_file(file)
    assert [job.state for job in api.admin.jobs.list()] == ["failed", "done", "failed", "done"]
    eventually(lambda: stored_chunks(api) == 4)  # The two failed jobs keep their files, for a retry.


def test_a_cancelled_import_changes_nothing_and_can_be_retried(api, paused):
    job = start_import(api.admin)
    assert paused[0].wait(60)
    api.admin.jobs.cancel(job)
    paused[1].set()
    with pytest.raises(JobError, match="cancelled"):
        api.admin.jobs.wait(job)
    api.admin.jobs.retry(job)
    assert api.admin.jobs.wait(job).result["counts"]["resources"]["added"] == 1
    assert len(api.admin.uploads()) == 1


def test_another_api_finishes_an_import_whose_api_stopped_and_it_is_applied_once(database_url, paused):
    with Live(database_url) as first:
        job = start_import(first.admin)
        assert paused[0].wait(60)
    paused[1].set()
    with Live(database_url) as second:
        done = second.admin.jobs.wait(job)
        assert (done.attempts, done.result["counts"]["resources"]["added"]) == (1, 1)
        assert len(second.admin.uploads()) == 1


def test_a_collection_is_imported_and_exported_by_jobs(api):
    job = api.admin.session.call(Job, "POST", "jobs/imports", {"collection": "course"}, body=lambda: TABLE)
    api.admin.jobs.wait(job.id)
    export = api.admin.jobs.wait(api.admin.jobs.start("export-resources", collection="course").id)
    assert api.admin.jobs.file(export.id).decode().splitlines()[1].startswith(f"{SITE}one,")


def test_a_job_exports_the_tags_of_one_collection(api):
    api.course()
    api.actor("svm").upload([("r1", "a"), ("r2", "b")], "topics")
    api.admin.session.send(
        "POST", "imports", {"collection": "week"}, body=lambda: b"key,collection\nr2,week\n"
    )
    job = api.admin.jobs.start("export-tags", scope="about:topics", actor="svm", collection="week")
    [row] = api.admin.jobs.file(api.admin.jobs.wait(job.id).id).decode().splitlines()[1:]
    assert "r2,b," in row


def test_an_export_as_a_job_is_the_direct_one_until_its_file_expires(api):
    api.course()
    api.actor("svm").upload([("r1", "a")], "topics")
    reader = api.client(api.admin.keys.create("svm", read_only=True).key)
    tags = reader.jobs.wait(reader.jobs.start("export-tags", scope="about:topics", actor="svm").id)
    assert reader.jobs.file(tags.id) == reader.scopes.export_tags("about:topics", "svm")
    concepts = reader.jobs.wait(reader.jobs.start("export-vocabulary", vocabulary="topics").id)
    with refused(422, "vocabulary"):
        reader.jobs.start("export-vocabulary")
    with refused(404, "absent"):
        reader.jobs.wait(reader.jobs.start("export-vocabulary", vocabulary="absent").id)

    aged = jobs.update().where(jobs.c.id == tags.id).values(ended_at=jobs.c.ended_at - 2 * 86_400)
    api.db.write_now(lambda conn: conn.execute(aged))
    files.forget(api.db, history_days=30)
    with refused(404, "no longer kept"):
        reader.jobs.file(tags.id)
    assert (reader.jobs.file(concepts.id), stored_chunks(api)) == (reader.export_vocabulary("topics"), 1)
    files.forget(api.db, history_days=1)
    with refused(404, "No job"):
        reader.jobs.get(tags.id)


def test_a_restore_brings_back_a_jobs_file_and_runs_no_job_by_itself(api, paused, tmp_path):
    job = start_import(api.admin)
    assert paused[0].wait(60)
    with (tmp_path / "backup").open("wb") as out:
        api.db.read_now(back_up, out, lambda done, total: None)
    paused[1].set()
    api.admin.jobs.wait(job)
    eventually(lambda: stored_chunks(api) == 0)
    restore(api.db, tmp_path / "backup", lambda done, total: None, force=True)
    assert (api.admin.jobs.get(job).state, list(api.admin.resources.list())) == ("cancelled", [])
    api.admin.jobs.wait(api.admin.jobs.retry(job).id)
    assert [resource.title for resource in api.admin.resources.list()] == ["One"]

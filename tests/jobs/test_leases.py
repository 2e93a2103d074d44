"""A job's record, its lease, and the keys that a lease hands out."""

import pytest

from linkify import JobError, limits
from linkify.schemas.jobs import JobOutcome
from linkify_api.db.tables import jobs
from tests.harness.checks import refused
from tests.harness.live import Live


@pytest.fixture
def worker(api):
    return api.worker().jobs


def lapse(api):
    api.db.write_now(lambda conn: conn.execute(jobs.update().values(held_until=0)))


def test_a_job_is_leased_once_and_keeps_its_progress_and_result(api, worker):
    job = api.admin.jobs.start("count", kind="exercise")
    assert (job.state, job.creator, worker.waiting()) == ("queued", "admin", [job.id])
    lease = worker.lease(job.id)
    assert (lease.job.parameters, worker.waiting()) == ({"kind": "exercise"}, [])
    with refused(409):
        worker.lease(job.id)
    worker.renew(lease, "Halfway")
    worker.renew(lease)
    assert api.admin.jobs.get(job.id).progress == "Halfway"
    with refused(422, "JSON object"):
        worker.release(lease, JobOutcome(result="[]"))
    for _ in range(2):
        worker.release(lease, JobOutcome(result='{"count": 3}'))
    assert api.admin.jobs.wait(job.id).result == {"count": 3}
    for change in (api.admin.jobs.cancel, api.admin.jobs.retry):
        with refused(409, "done"):
            change(job.id)


@pytest.mark.parametrize("end", ["done", "cancelled", "lapsed", "revoked"])
def test_a_lease_gives_the_creators_rights_and_every_key_made_with_it_ends_with_it(api, worker, end):
    ada = api.actor("ada", "person")
    api.admin.actors.create("svm", "algorithm", owner="ada")
    (adas_key,) = api.admin.keys.list("ada")
    lease = worker.lease(ada.jobs.start("tag").id)
    as_ada = api.client(lease.key)
    as_svm = api.client(as_ada.keys.create("svm").key)
    assert [as_ada.me().name, as_svm.me().name] == ["ada", "svm"]
    with refused(403, "admin"):
        as_ada.actors.create("other", "site")
    with refused(403, "another job"):
        as_ada.jobs.start("tag")
    {
        "done": lambda: worker.release(lease, JobOutcome(result="{}")),
        "cancelled": lambda: ada.jobs.cancel(lease.job.id),
        "lapsed": lambda: lapse(api),
        "revoked": lambda: api.admin.keys.revoke(adas_key.id),
    }[end]()
    for client in (as_ada, as_svm):
        with refused(401):
            client.me()


def test_a_job_whose_key_was_revoked_runs_only_if_its_creator_retries_it(api, worker):
    ada = api.actor("ada", "person")
    job = ada.jobs.start("tag").id
    api.admin.keys.revoke(next(api.admin.keys.list("ada")).id)
    for _ in range(2):
        with refused(409):
            worker.lease(job)
        with pytest.raises(JobError, match="has ended"):
            api.admin.jobs.wait(job)
        api.admin.jobs.retry(job)
    api.admin.jobs.cancel(job)
    api.client(api.admin.keys.create("ada").key).jobs.retry(job)
    assert api.client(worker.lease(job).key).me().name == "ada"


def test_a_job_that_kills_its_workers_fails_at_the_limit_and_can_be_retried(api, worker):
    job = api.admin.jobs.start("tag").id
    worker.release(worker.lease(job), JobOutcome())  # A worker that is told to stop uses up no attempt.
    earlier = []
    for _ in range(limits.JOB_ATTEMPTS):
        earlier.append(worker.lease(job))
        lapse(api)
    with refused(409):
        worker.renew(earlier[0])
    with refused(409):
        worker.lease(job)
    with pytest.raises(JobError, match="stopped without finishing"):
        api.admin.jobs.wait(job)
    assert len(list(api.admin.keys.list("admin"))) == 1
    api.admin.jobs.retry(job)
    assert worker.lease(job).job.attempts == 1


def test_only_a_transient_failure_is_tried_again(api, worker):
    job = api.admin.jobs.start("tag").id
    worker.release(worker.lease(job), JobOutcome(error="No answer", transient=True))
    with pytest.raises(JobError, match="no worker took it up"):
        api.admin.jobs.wait(job, timeout=0)
    lapse(api)
    worker.release(worker.lease(job), JobOutcome(error="No such tagger"))
    with pytest.raises(JobError, match="failed: No such tagger"):
        api.admin.jobs.wait(job)


def test_an_actor_sees_only_its_own_jobs_and_has_few_unfinished(api):
    ada = api.actor("ada", "person")
    admins = api.admin.jobs.start("tag").id
    own = [ada.jobs.start("tag").id for _ in range(limits.UNFINISHED_JOBS)][::-1]
    with refused(409, "unfinished jobs"):
        ada.jobs.start("tag")
    assert [job.id for job in ada.jobs.list()] == own
    assert [job.id for job in api.admin.jobs.list(state="queued")] == [*own, admins]


def test_a_new_worker_key_ends_the_old_one_and_leaves_the_combiners(api, worker, database_url):
    with Live(database_url, worker_key="another-worker-key-0123456789abcdef") as other:
        assert other.client("another-worker-key-0123456789abcdef").jobs.waiting() == []
        assert other.combiner.me().name == "consensus"
    with refused(401):
        worker.waiting()

"""Reviews start a tagging run again, once for each round."""

import time

import pytest

from linkify_api.jobs import retraining
from tests.harness.live import SITE


@pytest.fixture
def admin(api, tmp_path):
    (tmp_path / "topics.csv").write_text("key,label\na,A\nb,B\n")
    (tmp_path / "quiz.csv").write_text(f"url,title\n{SITE}q,Q\n")
    api.admin.import_file(tmp_path / "topics.csv", "topics")
    api.admin.import_file(tmp_path / "quiz.csv")
    api.admin.jobs.retrain(vocabulary="topics", collection="quiz", taggers=["lexical"])
    return api.admin


def started(api, after=retraining.QUIET_SECONDS + 1):
    retraining.start_due(api.db, time.time() + after)
    return list(api.admin.jobs.list())


def test_a_round_of_reviews_starts_one_job_after_a_pause(api, admin):
    assert started(api) == []
    admin.jobs.retrain(vocabulary="topics", collection="quiz", taggers=["linear"])
    admin.collections.rename("quiz", "exam")
    admin.upload([(SITE + "q", "a")], "topics")
    assert started(api, after=1) == []
    (job,) = started(api)
    assert (job.kind, job.parameters["collection"]) == ("tag", "exam")
    assert job.parameters["taggers"] == ["linear", "lexical"]
    admin.upload([(SITE + "q", "b")], "topics")
    assert len(started(api)) == 1, "not while the first is unfinished"
    admin.jobs.cancel(job.id)
    admin.jobs.cancel(started(api)[0].id)
    assert len(started(api)) == 2


@pytest.mark.parametrize("how", ["turned off", "collection deleted"])
def test_it_ends(api, admin, how):
    if how == "turned off":
        admin.jobs.retrain(vocabulary="topics", taggers=[])
    else:
        admin.collections.delete("quiz")
    admin.upload([(SITE + "q", "a")], "topics")
    assert started(api) == []

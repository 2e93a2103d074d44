"""Runs the API's own kinds of job in threads. Every API looks for them, so any can finish what another began."""

import logging
import threading
from contextlib import suppress

import orjson
import sqlalchemy as sa

from linkify.runtime.leases import renewing
from linkify.schemas.jobs import JobFailure
from linkify_api.caller import Caller
from linkify_api.db.tables import actors
from linkify_api.jobs import leases, service
from linkify_api.jobs.kinds import KINDS, Attempt
from linkify_api.ledger.staging import Stagings
from linkify_api.middleware import errors

log = logging.getLogger(__name__)

_AT_ONCE = 4


class Runner:
    def __init__(self, stagings: Stagings, link_after_import: float) -> None:
        self._link_after_import = link_after_import
        self._stagings, self._db = stagings, stagings.db
        self._held: dict[int, str] = {}
        """The lease of each job that runs here."""
        self._starting = threading.Lock()
        self._stopped = False

    def start_due(self) -> None:
        with self._starting:
            for job_id in self._db.read_now(service.due_ids, in_api=True):
                if self._stopped or len(self._held) >= _AT_ONCE:
                    return
                if job_id not in self._held and (job := self._db.write_now(leases.take, job_id, in_api=True)):
                    self._held[job_id] = job["lease"]
                    threading.Thread(target=self._run, args=(job,), daemon=True).start()

    def give_up(self) -> None:
        """On the way out: let another API take over at once."""
        self._stopped = True
        for job_id, token in list(self._held.items()):
            self._db.write_now(leases.give_back, job_id, token)

    def _run(self, job: sa.RowMapping) -> None:
        db, lease = self._db, (job["id"], job["lease"])
        try:
            with renewing(leases.SECONDS, lambda: db.write_now(leases.renew, *lease)):
                kind, creator = KINDS[job["kind"]], db.read_now(_creator, job)
                attempt = Attempt(
                    self._stagings, creator, job["id"], job["lease"], job["file"], self._link_after_import
                )
                kind.run(attempt, kind.parameters.model_validate(job["parameters"]))
        except Exception as error:
            failure = JobFailure(**orjson.loads(errors.as_problem(error).body))
            if failure.status == 500:
                log.exception("Job %d failed", job["id"])
            with suppress(*errors.EXPECTED):  # Then the lease lapses, and the job is run again.
                db.write_now(leases.fail, *lease, failure, transient=failure.status == 503)
        finally:
            del self._held[job["id"]]


def _creator(conn: sa.Connection, job: sa.RowMapping) -> Caller:
    """With the rights that the actor has now."""
    actor = conn.execute(sa.select(actors).where(actors.c.id == job["creator_id"])).one()
    return Caller(
        job["origin"],
        actor.id,
        actor.name,
        actor.kind,
        actor.admin,
        read_only=False,
        expert=actor.expert,
        key=job["key_id"] or 0,
        session=job["session_id"] or 0,
    )

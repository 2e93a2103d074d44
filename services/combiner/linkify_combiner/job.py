"""One run on one scope: take its lease, read its tensor, combine, publish what changed.

A run on a large scope takes seconds, so the links that have new votes are rescored before it, and while it lasts.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from linkify.client import Client
from linkify.consensus.publication import Delta
from linkify.errors import ApiError, LinkifyError, is_transient
from linkify.runtime.leases import renewing
from linkify.runtime.logs import request_id
from linkify.schemas.scopes import Lease
from linkify_combiner import engine
from linkify_combiner.assessment import assess
from linkify_combiner.engine.rescoring import rescore

log = logging.getLogger(__name__)

_LAG = 5
"""Versions by which the assessment may fall behind while votes keep coming."""
RESCORE_FROM = 50_000
"""The fewest votes for which rescoring pays. On fewer, a full run takes under half a second."""
_POLL_SECONDS = 0.15


class Jobs:
    def __init__(self, client: Client) -> None:
        self._scopes = client.scopes
        self._held: dict[str, tuple[str, Lease]] = {}

    def recombine(self, scope: str) -> None:
        """Never raises. Whatever happens, the API enqueues it again while the scope is stale."""
        try:
            with self._leased(scope) as lease, self._rescoring(scope, lease):
                self._run(scope)
        except ApiError as error:
            if error.status not in (404, 409):  # Deleted, up to date, or another combiner's.
                log.warning("%s: %s", scope, error)
        except LinkifyError as error:
            log.warning("%s: %s", scope, error)
        except Exception:
            log.exception("%s: combining failed", scope)

    def give_up(self) -> None:
        """On the way out: let another combiner take over at once."""
        for scope, lease in list(self._held.values()):
            with suppress(LinkifyError):
                self._scopes.release(scope, lease)

    def _run(self, scope: str) -> None:
        started = time.monotonic()
        tensor = self._scopes.tensor(scope)
        result = engine.run(tensor)
        delta = Delta.between(self._scopes.consensus(scope), result)
        status = self._scopes.publish(scope, delta)
        log.info(
            "%s: version %d, %d votes, %d links changed, %.2f s",
            *(scope, tensor.version, len(tensor.votes), len(delta.pairs), time.monotonic() - started),
            extra={"fields": {"scope": scope, "version": tensor.version}},
        )
        # While votes keep coming, the next result matters more than each report.
        if (
            not status.stale
            or status.assessed_version == 0
            or result.tensor.version >= status.assessed_version + _LAG
        ):
            self._scopes.publish_assessment(scope, assess(result).with_ids(tensor))

    @contextmanager
    def _rescoring(self, scope: str, lease: Lease) -> Iterator[None]:
        """Rescore now, and then after each write until the run ends. The queue skips a scope that is leased."""
        done = threading.Event()

        def follow(version: int) -> None:
            request_id.set(lease.request_id)
            while not done.wait(_POLL_SECONDS):
                version = self._rescore(scope, version)

        if lease.votes >= RESCORE_FROM:
            threading.Thread(target=follow, args=(self._rescore(scope, 0),), daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _rescore(self, scope: str, handled: int) -> int:
        """Rescore if the scope is past the version `handled`, and return the version now handled.

        Never raises: the full run does not depend on it.
        """
        version = handled
        try:
            status = self._scopes.get(scope)
            if (version := status.version) > max(handled, status.combined_version, status.rescored_version):
                self._scopes.publish_rescored(scope, rescore(self._scopes.changes(scope)))
        except Exception as error:
            if _passes(error):
                return handled
            log.warning("%s: rescoring failed, so new votes wait for a full run: %r", scope, error)
        return version

    @contextmanager
    def _leased(self, scope: str) -> Iterator[Lease]:
        lease = self._scopes.lease(scope)
        request_id.set(lease.request_id)
        self._held[lease.token] = scope, lease
        failure = None
        try:
            # A lost lease may waste this run, but cannot spoil a result.
            with renewing(lease.seconds, lambda: self._scopes.renew(scope, lease)):
                yield lease
        except Exception as error:
            if not _passes(error):
                failure = str(error) if isinstance(error, LinkifyError) else repr(error)
            raise
        finally:
            del self._held[lease.token]
            self._scopes.release(scope, lease, failure and failure[:2000])


def _passes(error: Exception) -> bool:
    """Whether another try may well succeed: the API was away, or another result came in between."""
    return is_transient(error) or (isinstance(error, ApiError) and error.status == 409)

"""One run on one scope: take its lease, read its tensor, combine, publish what changed."""

import logging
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

log = logging.getLogger(__name__)

_LAG = 5
"""Versions by which the assessment may fall behind while votes keep coming."""


class Jobs:
    def __init__(self, client: Client) -> None:
        self._scopes = client.scopes
        self._held: dict[str, tuple[str, Lease]] = {}

    def recombine(self, scope: str) -> None:
        """Never raises. Whatever happens, the API enqueues it again while the scope is stale."""
        try:
            with self._leased(scope):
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
    def _leased(self, scope: str) -> Iterator[None]:
        lease = self._scopes.lease(scope)
        request_id.set(lease.request_id)
        self._held[lease.token] = scope, lease
        failure = None
        try:
            # A lost lease may waste this run, but cannot spoil a result.
            with renewing(lease.seconds, lambda: self._scopes.renew(scope, lease)):
                yield
        except Exception as error:
            if not (is_transient(error) or (isinstance(error, ApiError) and error.status == 409)):
                failure = str(error) if isinstance(error, LinkifyError) else repr(error)
            raise
        finally:
            del self._held[lease.token]
            self._scopes.release(scope, lease, failure and failure[:2000])

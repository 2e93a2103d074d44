"""The calls on scopes, those of a combiner included."""

import builtins
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from linkify.client.crud import Listing
from linkify.client.session import Session, checked, path
from linkify.client.waiting import wait_until
from linkify.errors import CombineError
from linkify.schemas.consensus import CONSENSUS, Skill
from linkify.schemas.scopes import Lease, Release, Scope, SettingsChange, TableFormat, scope_name
from linkify.schemas.vocabularies import Vocabulary

if TYPE_CHECKING:  # These load NumPy, which a search does not need.
    from linkify.assessment import Assessment
    from linkify.consensus.changes import Changes
    from linkify.consensus.publication import Delta, Published
    from linkify.consensus.tensor import Tensor


class Scopes(Listing[Scope]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "scopes", Scope)

    def name(self, vocabulary: str, relation: str | None = None) -> str:
        """The name of a vocabulary's scope; by default, for the vocabulary's own relation."""
        relation = (
            relation or self._session.call(Vocabulary, "GET", path("vocabularies", vocabulary)).relation
        )
        return scope_name(relation, vocabulary)

    def configure(self, scope: str, **settings: Any) -> Scope:
        return self._patch(scope, checked(SettingsChange, **settings))

    def recombine(self, scope: str) -> Scope:
        return self._session.call(Scope, "POST", path("scopes", scope, "recombine"))

    def skills(self, scope: str) -> builtins.list[Skill]:
        return list(self._session.pages(Skill, path("scopes", scope, "actors"), {}))

    def export_tags(
        self,
        scope: str,
        actor: str = CONSENSUS,
        format: TableFormat = "csv",
        *,
        matrix: bool = False,
        collection: str | None = None,
        labels: bool = False,
    ) -> bytes:
        params = {
            "actor": actor,
            "format": format,
            "matrix": matrix,
            "collection": collection,
            "labels": labels,
        }
        return self._session.send("GET", path("scopes", scope, "tags"), params, slow=True).content

    def wait(self, scope: str, version: int | None = None, timeout: float = 300) -> Scope:
        """Return once the consensus includes a version: by default, the one that the scope is at now.

        `timeout` counts only the seconds in which no combiner works on the scope.
        """
        wanted = self.get(scope).version if version is None else version

        def failure(status: Scope) -> str | None:
            error = status.last_error
            return error.message if error and error.version >= wanted else None

        status = wait_until(
            lambda: self.get(scope),
            lambda status: status.combined_version >= wanted or failure(status) is not None,
            lambda status: status.combining,
            timeout,
        )
        if status.combined_version >= wanted:
            return status
        if (cause := failure(status)) is not None:
            raise CombineError(f"the votes are stored, but combining {scope} failed: {cause}")
        raise CombineError(
            f"the votes are stored, but no combiner took up {scope} in {timeout:g} s; is one running?"
        )

    def wait_for(self, versions: Mapping[str, int], timeout: float = 300) -> None:
        """The same for the `versions` of an upload's receipt."""
        for scope, version in versions.items():
            self.wait(scope, version, timeout)

    def tensor(self, scope: str) -> "Tensor":
        from linkify.consensus.tensor import Tensor

        return Tensor.from_bytes(self.export_tensor(scope))

    def export_tensor(self, scope: str, collection: str | None = None) -> bytes:
        return self._session.send(
            "GET", path("scopes", scope, "tensor"), {"collection": collection}, slow=True
        ).content

    def consensus(self, scope: str) -> "Published":
        from linkify.consensus.publication import Published

        return Published.from_bytes(
            self._session.send("GET", path("scopes", scope, "consensus"), slow=True).content
        )

    def publish(self, scope: str, delta: "Delta") -> Scope:
        return self._session.call(
            Scope, "PUT", path("scopes", scope, "consensus"), body=delta.to_bytes, slow=True
        )

    def changes(self, scope: str) -> "Changes":
        from linkify.consensus.changes import Changes

        return Changes.from_bytes(self._session.send("GET", path("scopes", scope, "changes")).content)

    def publish_rescored(self, scope: str, delta: "Delta") -> Scope:
        return self._session.call(
            Scope, "PUT", path("scopes", scope, "changes"), body=delta.to_bytes, slow=True
        )

    def publish_assessment(self, scope: str, assessment: "Assessment") -> None:
        self._session.send("PUT", path("scopes", scope, "assessment"), body=assessment.to_bytes, slow=True)

    def lease(self, scope: str) -> Lease:
        return self._session.call(Lease, "POST", path("scopes", scope, "leases"))

    def renew(self, scope: str, lease: Lease) -> Lease:
        return self._session.call(Lease, "PUT", path("scopes", scope, "leases", lease.token))

    def release(self, scope: str, lease: Lease, error: str | None = None) -> None:
        body = checked(Release, error=error, version=lease.version)
        self._session.send("POST", path("scopes", scope, "leases", lease.token, "release"), json=body)

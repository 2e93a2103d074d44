"""The actor behind a call, and its rights."""

from dataclasses import dataclass

from linkify_api.db.tables import CONSENSUS_ID
from linkify_api.problems import ForbiddenError

# Besides admins.
_ADDED_BY = {
    "resources": "site",
    "collections": "site",
    "concepts": "algorithm",
    "vocabularies": "algorithm",
    "actors": None,
}


@dataclass(frozen=True, slots=True)
class Caller:
    origin: str
    """The server's public address, which makes a concept's path its URL."""
    id: int = 0
    """0 for an anonymous reader."""
    name: str = ""
    kind: str = ""
    admin: bool = False
    read_only: bool = True
    expert: bool = False
    muted: bool = False
    key: int = 0
    """The id of the API key, if it came with one."""
    session: int = 0
    """The id of the session, if the caller is a person in a browser."""
    for_worker: bool = False
    lease: str | None = None
    """The lease of a job, if the key ends with it."""
    csrf: str = ""

    @property
    def is_combiner(self) -> bool:
        return self.id == CONSENSUS_ID and not self.for_worker

    def may_add(self, things: str) -> bool:
        return self.admin or self.kind == _ADDED_BY[things]

    def must_add(self, things: str) -> None:
        if not self.may_add(things):
            raise ForbiddenError(who_adds(things).capitalize() + ".")

    def must_own(self, owner_id: int | None, what: str) -> None:
        if not self.admin and self.id != owner_id:
            raise ForbiddenError(f"Only an admin or its owner may change {what}.")


def who_adds(things: str) -> str:
    kind = _ADDED_BY[things]
    return f"only admins{f' and {kind}s' if kind else ''} add {things}"

"""Turns the names in an upload into ids, and makes what is missing if the upload asks for that."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError

from linkify.columnar.arrays import Ints, distinct
from linkify.errors import InputError
from linkify.names.actors import respelling_notes
from linkify.names.labels import one_spelling
from linkify.names.urls import is_url
from linkify.schemas.actors import NewActor
from linkify.schemas.base import ActorName, Address, Key
from linkify.schemas.consensus import CONSENSUS
from linkify.schemas.explain import explain
from linkify.schemas.uploads import Counts, Skipped, UploadOptions
from linkify.votes.ballots import AXES, CALLER, Axis, Ballots
from linkify_api.actors import service as actor_service
from linkify_api.caller import Caller, who_adds
from linkify_api.db.dialects import given_rows
from linkify_api.db.tables import actors
from linkify_api.ledger.staging import Staging
from linkify_api.nodes.draft import Draft
from linkify_api.problems import ForbiddenError
from linkify_api.uploads import creating
from linkify_api.uploads.chunks import ChunkedBallots
from linkify_api.uploads.resolving import new_resource, resolve

MISSING = -1
_LISTED = 1_000
_VALID: dict[Axis, TypeAdapter[list[str]]] = {
    "actors": TypeAdapter(list[ActorName]),
    "resources": TypeAdapter(list[Address]),
    "concepts": TypeAdapter(list[Key]),
}


class _Unknown(NamedTuple):
    line: int
    name: str


@dataclass
class Names:
    staging: Staging
    caller: Caller
    ballots: ChunkedBallots
    options: UploadOptions
    ids: dict[Axis, Ints] = field(default_factory=dict)
    """For each name in the ballots, its id, or `MISSING` if its rows are left out."""
    made: dict[str, Counts] = field(default_factory=dict)
    skipped: dict[str, Skipped] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    suggested: dict[int, Draft] = field(default_factory=dict)
    """The pending suggestions at URLs that the upload would have added, and what it would have added."""

    def check(self) -> None:
        """Check the names as far as is possible without the database. No file reader has checked a packed upload."""
        for axis in AXES:
            for block in self._blocks(axis):
                names = getattr(block, axis)
                try:
                    _VALID[axis].validate_python(
                        [name or "-" for name in names] if axis == "actors" else names
                    )
                except ValidationError as error:
                    first = error.errors()[0]
                    at = int(first["loc"][0])
                    raise block.error(
                        f"{names[at][:80]!r}: {explain([{**first, 'loc': ()}])}", axis, at
                    ) from None

    def respell_actors(self) -> None:
        """Give the actors their stored names, and check that the caller may speak for them."""
        given = self.ballots.actors
        spelt = self.staging.db.read_now(_as_stored, given)
        self.notes += respelling_notes(given, spelt)
        self.ballots = replace(self.ballots, actors=spelt)
        for at, name in enumerate(spelt):
            if name == CONSENSUS:
                raise self.ballots.error(
                    f"{CONSENSUS!r} is the combiner's actor, and never an input", "actors", at
                )
            if name not in (CALLER, self.caller.name) and not self.caller.admin:
                cause = f"only an admin uploads for others, and the file has votes of {name!r}"
                raise ForbiddenError(str(self.ballots.error(cause, "actors", at)))

    def resolve(self) -> None:
        """Resources come last: they may be many, and are not to be made for an upload that is then refused."""
        for axis in ("actors", "concepts", "resources"):
            self._resolve_all(axis)

    def _resolve_all(self, axis: Axis) -> None:
        found: list[Ints] = []
        count, unknown = 0, list[_Unknown]()
        for block in self._blocks(axis):
            names, lines = getattr(block, axis), block.lines.get(axis)
            found.append(self._resolve(axis, block, hopeless=count > 0 and not self.options.skip_unknown))
            left = [at for at in _missing(found[-1]) if not self._may_make(axis, names[at])]
            count += len(left)
            more = (_Unknown(0 if lines is None else int(lines[at]), names[at]) for at in left)
            unknown = sorted([*unknown, *more], key=attrgetter("line"))[:_LISTED]
        self.ids[axis] = np.concatenate(found)
        if count and not self.options.skip_unknown:
            raise self._refusal(axis, count, unknown)
        if count:
            self.skipped[axis] = Skipped(count=count, names=[one.name for one in unknown])

    def _blocks(self, axis: Axis) -> Iterable[Ballots]:
        return self.ballots.blocks() if axis == "resources" else [self.ballots]

    def _resolve(self, axis: Axis, block: Ballots, *, hopeless: bool) -> Ints:
        """The ids of a block's names. What is missing is made, unless the upload is going to be refused."""
        names = getattr(block, axis)
        ids, addresses = self.staging.db.read_now(self._look_up, axis, block)
        wanted = [at for at in _missing(ids) if self._may_make(axis, names[at])]
        if hopeless or not wanted:
            return ids
        if not self.staging.holds_catalog:
            # Another upload may have been adding the same things: look again once it has finished.
            self.staging.hold_catalog()
            return self._resolve(axis, block, hopeless=False)
        if axis == "actors":
            ids[wanted] = self.staging.step(
                creating.new_actors,
                self.staging,
                [NewActor(name=names[at], kind="algorithm") for at in wanted],
            )
        elif axis == "concepts":
            spelt = one_spelling([names[at] for at in wanted])
            ids[wanted] = self._make_nodes([Draft.concept(self.options.vocabulary, name) for name in spelt])
        else:
            ids[wanted] = self._make_nodes([new_resource(names[at], addresses[at]) for at in wanted])
        self.made[axis] = self.made.get(axis, Counts()) + Counts(added=len(distinct(ids[wanted])))
        return ids

    def _look_up(self, conn: sa.Connection, axis: Axis, block: Ballots) -> tuple[Ints, list[list[str]]]:
        """Each name's id and, for a node, the addresses that it may have."""
        names, vocabulary = getattr(block, axis), self.options.vocabulary if axis == "concepts" else None
        if axis == "actors":
            known = _actor_ids(conn, names) | {CALLER: self.caller.id}
            return np.array([known.get(name, MISSING) for name in names], np.int64), []
        nodes, addresses = resolve(
            conn,
            names,
            "concept" if vocabulary else "resource",
            vocabulary,
            self.options.base_url,
            error_at=lambda cause, at: block.error(cause, axis, at),
            # Whatever is staged while this upload holds the catalog is its own, from an earlier block.
            staged=self.staging.holds_catalog,
        )
        for at, node in enumerate(nodes):
            if node and node.vocabulary != vocabulary:
                raise block.error(f"{names[at]!r} is a concept of {node.vocabulary!r}", axis, at)
            if node and node.status == "proposed" and self._may_make(axis, names[at]):
                self.suggested[node.id] = new_resource(names[at], addresses[at])
        return np.array([node.id if node else MISSING for node in nodes], np.int64), addresses

    def _may_make(self, axis: Axis, name: str) -> bool:
        addressable = axis != "resources" or bool(self.options.base_url) or is_url(name)
        return self.options.create and addressable and self.caller.may_add(axis)

    def _refusal(self, axis: Axis, count: int, unknown: list[_Unknown]) -> Exception:
        line, name = unknown[0]
        more = f" (and {count - 1:,} more, such as {unknown[1].name!r})" if count > 1 else ""
        cause = f"unknown {axis[:-1]} {name!r}{more}"
        if self.options.create and not self.caller.may_add(axis):
            cause += f"; {who_adds(axis)}, and --skip-unknown leaves their rows out"
            return ForbiddenError(str(InputError(cause, self.ballots.source, line or None)))
        if axis == "resources" and not is_url(name) and not self.options.base_url:
            cause += "; it is neither a URL nor a known key, so give --base-url to make it a URL"
        else:
            adding = f"--create adds missing {axis}" if self.caller.may_add(axis) else who_adds(axis)
            cause += f"; {adding}, and --skip-unknown leaves their rows out"
        return InputError(cause, self.ballots.source, line or None)

    def _make_nodes(self, drafts: list[Draft]) -> list[int]:
        """Spellings of one URL or label make one node."""
        unique = dict(sorted({draft.url: draft for draft in drafts}.items()))
        made = dict(
            zip(unique, creating.nodes(self.staging, self.caller, list(unique.values())), strict=True)
        )
        return [made[draft.url] for draft in drafts]


def _actor_ids(conn: sa.Connection, names: list[str]) -> dict[str, int]:
    given = given_rows(conn, [(name,) for name in names], name=sa.Text)
    query = sa.select(actors.c.name, actors.c.id).where(actors.c.name.in_(sa.select(given.c.name)))
    return dict(conn.execute(query).all())


def _as_stored(conn: sa.Connection, names: list[str]) -> list[str]:
    if _actor_ids(conn, names).keys() >= set(names) - {CALLER}:
        return names
    return actor_service.as_stored(conn, names)


def _missing(ids: Ints) -> list[int]:
    missing: list[int] = np.flatnonzero(ids == MISSING).tolist()
    return missing

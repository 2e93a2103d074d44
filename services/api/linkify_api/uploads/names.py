"""Turns the names in an upload into ids, and makes what is missing if the upload asks for that."""

from dataclasses import dataclass, field

import numpy as np
import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError

from linkify.arrays import Ints
from linkify.ballots import AXES, CALLER, Axis, Ballots
from linkify.errors import InputError
from linkify.labels import one_spelling
from linkify.schemas.actors import NewActor
from linkify.schemas.base import ActorName, Address, Key
from linkify.schemas.consensus import CONSENSUS
from linkify.schemas.explain import explain
from linkify.schemas.uploads import Counts, Skipped, UploadOptions
from linkify.urls import is_url
from linkify_api.actors.service import values_of
from linkify_api.auth.caller import Caller, who_adds
from linkify_api.concepts import labels
from linkify_api.db.bulk import chunks
from linkify_api.db.dialects import given_rows
from linkify_api.db.tables import actors
from linkify_api.ledger.staging import Staging
from linkify_api.nodes.addresses import candidates, look_up
from linkify_api.nodes.draft import Draft
from linkify_api.problems import ForbiddenError
from linkify_api.uploads import making

MISSING = -1
_VALID: dict[Axis, TypeAdapter[list[str]]] = {
    "actors": TypeAdapter(list[ActorName]),
    "resources": TypeAdapter(list[Address]),
    "concepts": TypeAdapter(list[Key]),
}


@dataclass
class Names:
    staging: Staging
    caller: Caller
    ballots: Ballots
    options: UploadOptions
    ids: dict[Axis, Ints] = field(default_factory=dict)
    """For each name in the ballots, its id, or `MISSING` if its rows are left out."""
    made: dict[str, Counts] = field(default_factory=dict)
    skipped: dict[str, Skipped] = field(default_factory=dict)

    def check(self) -> None:
        """Whatever can be told without the database. A packed upload has passed no reader."""
        for axis in AXES:
            names = getattr(self.ballots, axis)
            try:
                _VALID[axis].validate_python([name or "-" for name in names] if axis == "actors" else names)
            except ValidationError as error:
                first = error.errors()[0]
                at = int(first["loc"][0])
                raise self.ballots.error(
                    f"{names[at][:80]!r}: {explain([{**first, 'loc': ()}])}", axis, at
                ) from None
        for at, name in enumerate(self.ballots.actors):
            if name == CONSENSUS:
                raise self.ballots.error(
                    f"{CONSENSUS!r} is the combiner's actor, and never an input", "actors", at
                )
            if name not in (CALLER, self.caller.name) and not self.caller.admin:
                cause = f"only an admin uploads for others, and the file has votes of {name!r}"
                raise ForbiddenError(str(self.ballots.error(cause, "actors", at)))

    def resolve(self) -> None:
        self.staging.db.read_now(self._look_up)
        if any(self._to_make(axis) for axis in AXES):
            # Another upload may have been adding the same things: look again once it has finished.
            self.staging.hold_catalog()
            self.staging.db.read_now(self._look_up)
        wanted = {axis: self._to_make(axis) for axis in AXES}
        for axis in AXES:
            self._skip_or_refuse(axis, sorted(set(self._missing(axis)) - set(wanted[axis])))
        self._make_actors(list(wanted["actors"]))
        self._make_nodes("resources", wanted["resources"])
        self._make_nodes("concepts", wanted["concepts"])

    def _missing(self, axis: Axis) -> list[int]:
        missing: list[int] = np.flatnonzero(self.ids[axis] == MISSING).tolist()
        return missing

    def _look_up(self, conn: sa.Connection) -> None:
        given = given_rows(conn, [(name,) for name in self.ballots.actors], name=sa.Text)
        query = sa.select(actors.c.name, actors.c.id).where(actors.c.name.in_(sa.select(given.c.name)))
        known = dict(conn.execute(query).all()) | {CALLER: self.caller.id}
        self.ids["actors"] = np.array([known.get(name, MISSING) for name in self.ballots.actors], np.int64)
        for axis, vocabulary in zip(AXES[1:], (None, self.options.vocabulary), strict=True):
            ids = self.ids.setdefault(axis, np.full(len(getattr(self.ballots, axis)), MISSING, np.int64))
            missing = self._missing(axis)
            for part in chunks(len(missing)):
                options = {at: self._candidates(axis, at) for at in missing[part]}
                found = look_up(conn, (address for some in options.values() for address in some))
                for at, some in options.items():
                    if hit := next((found[address] for address in some if address in found), None):
                        if hit.vocabulary != vocabulary:
                            name = getattr(self.ballots, axis)[at]
                            raise self.ballots.error(f"{name!r} is a concept of {hit.vocabulary!r}", axis, at)
                        ids[at] = hit.id
        missing = self._missing("concepts")
        names = [self.ballots.concepts[at] for at in missing]
        for at, name, holders in zip(
            missing, names, labels.by_names(conn, self.options.vocabulary, names), strict=True
        ):
            try:
                twin = labels.twin_among(name, None, holders)
            except InputError as error:
                raise self.ballots.error(error.cause, "concepts", at) from None
            self.ids["concepts"][at] = twin.id if twin else MISSING

    def _candidates(self, axis: Axis, at: int) -> list[str]:
        try:
            if axis == "concepts":
                return candidates(self.ballots.concepts[at], "concept", self.options.vocabulary)
            return candidates(self.ballots.resources[at], "resource", base_url=self.options.base_url)
        except InputError as error:
            raise self.ballots.error(error.cause, axis, at) from None

    def _to_make(self, axis: Axis) -> list[int]:
        if not (self.options.create and self.caller.may_add(axis)):
            return []
        if axis == "resources" and not self.options.base_url:
            return [at for at in self._missing(axis) if is_url(self.ballots.resources[at])]
        return self._missing(axis)

    def _skip_or_refuse(self, axis: Axis, unknown: list[int]) -> None:
        if not unknown:
            return
        names = [getattr(self.ballots, axis)[at] for at in unknown[:1000]]
        if self.options.skip_unknown:
            self.skipped[axis] = Skipped(count=len(unknown), names=names)
            return
        more = f" (and {len(unknown) - 1:,} more, such as {names[1]!r})" if len(unknown) > 1 else ""
        cause = f"unknown {axis[:-1]} {names[0]!r}{more}"
        if self.options.create and not self.caller.may_add(axis):
            cause += f"; {who_adds(axis)}, and --skip-unknown leaves their rows out"
            raise ForbiddenError(str(self.ballots.error(cause, axis, unknown[0])))
        if axis == "resources" and not is_url(names[0]) and not self.options.base_url:
            cause += "; it is neither a URL nor a known key, so give --base-url to make it a URL"
        else:
            cause += f"; --create adds missing {axis}, and --skip-unknown leaves their rows out"
        raise self.ballots.error(cause, axis, unknown[0])

    def _make_actors(self, wanted: list[int]) -> None:
        def make(conn: sa.Connection) -> dict[str, int]:
            self.staging.note_made(conn, actors, names)
            rows = [values_of(NewActor(name=name, kind="algorithm")) for name in names]
            return dict(conn.execute(actors.insert().returning(actors.c.name, actors.c.id), rows).all())

        if names := sorted({self.ballots.actors[at] for at in wanted}):
            made = self.staging.step(make)
            self.ids["actors"][wanted] = [made[self.ballots.actors[at]] for at in wanted]
            self.made["actors"] = Counts(added=len(names))

    def _make_nodes(self, axis: Axis, wanted: list[int]) -> None:
        if not wanted:
            return
        names = getattr(self.ballots, axis)
        spellings = (
            one_spelling([names[at] for at in wanted]) if axis == "concepts" else [names[at] for at in wanted]
        )
        drafts = [self._draft(axis, at, name) for at, name in zip(wanted, spellings, strict=True)]
        # Spellings of one URL or label make one node. Ids follow the names, whatever the order of the rows.
        unique = dict(sorted({draft.url: draft for draft in drafts}.items()))
        made = dict(zip(unique, making.nodes(self.staging, self.caller, list(unique.values())), strict=True))
        self.ids[axis][wanted] = [made[draft.url] for draft in drafts]
        self.made[axis] = Counts(added=len(made))

    def _draft(self, axis: Axis, at: int, name: str) -> Draft:
        if axis == "concepts":
            return Draft.concept(self.options.vocabulary, name)
        options = self._candidates(axis, at)
        return (
            Draft("resource", options[0], options[0])
            if is_url(name)
            else Draft("resource", options[-1], name)
        )

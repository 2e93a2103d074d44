"""Create, read, update, delete and list. Keyword arguments are the fields of the schemas, and typed by them."""

import builtins
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, ParamSpec, TypeVar

from pydantic import BaseModel

from linkify.client.session import Session, checked, path
from linkify.errors import InputError
from linkify.schemas.actors import (
    Actor,
    ActorChange,
    ApiKey,
    Invitation,
    IssuedActor,
    IssuedKey,
    KeyChange,
    NewActor,
    NewInvitation,
    NewKey,
)
from linkify.schemas.base import ActorKind
from linkify.schemas.links import (
    CoverageChange,
    Feed,
    Link,
    LinkReplacement,
    NewLink,
    NewVote,
    Vote,
    VoteChange,
    VotedLink,
)
from linkify.schemas.operations import IssuedWebhook, NewWebhook, Webhook
from linkify.schemas.uploads import Receipt

New = ParamSpec("New")
Change = ParamSpec("Change")
M = TypeVar("M", bound=BaseModel)


class Listing(Generic[M]):
    def __init__(self, session: Session, name: str, item: type[M]) -> None:
        self._session, self._name, self._item = session, name, item

    def list(self, limit: int | None = None, **filters: Any) -> Iterator[M]:
        return self._session.pages(self._item, self._name, filters, limit)

    def get(self, which: int | str) -> M:
        return self._session.call(self._item, "GET", path(self._name, which))

    def _patch(self, which: int | str, fields: dict[str, Any]) -> M:
        return self._session.call(self._item, "PATCH", path(self._name, which), json=fields)


class Deletable(Listing[M]):
    def delete(self, which: int | str, *, force: bool = False) -> None:
        self._session.send("DELETE", path(self._name, which), {"force": force}, repeatable=False, slow=True)


class Crud(Deletable[M], Generic[M, New, Change]):
    def __init__(
        self,
        session: Session,
        name: str,
        item: type[M],
        new: Callable[New, BaseModel],
        change: Callable[Change, BaseModel],
    ) -> None:
        super().__init__(session, name, item)
        self._new, self._change = new, change

    def create(self, *args: New.args, **fields: New.kwargs) -> M:
        # A node that exists is answered with itself; a name that exists is an error.
        repeatable = self._name in ("resources", "concepts")
        body = checked(self._new, *args, **fields)
        return self._session.call(self._item, "POST", self._name, json=body, repeatable=repeatable)

    def update(self, which: int | str, /, *args: Change.args, **fields: Change.kwargs) -> M:
        return self._patch(which, checked(self._change, *args, **fields))


class Links(Deletable[Link]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "links", Link)

    def create(
        self,
        source: int | str,
        target: int | str,
        *,
        relation: str | None = None,
        vocabulary: str | None = None,
        vote: bool = True,
        score: float | None = None,
        reason: str | None = None,
    ) -> Link:
        """Vote on a link by its ends (ids, URLs or keys), which creates it if need be."""
        body = checked(
            NewLink,
            source=source,
            target=target,
            relation=relation,
            vocabulary=vocabulary,
            vote=vote,
            score=score,
            reason=reason,
        )
        return self._session.call(Link, "POST", "links", json=body)

    def agree(self, link: int, score: float | None = None, reason: str | None = None) -> Link:
        return self._vote(link, True, score, reason)

    def disagree(self, link: int, score: float | None = None, reason: str | None = None) -> Link:
        return self._vote(link, False, score, reason)

    def retract(self, link: int) -> None:
        self._session.send("DELETE", path("links", link, "vote"))

    def replace(
        self,
        relation: str,
        links: Iterable[VotedLink],
        *,
        sources: Iterable[int],
        targets: Iterable[int] | None = None,
        reasons: Iterable[str | None] = (),
        derived: bool = False,
    ) -> Receipt:
        """Make these the caller's only votes on the relation's links from `sources` to `targets`.

        Each link is `(source, target, vote, score)`. Nodes are given by their ids. Without `targets`, the links may
        lead anywhere. `reasons` has an entry for each link.
        """
        rows, names = list(links), ("source", "target", "vote", "score")
        if any(len(row) != len(names) for row in rows):
            raise InputError(f"each link must be ({', '.join(names)})")
        columns: Any = {name: [row[at] for row in rows] for at, name in enumerate(names)}
        texts: dict[str, int] = {}
        columns["reason"] = [texts.setdefault(text, len(texts)) if text else None for text in reasons] or None
        body = checked(
            LinkReplacement,
            relation=relation,
            sources=[*sources],
            targets=None if targets is None else [*targets],
            reasons=[*texts],
            links=columns,
            derived=derived,
        )
        return self._session.call(Receipt, "POST", "links/replacements", json=body, slow=True)

    def votes(self, link: int) -> builtins.list[Vote]:
        return list(self._session.pages(Vote, path("links", link, "votes"), {}))

    def _vote(self, link: int, vote: bool, score: float | None, reason: str | None) -> Link:
        return self._session.call(
            Link,
            "PUT",
            path("links", link, "vote"),
            json=checked(NewVote, vote=vote, score=score, reason=reason),
        )


class Changes(Generic[M]):
    """An actor's feed. Iterate to read to its end for now; `cursor` then says where to go on."""

    def __init__(self, session: Session, where: str, item: type[M], cursor: str | None) -> None:
        self._session, self._where, self._item, self.cursor = session, where, item, cursor

    def __iter__(self) -> Iterator[M]:
        while True:
            place = {"since": self.cursor, "limit": 1000}
            feed = self._session.call(Feed[self._item], "GET", self._where, place)  # type: ignore[name-defined]
            yield from feed.items
            self.cursor = feed.cursor
            if not feed.next:
                return


class Actors(Deletable[Actor]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "actors", Actor)

    def create(
        self,
        name: str,
        kind: ActorKind,
        *,
        expert: bool = False,
        admin: bool = False,
        description: str | None = None,
        owner: str | None = None,
        family: str | None = None,
    ) -> IssuedActor:
        """The answer holds the actor's first key, which is never shown again."""
        body = checked(
            NewActor,
            name=name,
            kind=kind,
            expert=expert,
            admin=admin,
            description=description,
            owner=owner,
            family=family,
        )
        return self._session.call(IssuedActor, "POST", "actors", json=body, repeatable=False)

    def update(self, name: str, **fields: Any) -> Actor:
        return self._patch(name, checked(ActorChange, **fields))

    def rename(self, name: str, new_name: str) -> Actor:
        """Rename a person, who keeps their votes, keys and password."""
        body = checked(ActorChange, name=new_name)
        return self._session.call(Actor, "PATCH", path("actors", name), json=body, repeatable=False)

    def invite(self, name: str, *, expert: bool = False, admin: bool = False) -> Invitation:
        """A one-time sign-in link for a person, who is added if need be."""
        return self._session.call(
            Invitation,
            "POST",
            "invitations",
            json=checked(NewInvitation, name=name, expert=expert, admin=admin),
        )

    def links(self, name: str, since: str | None = None) -> Changes[VoteChange]:
        return Changes(self._session, path("actors", name, "links"), VoteChange, since)

    def coverage(self, name: str, since: str | None = None) -> Changes[CoverageChange]:
        return Changes(self._session, path("actors", name, "coverage"), CoverageChange, since)


class Keys:
    def __init__(self, session: Session) -> None:
        self._session = session

    def create(self, actor: str, *, label: str | None = None, read_only: bool = False) -> IssuedKey:
        body = checked(NewKey, label=label, read_only=read_only)
        return self._session.call(
            IssuedKey, "POST", path("actors", actor, "keys"), json=body, repeatable=False
        )

    def list(self, actor: str) -> Iterator[ApiKey]:
        return self._session.pages(ApiKey, path("actors", actor, "keys"), {})

    def get(self, key: int) -> ApiKey:
        return self._session.call(ApiKey, "GET", path("keys", key))

    def update(self, key: int, *, label: str | None) -> ApiKey:
        return self._session.call(ApiKey, "PATCH", path("keys", key), json=checked(KeyChange, label=label))

    def revoke(self, key: int) -> None:
        self._session.send("DELETE", path("keys", key))


class Webhooks:
    def __init__(self, session: Session) -> None:
        self._session = session

    def create(self, url: str, scope: str | None = None) -> IssuedWebhook:
        return self._session.call(
            IssuedWebhook,
            "POST",
            "webhooks",
            json=checked(NewWebhook, url=url, scope=scope),
            repeatable=False,
        )

    def list(self) -> Iterator[Webhook]:
        return self._session.pages(Webhook, "webhooks", {})

    def delete(self, webhook: int) -> None:
        self._session.send("DELETE", path("webhooks", webhook))

"""Acting as an algorithm for the length of a run."""

from collections.abc import Iterator
from contextlib import contextmanager

from linkify.client import Client
from linkify.errors import ApiError, InputError
from linkify.schemas.actors import MARK, Actor


@contextmanager
def acting_as(client: Client, name: str, description: str, family: str | None = None) -> Iterator[Client]:
    """A client with the actor's own key. An admin or its owner gets one that is revoked afterwards, and an
    admin makes the actor if need be. An actor without a family is given this one."""
    me = client.me()
    try:
        actor = client.actors.get(name)
    except ApiError as error:
        if error.status != 404:
            raise
        if not me.admin:
            raise InputError(f"there is no actor {name!r} yet; run this once with an admin's key") from None
        owner = me.name if me.kind == "person" else None
        actor = client.actors.create(
            name, "algorithm", description=MARK + description, owner=owner, family=family
        )
        client.keys.revoke(next(client.keys.list(name)).id)
    if actor.kind != "algorithm" or actor.expert:
        raise InputError(
            f"the actor {name!r} is {'an expert' if actor.expert else 'no algorithm'}, so no tagger may vote as it"
        )
    if me.name != name:
        _check_may_borrow(me, actor)
    if family and not actor.family:
        client.actors.update(name, family=family)
    if me.name == name:
        yield client
        return
    key = client.keys.create(name, label="For one run")
    try:
        with Client(client.session.url, key.key) as own:
            yield own
    finally:
        client.keys.revoke(key.id)


def _check_may_borrow(me: Actor, actor: Actor) -> None:
    if not (me.admin or actor.owner == me.name):
        raise InputError(f"to vote as {actor.name!r}, use its own key, its owner's or an admin's")
    if not (actor.owner or (actor.description or "").startswith(MARK)):
        raise InputError(
            f"an actor {actor.name!r} was made by someone else, and its votes would be replaced; to allow that, "
            "give it an owner or use its own key"
        )

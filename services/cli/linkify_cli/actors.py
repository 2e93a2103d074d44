"""`linkify actor`: people, algorithms and sites, and their keys."""

from typing import Any

import click

from linkify_cli.common import connect, json_option, print_json, print_table, say

KINDS = click.Choice(["person", "algorithm", "site"], case_sensitive=False)
owner_option = click.option("--owner", metavar="PERSON", help="Who may make and revoke its keys.")
family_option = click.option(
    "--family",
    metavar="NAME",
    help="Shared by actors that read the same things, and so err together; '' for none.",
)
_ONCE = "Keep the key: it is not shown again."


@click.group()
def actor() -> None:
    """Manage actors and their API keys."""


@actor.command()
@click.argument("name")
@click.option("--kind", type=KINDS, required=True)
@click.option("--expert", is_flag=True, help="Its votes settle links.")
@click.option("--admin", is_flag=True)
@owner_option
@family_option
def add(name: str, kind: Any, expert: bool, admin: bool, owner: str | None, family: str | None) -> None:
    """Add an actor and print its key."""
    made = connect().actors.create(name, kind, expert=expert, admin=admin, owner=owner, family=family or None)
    click.echo(made.key)
    say(_ONCE)


@actor.command()
@click.argument("name")
@click.option("--expert", is_flag=True, help="Their votes settle links.")
@click.option("--admin", is_flag=True)
def invite(name: str, expert: bool, admin: bool) -> None:
    """Print a one-time sign-in link for a person, who is added if need be."""
    click.echo(connect().actors.invite(name, expert=expert, admin=admin).url)


@actor.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the actors."""
    actors = list(connect().actors.list())
    if as_json:
        return print_json(actors)
    flags = ("admin", "expert", "muted")
    rows = (
        (one.name, one.kind, " ".join(flag for flag in flags if getattr(one, flag)), one.family)
        for one in actors
    )
    return print_table(("name", "kind", "is", "family"), rows)


@actor.command("set")
@click.argument("name")
@click.option("--kind", type=KINDS)
@click.option("--expert/--no-expert", default=None)
@click.option("--admin/--no-admin", default=None)
@click.option("--muted/--no-muted", default=None, help="A muted actor is scored but has no weight.")
@owner_option
@family_option
def set_(name: str, **changes: Any) -> None:
    """Change an actor."""
    given = {field: value for field, value in changes.items() if value is not None}
    if given.get("family") == "":
        given["family"] = None
    print_json(connect().actors.update(name, **given))


@actor.command()
@click.argument("name")
@click.argument("new_name")
def rename(name: str, new_name: str) -> None:
    """Rename a person, who keeps their votes, keys and password."""
    say(f"{name} is now {connect().actors.rename(name, new_name).name}.")


@actor.command()
@click.argument("name")
@click.option("--force", is_flag=True, help="Delete its votes too.")
def remove(name: str, force: bool) -> None:
    """Delete an actor and its keys, and revoke those of the actors that it owns."""
    connect().actors.delete(name, force=force)


@actor.command()
@click.argument("name")
@click.option("--label", help="What the key is for.")
@click.option("--read-only", is_flag=True)
def key(name: str, label: str | None, read_only: bool) -> None:
    """Make another key for an actor and print it."""
    click.echo(connect().keys.create(name, label=label, read_only=read_only).key)
    say(_ONCE)


@actor.command()
@click.argument("name")
def keys(name: str) -> None:
    """List an actor's keys."""
    rows = (
        (
            one.id,
            one.hint,
            one.label,
            f"{one.created_at:%Y-%m-%d}",
            "revoked" if one.revoked_at else "read-only" if one.read_only else "",
        )
        for one in connect().keys.list(name)
    )
    print_table(("id", "starts", "label", "made", "is"), rows)


@actor.command()
@click.argument("key_id", type=int)
def revoke(key_id: int) -> None:
    """Revoke a key by the id that `keys` shows."""
    connect().keys.revoke(key_id)


COMMANDS = [actor]

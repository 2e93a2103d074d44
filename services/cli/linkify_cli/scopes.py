"""`linkify scope`: the state and settings of what is combined together."""

from typing import TYPE_CHECKING, Any

import click

from linkify.consensus.methods import METHOD_NAMES
from linkify_cli import common
from linkify_cli.common import F, connect, print_json, print_table

if TYPE_CHECKING:
    from linkify.client import Client
    from linkify.schemas.scopes import Scope


def scope_options(command: F) -> F:
    chosen = common.vocabulary_option(
        required=False, help="Leave it out for a scope of links other than tags."
    )
    return chosen(common.relation_option(command))


def chosen_scope(vocabulary: str | None, relation: str | None) -> tuple["Client", str]:
    if not (vocabulary or relation):
        raise click.UsageError("give --vocabulary, or --relation for links other than tags")
    client = connect()
    return client, client.scopes.name(vocabulary, relation) if vocabulary else relation or ""


def _show(scopes: list["Scope"]) -> None:
    def state(one: "Scope") -> str:
        if one.last_error:
            return f"failed: {one.last_error.message}"
        return "up to date" if not one.stale else "combining" if one.combining else "stale"

    rows = ((one.name, one.settings.method, one.version, one.combined_version, state(one)) for one in scopes)
    print_table(("scope", "method", "version", "combined", "state"), rows)


@click.group()
def scope() -> None:
    """See and steer the combining."""


@scope.command("list")
@common.json_option
def list_(as_json: bool) -> None:
    """List the scopes and their state."""
    (print_json if as_json else _show)(list(connect().scopes.list()))


@scope.command()
@scope_options
@common.json_option
def actors(vocabulary: str | None, relation: str | None, as_json: bool) -> None:
    """List each actor's estimated error rates."""
    client, name = chosen_scope(vocabulary, relation)
    skills = client.scopes.skills(name)
    if as_json:
        return print_json(skills)
    rows = ((one.actor, one.votes, one.miss_rate, one.false_rate) for one in skills)
    return print_table(("actor", "votes", "misses", "false alarms"), rows)


@scope.command("set")
@scope_options
@click.option("--method", type=click.Choice(METHOD_NAMES, case_sensitive=False))
@click.option("--threshold", type=float, help="Accept links whose probability is above this.")
@click.option("--precision", type=float, help="Accept only as many as are expected to be this often right.")
@click.option("--quorum", type=int, help="Accept only links with at least so many yeses.")
@click.option("--reset", is_flag=True, help="Put what is not given back to its default.")
@common.wait_option
def set_(vocabulary: str | None, relation: str | None, reset: bool, wait: bool, **settings: Any) -> None:
    """Change how a scope is combined."""
    client, name = chosen_scope(vocabulary, relation)
    status = client.scopes.configure(
        name, **{field: value for field, value in settings.items() if reset or value is not None}
    )
    _show([client.scopes.wait(name, status.version) if wait else status])


@scope.command()
@scope_options
@common.wait_option
def recombine(vocabulary: str | None, relation: str | None, wait: bool) -> None:
    """Ask for another run."""
    client, name = chosen_scope(vocabulary, relation)
    status = client.scopes.recombine(name)
    _show([client.scopes.wait(name, status.version) if wait else status])


@scope.command()
@scope_options
def wait(vocabulary: str | None, relation: str | None) -> None:
    """Return once the consensus includes every vote so far."""
    client, name = chosen_scope(vocabulary, relation)
    with common.progress("Combining"):
        status = client.scopes.wait(name)
    _show([status])


COMMANDS = [scope]

"""`linkify collection`."""

from typing import TYPE_CHECKING

import click

from linkify_cli import common
from linkify_cli.common import connect, print_table, say

if TYPE_CHECKING:
    from linkify.schemas.collections import Collection


def _kinds(one: "Collection") -> str:
    return ", ".join(f"{kind} {count:,}" for kind, count in sorted(one.kinds.items(), key=lambda k: -k[1]))


@click.group()
def collection() -> None:
    """Books, courses and question banks: named sets of resources in order. `import` makes them."""


@collection.command("list")
@common.json_option
def list_(as_json: bool) -> None:
    """List the collections."""
    found = list(connect().collections.list())
    rows = ((one.name, one.resources, _kinds(one)) for one in found)
    if_none = "There is no collection yet; `linkify import` makes one."
    common.print_found(found, as_json, ("collection", "resources", "kinds"), rows, if_none)


@collection.command()
@click.argument("name")
@click.option("--limit", type=click.IntRange(1), help="Only the first so many resources.")
@common.json_option
def show(name: str, limit: int | None, as_json: bool) -> None:
    """List a collection's resources in order."""
    collections = connect().collections
    one, resources = collections.get(name), list(collections.resources(name, limit))
    if as_json:
        return common.print_json(resources)
    say(f"{one.name}: {one.resources:,} resources" + (f" ({_kinds(one)})" if one.kinds else ""))
    rows = ((each.kind, each.title[:60], each.url) for each in resources)
    return print_table(("kind", "title", "url"), rows)


@collection.command()
@click.argument("name")
@click.argument("new_name")
def rename(name: str, new_name: str) -> None:
    """Give a collection another name."""
    say(f"{name} is now {connect().collections.rename(name, new_name).name}.")


@collection.command()
@click.argument("name")
def delete(name: str) -> None:
    """Delete a collection. Its resources and their tags stay."""
    connect().collections.delete(name)
    say(f"Deleted the collection {name}. Its resources stay.")


COMMANDS = [collection]

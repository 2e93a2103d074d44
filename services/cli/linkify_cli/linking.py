"""The linkers: `link`."""

import signal

import click

from linkify.schemas.jobs import AWAITING_IMPORTS
from linkify_cli import common
from linkify_cli.common import connect, print_table, say
from linkify_cli.jobs import follow


@click.command()
@common.collection_option(
    "Propose only the links that start from these collections. Several names may follow.", multiple=True
)
@click.argument("more", nargs=-1, metavar="")
@click.option("--job", is_flag=True, help="Run it on a worker of the server, and wait for it.")
def link(collection: tuple[str, ...], more: tuple[str, ...], job: bool) -> None:
    """Propose the links that recommendations need, and return once the consensus includes them.

    The linkers are algorithm actors, and people correct their votes like any others. A run replaces the last.
    """
    client = connect()
    names = [name for given in (*collection, *more) for name in given.split(",")]
    for queued in [] if names else list(client.jobs.list(kind="link", state="queued")):
        if queued.progress == AWAITING_IMPORTS:  # This run does its work.
            client.jobs.cancel(queued.id)
    if job:
        outcomes = (follow(client, client.jobs.start("link", collections=names).id).result or {})["outcomes"]
    else:
        from linkify_algorithms.linkers import running

        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the keys are revoked.
        outcomes = [one.as_json() for one in running.link(client, names, say)]
    print_table(
        ("linker", "links", "votes added", "changed", "removed"),
        (
            (one["linker"], one["links"], *(one["votes"][name] for name in ("added", "changed", "removed")))
            for one in outcomes
        ),
    )


COMMANDS = [link]

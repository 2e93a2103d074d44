"""Running the system: all together, or its parts."""

import os
import secrets
from pathlib import Path

import click

from linkify_cli.common import F, say

data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder of the SQLite database.  [default: linkify-data]",
)


def address_options(command: F) -> F:
    host = click.option("--host", default="127.0.0.1", envvar="LINKIFY_HOST", show_default=True)
    port = click.option(
        "--port", type=click.IntRange(0, 65535), default=8000, envvar="LINKIFY_PORT", show_default=True
    )
    return host(port(command))


@click.command()
@data_option
@address_options
def serve(data: Path | None, host: str, port: int) -> None:
    """Run the API, a combiner, a worker and the queue together.

    They use SQLite and an embedded queue unless LINKIFY_DATABASE_URL and LINKIFY_REDIS_URL are set.
    """
    from linkify_cli import stack

    stack.run(stack.settings(data), host, port, with_combiner=True)


@click.command()
@data_option
@address_options
def api(data: Path | None, host: str, port: int) -> None:
    """Run the API alone. It enqueues work for combiners and workers at LINKIFY_REDIS_URL."""
    from linkify_cli import stack

    stack.run(stack.settings(data), host, port, with_combiner=False)


@click.command()
@click.option("--jobs", type=click.IntRange(1, 64), default=3, show_default=True, help="Scopes at once.")
@click.option("--until-stdin-closes", is_flag=True, hidden=True)
def combiner(jobs: int, until_stdin_closes: bool) -> None:
    """Run one combiner.

    It needs LINKIFY_URL, LINKIFY_REDIS_URL, and a key of the actor `consensus` in LINKIFY_COMBINER_KEY or
    LINKIFY_API_KEY.
    """
    redis_url = _start_process(until_stdin_closes)

    from linkify.client import Client
    from linkify_combiner.worker import work

    with Client(key=os.environ.get("LINKIFY_COMBINER_KEY"), retries=2) as client:
        work(client, redis_url, jobs)


@click.command()
@click.option("--jobs", type=click.IntRange(1, 64), default=1, show_default=True, help="Jobs at once.")
@click.option("--until-stdin-closes", is_flag=True, hidden=True)
def worker(jobs: int, until_stdin_closes: bool) -> None:
    """Run one worker, which takes jobs such as tagging.

    It needs LINKIFY_URL, LINKIFY_REDIS_URL, and the same LINKIFY_WORKER_KEY as the API.
    """
    if not (key := os.environ.get("LINKIFY_WORKER_KEY")):
        raise click.UsageError(
            "set LINKIFY_WORKER_KEY, here and for the API, to a secret of 32 characters or more"
        )
    redis_url = _start_process(until_stdin_closes)

    from linkify.client import Client
    from linkify_algorithms.worker import work

    with Client(key=key) as client:
        work(client, redis_url, jobs)


def _start_process(until_stdin_closes: bool) -> str:
    """What a combiner and a worker both do first. Returns the URL of Redis."""
    from linkify.runtime import queue
    from linkify_cli import processes

    if not (redis_url := os.environ.get("LINKIFY_REDIS_URL")):
        raise click.UsageError("set LINKIFY_REDIS_URL to the Redis in which the API enqueues work")
    queue.check_server(redis_url)  # Before the wait for the API, which may be long.
    if until_stdin_closes:
        processes.end_with_parent()
    processes.start_logging("json")
    return redis_url


@click.command()
@data_option
def migrate(data: Path | None) -> None:
    """Bring the database to the current schema. `serve` and `api` do this themselves."""
    from linkify_cli import stack

    with stack.database(data):
        say("The database is up to date.")


@click.command()
@click.option(
    "--data", type=click.Path(file_okay=False, path_type=Path), default="demo-data", show_default=True
)
@click.option(
    "--port", type=click.IntRange(0, 65535), envvar="LINKIFY_PORT", help="[default: 8000, or a free one]"
)
def demo(data: Path, port: int | None) -> None:
    """Serve a small sample course that is tagged with standards and waits for a review.

    The first start shows the consensus beside its taggers. Later ones keep what you have done.
    """
    from linkify_cli import sample, stack

    key = f"lfy_demo_{secrets.token_urlsafe(24)}"
    # The sample never goes into a database that the environment happens to name.
    settings = stack.settings(
        data,
        admin_key=key,
        database_url=None,
        redis_url=None,
        combiner_key=None,
        worker_key=None,
        public_url=None,
    )
    ports = (8000, 0) if port is None else (port,)
    stack.run(
        settings, "127.0.0.1", *ports, with_combiner=True, when_ready=lambda url: sample.show(url, key, data)
    )


COMMANDS = [serve, api, combiner, worker, migrate, demo]

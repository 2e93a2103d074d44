"""`linkify job`: work that the server keeps a record of."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from linkify_cli import common
from linkify_cli.common import connect, plain, say

if TYPE_CHECKING:
    from linkify.client import Client
    from linkify.schemas.jobs import Job

job_argument = click.argument("number", type=click.IntRange(1), metavar="JOB")
wait_option = click.option(
    "--wait", is_flag=True, help="Wait for the job to end, and fail unless it succeeds."
)


def follow(client: "Client", number: int) -> "Job":
    """Wait for a job, and show its progress. Lines of the result's `log` that the polling missed follow at the end."""
    shown: set[str] = set()

    def show_once(line: str) -> None:
        if line not in shown:
            shown.add(line)
            say(plain(line))

    say(f"Waiting for job {number}. It goes on after Ctrl-C; `linkify job cancel {number}` stops it.")
    done = client.jobs.wait(number, say=show_once)
    if isinstance(log := (done.result or {}).get("log"), list):
        for line in log:
            show_once(str(line))
    return done


@click.group()
def job() -> None:
    """Start, follow, cancel and retry jobs: tagging on a worker, and long imports and exports."""


@job.command("list")
@click.option("--state", type=click.Choice(["queued", "running", "done", "failed", "cancelled"]))
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True)
@common.json_option
def list_(state: str | None, limit: int, as_json: bool) -> None:
    """List your jobs, the newest first. An admin sees everyone's."""
    found = list(connect().jobs.list(limit, state=state))
    rows = (
        (
            *(one.id, one.kind, one.state, one.creator, f"{one.created_at.astimezone():%Y-%m-%d %H:%M}"),
            (one.error.detail if one.error and one.state != "running" else one.progress or "")[:80],
        )
        for one in found
    )
    common.print_found(
        found, as_json, ("job", "kind", "state", "creator", "created", "note"), rows, "No jobs."
    )


@job.command()
@job_argument
@wait_option
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Wait, and save an export's file."
)
def show(number: int, wait: bool, out: Path | None) -> None:
    """Print a job as JSON, with its parameters, progress, result and error."""
    client = connect()
    common.print_json(follow(client, number) if wait or out else client.jobs.get(number))
    if out:
        data = client.jobs.file(number)
        with common.output(out) as file:
            file.write(data)


@job.command()
@click.argument("kind")
@click.argument("parameters", default="{}")
def start(kind: str, parameters: str) -> None:
    """Start a job, and print its number. PARAMETERS is a JSON object."""
    try:
        given = json.loads(parameters)
    except ValueError:
        given = None
    if not isinstance(given, dict):
        raise click.UsageError("""PARAMETERS is a JSON object, such as '{"vocabulary": "physics"}'""")
    click.echo(connect().jobs.start(kind, **given).id)


@job.command()
@job_argument
def cancel(number: int) -> None:
    """Stop a job that is queued or running."""
    connect().jobs.cancel(number)
    say(f"Job {number} is cancelled.")


@job.command()
@job_argument
@wait_option
def retry(number: int, wait: bool) -> None:
    """Queue a failed or cancelled job again."""
    (client := connect()).jobs.retry(number)
    say(f"Job {number} is queued.")
    if wait:
        common.print_json(follow(client, number))


COMMANDS = [job]

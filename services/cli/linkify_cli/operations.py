"""Looking after an install: backups, the audit log, undoing uploads, and webhooks."""

from pathlib import Path

import click

from linkify_cli import common
from linkify_cli.common import connect, print_json, print_table, say
from linkify_cli.receipts import conclude
from linkify_cli.running import data_option

limit_option = click.option("--limit", type=click.IntRange(1), default=30, show_default=True)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@data_option
def backup(file: Path, data: Path | None) -> None:
    """Write the whole database to FILE, from one snapshot, while it serves."""
    from linkify_api.backups.service import back_up
    from linkify_cli import stack

    with stack.database(data, must_exist=True) as db:
        own = [Path(f"{db.backend.engine.url.database}{ending}") for ending in ("", "-wal", "-shm")]
        common.refuse_overwriting(own, [file])
        with common.output(file, private=True) as out, common.progress("Backing up", unit=" rows") as show:
            db.read_now(back_up, out, show)
    say(f"Backed up to {file}.")


@click.command()
@click.argument("file", type=common.FILE)
@data_option
@click.option("--force", is_flag=True, help="Replace a database that holds data.")
def restore(file: Path, data: Path | None, force: bool) -> None:
    """Put a backup in place of the database's content. It may come from SQLite or PostgreSQL."""
    from linkify_api.backups import service
    from linkify_cli import stack

    with stack.database(data) as db, common.progress("Restoring", unit=" rows") as show:
        key = service.restore(db, file, show, force=force)
    say(f"Restored {file} into {db.backend.engine.url.set(query={})}.")
    if key:
        say(
            f"No admin could get in, so here is a new key, shown this once:\n\n    export LINKIFY_API_KEY={key}\n"
        )


@click.command()
@click.argument("upload", type=int, required=False)
@common.wait_option
def undo(upload: int | None, wait: bool) -> None:
    """Take back an upload or an import, as if it had never been made.

    Without UPLOAD, list the latest uploads with their numbers.
    """
    client = connect()
    if upload is not None:
        receipt = client.undo(upload)
        return conclude(client, receipt, wait) if receipt.upload else say("Nothing of it is left to undo.")
    rows = (
        (one.id, f"{one.at:%Y-%m-%d %H:%M}", one.creator, one.filename, one.summary)
        for one in client.uploads(30)
    )
    return print_table(("upload", "when", "by", "file", "did"), rows)


@click.command()
@limit_option
@common.json_option
def audit(limit: int, as_json: bool) -> None:
    """List what admins have done, the newest first."""
    entries = connect().audit_log(limit)
    if as_json:
        return print_json(entries)
    rows = (
        (
            f"{one.at:%Y-%m-%d %H:%M:%S}",
            one.actor,
            one.action,
            one.status,
            f"{one.path} {one.body or ''}"[:300],
        )
        for one in entries
    )
    return print_table(("when", "actor", "action", "status", "what"), rows)


@click.group()
def webhook() -> None:
    """Tell sites when a consensus has changed."""


@webhook.command()
@click.argument("url")
@click.option("--scope", metavar="RELATION:VOCABULARY", help="The default is every scope.")
def add(url: str, scope: str | None) -> None:
    """Add a webhook and print the secret that signs its calls."""
    click.echo(connect().webhooks.create(url, scope).secret)
    say("Keep the secret: it is not shown again.")


@webhook.command("list")
def list_() -> None:
    """List the webhooks."""
    print_table(
        ("id", "url", "scope", "last error"),
        ((one.id, one.url, one.scope or "all", one.last_error) for one in connect().webhooks.list()),
    )


@webhook.command()
@click.argument("webhook_id", type=int)
def remove(webhook_id: int) -> None:
    """Delete a webhook."""
    connect().webhooks.delete(webhook_id)


COMMANDS = [backup, restore, undo, audit, webhook]

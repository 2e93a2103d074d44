"""Telling the user what an upload or an import did."""

from typing import TYPE_CHECKING

import click

from linkify_cli.common import plain, progress, say

if TYPE_CHECKING:
    from linkify.client import Client
    from linkify.schemas.uploads import Receipt


def conclude(client: "Client", receipt: "Receipt", wait: bool) -> None:
    if receipt.format not in (None, "table"):
        made = f"; vocabularies: {', '.join(receipt.vocabularies)}" if receipt.vocabularies else ""
        say(f"Read as {receipt.format}{made}")
    if receipt.collections:
        say(f"Collection{'s' * (len(receipt.collections) > 1)}: {', '.join(receipt.collections)}")
    for things, skipped in receipt.skipped.items():
        rest = (
            f" and {skipped.count - len(skipped.names):,} more" if skipped.count > len(skipped.names) else ""
        )
        say(f"Left out, with {skipped.count:,} unknown {things}: {plain(', '.join(skipped.names))}{rest}")
    for note in receipt.notes:
        say(plain(note))
    if receipt.lines() or not receipt.notes:
        click.echo("\n".join(receipt.lines()) or "The file holds nothing to store.")
    if receipt.upload and any(counts.removed or counts.changed for counts in receipt.counts.values()):
        say(f"`linkify undo {receipt.upload}` brings back what this replaced.")
    if receipt.dry_run:
        say("This was a dry run: nothing has changed.")
    elif wait:
        with progress("Combining"):
            client.scopes.wait_for(receipt.versions)
        say("The consensus is up to date.")

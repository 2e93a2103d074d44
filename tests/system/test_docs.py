"""The docs say what the product does. Run this module to write the command reference anew."""

import re

import click
import pytest

from linkify_api.settings import ApiSettings
from linkify_cli.main import main
from tests.system.examples import PAGES, ROOT


def commands(command, parent=None):
    # No help option: click caches it as first spelt, so its width would depend on which tests ran before.
    name = command.name if parent else "linkify"
    context = click.Context(command, parent, name, terminal_width=110, help_option_names=[])
    if isinstance(command, click.Group):
        for name in sorted(command.commands):
            yield from commands(command.commands[name], context)
    else:
        text = command.get_help(context)
        yield f"## {context.command_path}\n\n```text\n{text}\n```\n"


def reference():
    start = (
        "# Command line\n\nCommands that talk to a server read `LINKIFY_URL` and `LINKIFY_API_KEY`. Results go to "
        "stdout, progress and\nmessages to stderr. Bad input exits non-zero and changes nothing.\n"
    )
    return "\n".join([start, *commands(main)])


def test_the_command_reference_is_current():
    assert (ROOT / "docs/reference/cli.md").read_text() == reference()


def test_every_setting_is_documented():
    text = (ROOT / "docs/how-to/running.md").read_text()
    assert [name for name in ApiSettings.model_fields if f"`LINKIFY_{name.upper()}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


if __name__ == "__main__":
    (ROOT / "docs/reference/cli.md").write_text(reference())

"""The docs say what the product does. Run this module to write the command reference anew."""

import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import click
import pytest

from linkify_api.settings import ApiSettings
from linkify_cli.main import main
from tests.harness.servers import ADMIN_KEY, COMBINER_KEY, Server, environment

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOT_RUN = re.compile(r"^(make |linkify serve|python -m benchmarks|pip )", re.M)


def commands(command, parent=None):
    context = click.Context(command, parent, command.name if parent else "linkify", terminal_width=110)
    if isinstance(command, click.Group):
        for name in sorted(command.commands):
            yield from commands(command.commands[name], context)
    else:
        text = re.sub(r"\n +(-h, )?--help .*", "", command.get_help(context)).removesuffix("\n\nOptions:")
        yield f"## {context.command_path}\n\n```text\n{text}\n```\n"


def reference():
    start = (
        "# Command line\n\nCommands that talk to a server read `LINKIFY_URL` and `LINKIFY_API_KEY`. Results go to "
        "stdout, progress and\nmessages to stderr. Bad input exits non-zero and changes nothing.\n"
    )
    return "\n".join([start, *commands(main)])


def test_the_command_reference_is_current():
    assert (ROOT / "docs" / "cli.md").read_text() == reference()


def test_every_setting_is_documented():
    text = (ROOT / "docs" / "running.md").read_text()
    assert [name for name in ApiSettings.model_fields if f"`LINKIFY_{name.upper()}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_examples_run(tmp_path):
    """One after another, the README's first, as a reader would meet them."""
    examples = [
        block for page in PAGES for block in re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.S)
    ]
    with closing(Server("serve", tmp_path, combiner_key=COMBINER_KEY)) as server:
        env = environment(url=server.wait_until_ready().url, api_key=ADMIN_KEY, combiner_key=COMBINER_KEY)
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
        for language, code in examples:
            if not NOT_RUN.search(code):
                runner = ["bash", "-e", "-c"] if language == "sh" else [sys.executable, "-c"]
                done = subprocess.run([*runner, code], cwd=tmp_path, env=env, capture_output=True, text=True)
                assert (done.returncode, "urn:linkify:problem" in done.stdout) == (0, False), (
                    code + done.stderr
                )


if __name__ == "__main__":
    (ROOT / "docs" / "cli.md").write_text(reference())

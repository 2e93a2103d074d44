"""The examples of the README and the docs, and a reader who types them."""

import os
import re
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from testkit.servers import environment, eventually

ROOT = Path(__file__).parents[2]
DOCS = sorted((ROOT / "docs").rglob("*.md"), key=lambda page: page.name)
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *DOCS]
TUTORIALS = [page.name for page in DOCS if page.parent.name == "tutorials"]
WRITTEN = [page for page in PAGES if page.name != "cli.md"]

RUN = ("linkify ", "curl ", "cat > ", "printf ", "export ", "cd deploy", "(umask ")
NOT_RUN = (
    "make ",  # It installs, or runs these tests.
    "pip install ",
    "python -m benchmarks",  # Minutes to hours.
    "docker ",
    "kubectl ",
    # They change the machine.
    "python3 -m venv /opt/",
    "install -d ",
    "cp deploy/systemd/",
    "systemctl ",
    "redis-cli ",
)
DRAWINGS = "─│Σ"
"""A block that holds one of these is a picture or a formula."""

_BLOCK = re.compile(r"^ *```(\w*)[^\n]*\n(.*?)^ *```$|(?<=\n\n)((?: {4}[^\n]*\n)+)", re.S | re.M)
_COMMAND = re.compile(r"^[^\s#][^\n]*<<'?(\w+)'?\n.*?^\1$|^[^\s#](?:\\\n|\n(?= )|[^\n])*", re.S | re.M)
_SETTINGS = re.compile(r"^(LINKIFY_\w+=(\$\(.*?\)|\S+) )+")
_STAYS = {r"linkify (serve|api)\b": "Linkify is at", r"linkify combiner\b": "waiting for work"}


class Example(NamedTuple):
    page: str
    language: str
    code: str


def examples(page, text):
    """Every block, fenced or indented. Whatever names no other language is taken for shell commands."""
    for language, fenced, indented in _BLOCK.findall(text):
        code = textwrap.dedent(fenced or indented)
        if set(DRAWINGS).isdisjoint(code):
            yield Example(page, "sh" if language in ("", "text") else language, code)


EXAMPLES = [one for page in WRITTEN for one in examples(page.name, page.read_text())]


def commands_in(code):
    return [found[0] for found in _COMMAND.finditer(code)]


def program_of(command):
    return _SETTINGS.sub("", command)


def unknown(some):
    """The commands that are neither run nor listed as not run."""
    typed = (command for one in some if one.language == "sh" for command in commands_in(one.code))
    return [command for command in typed if not program_of(command).startswith(RUN + NOT_RUN)]


class Reader(ExitStack):
    """Types examples in one folder. What does not end by itself runs on, as in another terminal."""

    def __init__(self, folder, **settings):
        super().__init__()
        self.folder, self.env, self.printed = folder, environment(**settings), {}
        self.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{self.env['PATH']}"
        self.env["HF_HUB_OFFLINE"] = "1"  # Where the embeddings are installed, `tag all` fetches no model.
        if self.env.pop("PYTHONDONTWRITEBYTECODE", None):  # Else each command compiles its libraries anew.
            self.env["PYTHONPYCACHEPREFIX"] = str(folder.parent / "bytecode")

    def python(self, code):
        self._finish([sys.executable, "-c", code], code)

    def shell(self, code):
        state = ""
        for command in commands_in(code):
            program = program_of(command)
            if not program.startswith(RUN):
                assert program.startswith(NOT_RUN), command
            elif program.startswith(("export ", "cd ")):
                state += command + "\n"
            elif sign := next((sign for stays, sign in _STAYS.items() if re.match(stays, program)), None):
                self.enter_context(self._started(state, command, sign))
            elif " --watch" in program:
                self._started(state, command, "Watching").close()
            else:
                assert "$LINKIFY_URL/" in program or not program.startswith("curl"), command
                self._finish(["bash", "-e", "-o", "pipefail", "-c", state + command], command)

    def _finish(self, arguments, typed):
        done = subprocess.run(arguments, cwd=self.folder, env=self.env, capture_output=True, text=True)
        self.printed[typed] = said = done.stdout + done.stderr
        assert done.returncode == 0, f"{typed}\n{said}"
        assert not re.search("urn:linkify:problem|Traceback", said), f"{typed}\n{said}"

    def _started(self, state, command, sign):
        """Once it has printed the sign. Closing the result stops it, which must go well too."""
        log = self.folder / f"{len(self.printed)}.log"
        with log.open("wb") as out:
            arguments = ["bash", "-e", "-c", f"{state}exec env {command}"]
            process = subprocess.Popen(arguments, cwd=self.folder, env=self.env, stdout=out, stderr=out)

        def stop():
            process.terminate()
            try:
                assert process.wait(30) == 0, f"{command}\n{log.read_text()}"
            finally:
                process.kill()
                process.wait()
            assert "Traceback" not in log.read_text()

        with ExitStack() as running:
            running.callback(stop)
            eventually(lambda: process.poll() is not None or sign in log.read_text(), 120)
            self.printed[command] = log.read_text()
            assert process.poll() is None, f"{command}\n{log.read_text()}"
            return running.pop_all()

    def output(self, start):
        """What the last command that starts so has printed."""
        return [said for typed, said in self.printed.items() if typed.startswith(start)][-1]
